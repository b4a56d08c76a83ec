// The token. It is kept only in open tabs, which pass it to each other.

const KEPT_AS = "sayso-token";
const tabs = new BroadcastChannel("sayso");

/** Says "gained" when another tab has given this one a token, and "ended" when it is void. */
export const tokenNews = new EventTarget();

export const token = () => sessionStorage.getItem(KEPT_AS);
export const keepToken = (given) => sessionStorage.setItem(KEPT_AS, given);
export const askOtherTabs = () => tabs.postMessage({ asks: true });
export const offerToken = () => tabs.postMessage({ offered: token() });
export const forgetToken = () => sessionStorage.removeItem(KEPT_AS);

export function forgetTokenEverywhere() {
  tabs.postMessage({ ended: token() });
  forgetToken();
}

tabs.onmessage = ({ data: { asks, offered, ended } }) => {
  if (asks && token()) offerToken();
  if (offered && !token()) {
    keepToken(offered);
    tokenNews.dispatchEvent(new Event("gained"));
  }
  if (ended && ended === token()) tokenNews.dispatchEvent(new Event("ended"));
};
