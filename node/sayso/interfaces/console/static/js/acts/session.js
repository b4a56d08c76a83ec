// Each change of memory is made in a session of its own.
//
// To retract that session is then its undo: the node withdraws what it claimed, and claims again
// what it replaced, whole and under the first author's name.

import { call } from "../core/api.js";

export function newSession() {
  const [number] = crypto.getRandomValues(new Uint32Array(1));
  const session = `console-${number.toString(16)}`;
  const send = (operation, parameters) =>
    call(operation, parameters, undefined, { "Sayso-Session": session });

  /** `work` is given a function like `call`. */
  async function run(work) {
    try {
      return await work(send);
    } finally {
      // If this fails, the session is merely listed as awake until its lease runs out.
      await send("leave").catch(() => {});
    }
  }

  /** `hadWithdrawn` says that something should come back. Gives the words for the person. */
  async function takeBack(hadWithdrawn) {
    const { restored } = await call("retract session", { session });
    return hadWithdrawn && !restored.length
      ? "Undone, but the earlier claim is not back: it has expired, or been erased, rejected or made anew."
      : "Undone";
  }
  return { run, takeBack };
}
