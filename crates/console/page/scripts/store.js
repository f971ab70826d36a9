// What the server has now, which this keeps asking for. Views listen to it.

import { ask } from "./api.js";

/** A busy server is asked no more often than this. */
const REST_MS = 150;
const RETRY_MS = 2000;

export const store = {
  /** @type {Catalogue | null} */
  catalogue: null,
  /** @type {CallSummary[]} */
  calls: [],
  isConnected: true,
};

const events = new EventTarget();

/**
 * @param {keyof typeof store} name
 * @param {() => void} listener
 */
export function onChange(name, listener) {
  events.addEventListener(name, listener);
}

/**
 * @template {keyof typeof store} Name
 * @param {Name} name
 * @param {(typeof store)[Name]} value
 */
function change(name, value) {
  if (store[name] === value) return;
  store[name] = value;
  events.dispatchEvent(new Event(name));
}

export async function follow() {
  let [since, version, waiting] = ["", -1, new AbortController()];
  // A browser has few connections to one server, so a hidden tab gives its own up.
  document.addEventListener("visibilitychange", () => document.hidden && waiting.abort());
  for (;;) {
    if (document.hidden && store.catalogue) {
      await new Promise((shown) => document.addEventListener("visibilitychange", shown, { once: true }));
    }
    waiting = new AbortController();
    try {
      /** @type {{count: number, version: number, calls: CallSummary[]}} */
      const news = await ask(`news${since}`, undefined, waiting.signal);
      if (news.version !== version) change("catalogue", await ask("catalogue"));
      [since, version] = [`?since=${news.count}`, news.version];
      change("calls", news.calls);
      change("isConnected", true);
    } catch {
      since = "";
      if (!waiting.signal.aborted) change("isConnected", false);
    }
    await new Promise((done) => setTimeout(done, store.isConnected ? REST_MS : RETRY_MS));
  }
}
