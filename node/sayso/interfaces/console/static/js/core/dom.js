// Builds elements. A string is only ever a text node or an attribute's value, never markup.

const SVG = "http://www.w3.org/2000/svg";
// What cannot be seen could hide text, or make it read in another order. Scripts and emoji need
// the two joiners.
const INVISIBLE = /(?![\t\n\u200c\u200d])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

function spelled(mark) {
  const digits = mark.codePointAt(0).toString(16);
  return digits.length > 4 ? `\\U${digits.padStart(8, "0")}` : `\\u${digits.padStart(4, "0")}`;
}

function nodes(children) {
  return children
    .flat(Infinity)
    .filter((child) => child !== null && child !== undefined && child !== false)
    .map((child) => (child instanceof Node ? child : String(child).replace(INVISIBLE, spelled)));
}

function build(create, selector, children) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== null && value !== undefined) {
      element.setAttribute(name, value);
    }
  }
  element.classList.add(...classes.filter(Boolean));
  element.append(...nodes(children));
  return element;
}

/** `h("a.quiet", {href}, "text", child)`. The attributes are optional. */
export const h = (selector, ...children) =>
  build((tag) => document.createElement(tag), selector, children);

export const svg = (selector, ...children) =>
  build((tag) => document.createElementNS(SVG, tag), selector, children);

/** What tells an element from the others when it is drawn anew. */
export const focusKey = (element) => element.dataset.key ?? element.getAttribute("href");

/** Replaces the children, and hands the focus on to the new element with the same key. */
export function fill(parent, ...children) {
  const key = parent.contains(document.activeElement) && focusKey(document.activeElement);
  parent.replaceChildren(...nodes(children));
  if (key) keyed(parent, key)?.focus({ preventScroll: true });
}

export const keyed = (parent, key) =>
  [...parent.querySelectorAll("[data-key], [href]")].find((each) => focusKey(each) === key);
