// Single-key shortcuts. They are silent in a field or a dialog, and can be turned off.

const OFF = "sayso-keys-off";
const bound = new Set();

export const bindings = () => [...bound];
export const keysAreOn = () => !localStorage.getItem(OFF);
export const turnKeys = (on) =>
  on ? localStorage.removeItem(OFF) : localStorage.setItem(OFF, "1");

/** Each binding is `{keys, help, run, repeats}`, and lasts until the signal is aborted. */
export function bind(group, signal, list) {
  const added = list.map((each) => ({ group, ...each }));
  added.forEach((each) => bound.add(each));
  signal.addEventListener("abort", () => added.forEach((each) => bound.delete(each)));
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (document.querySelector("dialog[open]")) return;
  if (target.matches?.("input:not([type=checkbox]), select, textarea")) {
    if (key === "Escape") target.blur();
    return;
  }
  if (key === "Enter" && target.matches?.("a, button, summary")) return;
  if (key.length === 1 && !keysAreOn()) return;
  const binding = bindings().findLast((each) => each.keys.includes(key));
  if (!binding) return;
  event.preventDefault();
  // A key that is held down must not decide a whole queue.
  if (!event.repeat || binding.repeats) binding.run(key);
});
