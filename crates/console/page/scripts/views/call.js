// The page of one call.

import { ask } from "../api.js";
import { actionsView } from "../calls/actions.js";
import { timelineView } from "../calls/timeline.js";
import { el, fill } from "../dom.js";
import { enter } from "../form/groups.js";
import { icon } from "../icons.js";
import { resultView } from "../results/result.js";
import { store } from "../store.js";
import { empty, loading, stateMark } from "../widgets.js";
import { causeOf, clock, duration, WAYS } from "../words.js";
import { itemHref } from "./item.js";

/** How often a call that is running is looked at. */
const POLL_MS = 700;

/**
 * A dry run stops at its first request, which is no failure.
 * @param {CallSummary} call
 * @param {boolean} showsWord
 */
export function callMark({ via, state }, showsWord) {
  return via === "dry-run" ? stateMark("skipped", showsWord, "Nothing sent") : stateMark(state, showsWord);
}

/** @param {number} number */
export function callPage(number) {
  const [element, chosen] = [el("article", "sheet", loading()), new Map()];
  let [state, timer, drawn] = ["", 0, ""];

  async function load() {
    clearTimeout(timer);
    try {
      /** @type {Call} */
      const call = await ask(`calls/${number}`);
      const focused = element.querySelector("summary:focus")?.getAttribute("data-at");
      if (drawn !== JSON.stringify(call)) fill(element, contentOf(call, chosen));
      if (focused) enter(element, `summary[data-at="${focused}"]`);
      [state, drawn] = [call.state, JSON.stringify(call)];
      if (state === "running" && element.isConnected) timer = setTimeout(load, POLL_MS);
    } catch (error) {
      fill(element, empty("warning", "This call cannot be shown", causeOf(error), "h1"));
    }
  }

  load();
  return {
    element,
    /** Loads it again if the list says that it has moved on. */
    refresh() {
      const listed = store.calls.find((call) => call.number === number);
      if (state && listed && listed.state !== state) load();
    },
  };
}

/**
 * @param {Call} call
 * @param {Map<number, boolean>} chosen
 */
function contentOf(call, chosen) {
  const facts = [WAYS[call.via], call.caller, clock(call.began), duration(call.tookMs), `id ${call.requestId}`];
  const href = call.again && `${itemHref(call.again.key)}?again=${call.number}`;
  const hasResult = (call.state === "ok" || call.state === "failed") && call.via !== "dry-run";
  return [
    el(
      "div",
      "stack",
      el("div", "row", el("h1", {}, call.name), callMark(call, true)),
      el("p", "muted small prose", facts.filter(Boolean).join(" · ")),
      actionsView(call, href && el("a", { class: "button", href }, icon("again"), "Run again")),
    ),
    el("section", "stack", el("h2", {}, "Timeline"), timelineView(call, chosen)),
    hasResult && el("section", "stack", el("h2", {}, "Result"), resultView(call)),
  ];
}
