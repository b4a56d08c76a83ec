// Swallows a click or a key that only repeats the one which has just changed something.
//
// By then another claim or another button is under the pointer, and nobody has read it yet. Any
// other input shows that the person means to go on.

const REST_MS = 600;
const NEAR_PIXELS = 24;

let last;
let resting;

const isNear = (one, other) =>
  Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) < NEAR_PIXELS;

const repeats = (event, first) =>
  event.type === first.type && (event.key ? event.key === first.key : isNear(event, first));

function wake() {
  resting?.button?.removeAttribute("aria-disabled");
  resting = undefined;
}

function guard(event) {
  // Such a click comes from a key, which has been through here already.
  if (event.type === "click" && !event.detail) return;
  if (resting && repeats(event, resting.event)) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else {
    wake();
    last = event;
  }
}

addEventListener("keydown", guard, true);
addEventListener("click", guard, true);
addEventListener("pointermove", (event) => {
  if (resting?.event.type === "click" && !isNear(event, resting.event)) wake();
});

/** Does the work, and ignores repeats of the input that began it until a moment afterwards. */
export async function once(work) {
  wake();
  const button = last?.type === "click" ? last.target.closest?.("button") : undefined;
  const rest = (resting = last && { event: last, button });
  button?.setAttribute("aria-disabled", "true");
  try {
    return await work();
  } finally {
    setTimeout(() => resting === rest && wake(), REST_MS);
  }
}
