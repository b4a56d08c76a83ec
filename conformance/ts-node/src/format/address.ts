// Where a node can be dialled: endpoints (LINK-14) and URLs (WS-1).

import { Fault } from "./fault.js";
import * as is from "./shape.js";

const HOST = String.raw`(?:\[([A-Za-z0-9.%]*:[A-Za-z0-9:.%]*)\]|([\w.-]{1,249}))`;
const ENDPOINT = new RegExp(String.raw`^${HOST}:(\d{1,5})$`);
const URL_FORM = new RegExp(String.raw`^(wss?)://${HOST}(?::(\d{1,5}))?(/[\w.~%!$&'()*+,;=:@/?-]*)?$`);
const MAX_PORT = 65_535;
/** Stands in `endpoints`, which may not be empty, when there are only URLs. */
const PLACEHOLDER = "needs-websocket.invalid:0";

const urlText = is.text(1, 255);
const urlsField = is.list(urlText, 1, 8);

export type Endpoint = { host: string; port: number };
export type Url = Endpoint & { isSecure: boolean; hostHeader: string; path: string };

export function readEndpoint(endpoint: string): Endpoint {
  const [, bracketed, plain, digits] = ENDPOINT.exec(endpoint) ?? [];
  const host = bracketed ?? plain;
  const port = Number(digits);
  if (!host || port > MAX_PORT) throw new Fault("bad-ticket", "an endpoint is not host:port");
  return { host, port };
}

export function writeEndpoint({ host, port }: Endpoint): string {
  return `${inBrackets(host)}:${port}`;
}

/** Gives nothing for a malformed one. Node's `URL` would take more texts, and tidy their hosts and paths. */
export function readUrl(text: string): Url | undefined {
  const [, scheme, bracketed, plain, digits, path = "/"] = (urlText(text) && URL_FORM.exec(text)) || [];
  const host = bracketed ?? plain;
  const isSecure = scheme === "wss";
  const usualPort = isSecure ? 443 : 80;
  const port = Number(digits ?? usualPort);
  if (!host || port > MAX_PORT) return undefined;
  const hostHeader = port === usualPort ? inBrackets(host) : writeEndpoint({ host, port });
  return { isSecure, host, port, hostHeader, path };
}

/** What a reader takes from the field `urls`. Nothing in it is a reason to refuse. */
export function readUrls(field: unknown): string[] {
  return urlsField(field) ? field.filter(readUrl) : [];
}

/** A ticket's addresses, which are its URLs and its endpoints, in the order of dialling (WS-2). */
export function addressesIn({ urls, endpoints }: { urls?: unknown; endpoints: string[] }): string[] {
  return [...readUrls(urls), ...endpoints.filter((endpoint) => endpoint !== PLACEHOLDER)];
}

/** The fields by which a ticket gives these addresses. */
export function addressFields(addresses: string[]): { urls?: string[]; endpoints: string[] } {
  const urls = addresses.filter(readUrl);
  const endpoints = addresses.filter((address) => !urls.includes(address));
  return {
    urls: urls.length > 0 ? urls : undefined,
    endpoints: endpoints.length > 0 ? endpoints : [PLACEHOLDER],
  };
}

function inBrackets(host: string): string {
  return host.includes(":") ? `[${host}]` : host;
}
