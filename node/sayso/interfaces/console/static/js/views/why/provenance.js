// Lays an explanation out as a graph, from the values on the left to the signers on the right.

import { h } from "../../core/dom.js";
import { plural } from "../../core/format.js";
import { graph } from "../../parts/graph.js";
import { sides } from "../../parts/values.js";
import {
  evidenceBox,
  proposalBox,
  sideBox,
  signerBox,
  toneOf,
  uncountedBox,
  verdictBox,
} from "./boxes.js";

const STAGES = ["Belief", "Verdict", "Proposal", "Evidence", "Signer"];
const MOST_EVIDENCE = 6;

const sideKey = (area, value) => JSON.stringify([area, value]);

export function provenance(explanation, { me, state, shownAbove }) {
  const { beliefs, proposals } = explanation;
  const known = new Map(
    beliefs.flatMap((belief) =>
      sides(belief).map((side) => [sideKey(belief.area, side.value), [side, belief]]),
    ),
  );
  const groups = Map.groupBy(proposals, (ground) => {
    const key = sideKey(ground.area, ground.value);
    return ground.verdict === "accept" && known.has(key) ? key : null;
  });
  const severalAreas = new Set(proposals.map((each) => each.area)).size > 1;
  const signers = new Map();
  const edges = [];

  // A signer is drawn once, beside the first thing that it signed.
  function signed(from, signer, column) {
    const key = JSON.stringify([signer.node, signer.actor, signer.key, signer.verified]);
    if (!signers.has(key)) signers.set(key, column.appendChild(signerBox(signer, key)));
    edges.push({ from, to: signers.get(key), tone: "signs" });
  }

  function chain(side, ground) {
    const claim = { ...ground, predicate: explanation.predicate };
    const [tone, column] = [toneOf(ground), h("div.signers")];
    const [verdict, proposal] = [
      verdictBox(claim, { me, mayChange: me.mayDecide && !state.time }),
      proposalBox(claim, {
        when: state,
        isShownAbove: shownAbove.includes(ground),
        withArea: severalAreas,
        withSubject: ground.subject !== explanation.subject,
      }),
    ];
    const shown = ground.evidence.slice(0, MOST_EVIDENCE);
    edges.push({ from: side, to: verdict, tone }, { from: verdict, to: proposal, tone });
    const evidence = shown.map((cited) => {
      const box = evidenceBox(cited, claim, state);
      edges.push({ from: proposal, to: box, tone: cited.state === "live" ? tone : "gone" });
      if (cited.signer) signed(box, cited.signer, column);
      return box;
    });
    // Usually the proposer signed the evidence too, and one line says both.
    if (
      !shown.some(
        (cited) =>
          cited.signer?.author === ground.signer.author && cited.signer.key === ground.signer.key,
      )
    ) {
      signed(proposal, ground.signer, column);
    }
    const rest = ground.evidence.length - shown.length;
    const others = rest > 0 && h("small", `and ${plural(rest, "more piece")}`);
    return h("div.chain", verdict, proposal, h("div.cited", evidence, others), column);
  }

  const branches = [...known.keys(), null]
    .filter((key) => groups.has(key))
    .map((key) => {
      const side = key ? sideBox(...known.get(key), key) : uncountedBox(known.size > 0);
      return h(
        "div.branch",
        side,
        h(
          "div.chains",
          groups.get(key).map((ground) => chain(side, ground)),
        ),
      );
    });

  const { element, light } = graph(
    "provenance",
    [
      h(
        "div.stages",
        { "aria-hidden": "true" },
        STAGES.map((each) => h("span", each)),
      ),
      h("div.branches", branches),
    ],
    edges,
  );

  const reach = (box, near, far) =>
    edges
      .filter((edge) => edge[near] === box)
      .flatMap((edge) => [edge, ...reach(edge[far], near, far)]);
  const trace = (box) => light([...reach(box, "from", "to"), ...reach(box, "to", "from")]);
  for (const type of ["pointerover", "focusin"]) {
    element.addEventListener(type, (event) => trace(event.target.closest(".box")));
  }
  for (const type of ["pointerleave", "focusout"]) element.addEventListener(type, () => light([]));
  return element;
}
