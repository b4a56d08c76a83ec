// All that is shown without a token.

import { h } from "./core/dom.js";
import { prose, sentence } from "./core/format.js";
import { button, field } from "./parts/controls.js";
import { banner } from "./parts/notices.js";

export function signInPage(problem, useToken, retry) {
  // A header can carry nothing else.
  const token = h("input", {
    type: "password",
    required: true,
    autocomplete: "off",
    pattern: "\\s*[!-~]+\\s*",
  });
  const onsubmit = (event) => (event.preventDefault(), useToken(token.value.trim()));
  return h(
    "main.sign-in",
    h("img", { src: "icon.svg", alt: "", width: 36, height: 36 }),
    h("h1", "Sign in to Sayso"),
    problem && h("div", { role: "alert" }, banner("warn", prose(sentence(problem)))),
    retry && button("Try again", { onclick: retry }),
    h("p", prose("Run `sayso console` on the node's machine. It opens this page, signed in.")),
    h(
      "form",
      { onsubmit },
      field("Or paste a token", token),
      button("Sign in", { type: "submit", tone: "primary" }),
    ),
  );
}
