// Signs in, and then hands the page to the shell until the token ends.
//
// There is no build step: the server reads these files when it starts, and serves them as they are.
// core/ has requests, the event stream and the address. parts/ has what views share, acts/ has each
// change to the node with its dialog and undo, and views/ has a folder for each view.

import { call, request } from "./core/api.js";
import { fill } from "./core/dom.js";
import {
  askOtherTabs,
  forgetToken,
  forgetTokenEverywhere,
  keepToken,
  offerToken,
  token,
  tokenNews,
} from "./core/token.js";
import { learnAreas } from "./parts/areas.js";
import { applyTheme } from "./parts/theme.js";
import { shell } from "./shell.js";
import { signInPage } from "./sign-in.js";

const WANTED = "sayso-wanted";
const WANTED_MS = 600_000;
// Long enough for another tab to pass its token, so that the form does not flash.
const ANSWER_MS = 150;
const STILL_VALID =
  "the sign-out did not reach the node, so the token is still valid. This browser has forgotten" +
  " it, but for one more try. `sayso token list` and `sayso token revoke` end it too.";

let page = new AbortController();

function turnPage() {
  page.abort();
  page = new AbortController();
  return page.signal;
}

function showSignIn(problem, retry) {
  turnPage();
  document.title = "Sign in · Sayso";
  const useToken = (given) => (keepToken(given), start());
  fill(document.body, signInPage(problem, useToken, retry));
}

/** `sayso console` opens a tab of its own, which then goes where this one was meant to. */
function noteWanted() {
  if (location.hash.startsWith("#/")) {
    localStorage.setItem(WANTED, JSON.stringify([location.hash, Date.now() + WANTED_MS]));
  }
}

function wanted() {
  const [hash, until] = JSON.parse(localStorage.getItem(WANTED) ?? "[]");
  return Date.now() < until ? hash : "";
}

async function signOut(ending = token()) {
  turnPage();
  forgetTokenEverywhere();
  showSignIn();
  try {
    await request("sign-out", { method: "POST" }, ending);
  } catch (error) {
    if (error.code !== "unauthorized" && !token()) showSignIn(STILL_VALID, () => signOut(ending));
  }
}

const codeInAddress = () => location.hash.match(/^#code=(.+)$/)?.[1];

async function start() {
  const signal = turnPage();
  try {
    const code = codeInAddress();
    if (code) {
      history.replaceState(null, "", location.pathname + wanted());
      forgetToken();
      keepToken((await call("sign-in", { code })).token);
    }
    if (!token()) {
      noteWanted();
      askOtherTabs();
      return setTimeout(() => signal.aborted || showSignIn(), ANSWER_MS);
    }
    const me = await (await request("whoami")).json();
    if (!me.hub) learnAreas((await call("areas").catch(() => ({ areas: [] }))).areas);
    if (signal.aborted) return;
    localStorage.removeItem(WANTED);
    offerToken();
    shell({ ...me, mayDecide: me.role === "operator" }, signal, () => signOut());
  } catch (error) {
    if (!signal.aborted) showSignIn(error.message, token() && start);
  }
}

tokenNews.addEventListener("gained", start);
tokenNews.addEventListener("ended", () => {
  forgetTokenEverywhere();
  noteWanted();
  showSignIn("this token has expired or been revoked.");
});
addEventListener("hashchange", () => (codeInAddress() ? start() : token() || noteWanted()));
applyTheme();
start();
