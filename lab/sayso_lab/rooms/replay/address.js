// Keeps the view in the address, so that Back, Forward, a reload and a copied link restore it.
"use strict";

// Browsers ignore or refuse a page that rewrites its address many times a second.
const ADDRESS_DELAY_MS = 350;
let addressTimer;

function readAddress() {
  addressTimer = clearTimeout(addressTimer);
  const fields = new URLSearchParams(location.hash.slice(1));
  const number = (name) => Number.parseInt(fields.get(name), 10) || 0;
  return { room: fields.get("room"), tick: number("tick"), plan: number("plan"), wiring: number("wiring") };
}

function writeAddress(view, { isNewEntry = false } = {}) {
  addressTimer = clearTimeout(addressTimer);
  const hash = `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`;
  if (hash !== location.hash) history[isNewEntry ? "pushState" : "replaceState"](null, "", hash);
}

function writeAddressSoon(getView) {
  addressTimer ??= setTimeout(() => writeAddress(getView()), ADDRESS_DELAY_MS);
}
