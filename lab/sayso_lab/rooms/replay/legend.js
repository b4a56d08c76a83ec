// The legend. Its samples are made of the picture's own shapes and classes, so they look the same.
"use strict";

function drawLegend() {
  const sample = (state, ...shapes) =>
    svg("svg", { viewBox: "-20 -20 40 40", class: "sample", "aria-hidden": true }, svg("g", { class: state }, ...shapes));
  const onFloor = (state, ...shapes) => sample(state, square(CELL, { class: "floor" }), ...shapes);
  const line = (className) => onFloor("", svg("path", { d: "M-19 0H19", class: className }));
  const agent = (name) => sample("large", agentShape(name));
  const bar = (className) => html("span", `sample bar ${className}`);
  const entries = [
    [agent("ember"), person("ember"), " sees everything, cannot carry"],
    [agent("lumen"), person("lumen"), " sees only nearby"],
    [agent("moss"), person("moss"), " carries, senses by touch"],
    [onFloor("", square(CELL, { class: "sight" })), "What Lumen sees"],
    [onFloor(""), "Floor"],
    [sample("", square(CELL, { class: "wall" })), "Wall"],
    [onFloor("", SHAPES.token()), "Token"],
    [onFloor("carried", SHAPES.token()), "Token, carried"],
    [onFloor("", SHAPES.exit()), "Exit"],
    [onFloor("shut", SHAPES.door()), "Shut door"],
    [onFloor("open", SHAPES.door()), "Open door"],
    [onFloor("free", SHAPES.button()), "Button"],
    [onFloor("held", SHAPES.button()), "Button, held"],
    [onFloor("free", SHAPES.plate()), "Plate"],
    [onFloor("held", SHAPES.plate()), "Plate, held"],
    [line("groove"), "Groove of a moving plate"],
    [line("wire"), "Wire: open only while held"],
    [line("wire latches"), "Wire: stays open"],
    [bar(""), "Experiment"],
    [bar("achieved"), "Plan achieved"],
    [bar("failed"), "Plan failed or refused"],
    [bar("committed"), "Plan agreed, never reviewed"],
    [bar("proposed"), "Plan only proposed, or inconclusive"],
    [bar("current"), "The plan that is shown"],
    [html("span", "sample fresh"), "Newest messages"],
  ];
  $("legend").replaceChildren(...entries.map(([mark, ...words]) => html("li", "", mark, html("span", "", ...words))));
}
