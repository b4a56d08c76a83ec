// Signs in, and then hands the page to the shell until the token ends.

import { call, dropToken, hasToken, keepToken, request } from "./core/api.js";
import { fill } from "./core/dom.js";
import { applyTheme } from "./parts/theme.js";
import { shell } from "./shell.js";
import { signInPage } from "./sign-in.js";

let signedIn = new AbortController();

function showSignIn(problem) {
  signedIn.abort();
  document.title = "Sign in · Sayso";
  fill(
    document.body,
    signInPage(problem, (token) => (keepToken(token), start())),
  );
}

async function signOut() {
  await call("sign-out").catch(() => {});
  dropToken();
  showSignIn();
}

const codeInAddress = () => location.hash.match(/^#code=(.+)$/)?.[1];

async function start() {
  signedIn.abort();
  signedIn = new AbortController();
  try {
    const code = codeInAddress();
    if (code) {
      history.replaceState(null, "", location.pathname);
      dropToken();
      keepToken((await call("sign-in", { code })).token);
    }
    if (!hasToken()) return showSignIn();
    shell(await (await request("whoami")).json(), signedIn.signal, signOut);
  } catch (error) {
    showSignIn(error.message);
  }
}

addEventListener("sayso-signed-out", () => {
  dropToken();
  showSignIn("this token has expired or been revoked.");
});
addEventListener("hashchange", () => codeInAddress() && start());
applyTheme();
start();
