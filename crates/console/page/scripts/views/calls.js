// The latest calls, from every client, as they arrive.

import { el, fill, markCurrent } from "../dom.js";
import { onChange, store } from "../store.js";
import { badge, empty, switcher } from "../widgets.js";
import { clock, count, duration, WAYS } from "../words.js";
import { callMark, callPage } from "./call.js";
import { splitView } from "./split.js";

/** @type {Record<string, (call: CallSummary) => boolean>} */
const FILTERS = {
  All: () => true,
  Failed: (call) => call.state === "failed" && call.via !== "dry-run",
  "With misses": (call) => call.misses > 0,
};

/** @returns {View} */
export function callsView() {
  let filter = "All";
  /** @param {string} chosen */
  const choose = (chosen) => {
    filter = chosen;
    draw();
  };
  const words = { name: "calls", title: "Calls", hint: "Search by name or caller" };
  const split = splitView(words, switcher("Show", Object.keys(FILTERS), choose), () => draw());
  const [list, nothing] = [el("ul"), el("div")];
  fill(split.list, list, nothing);
  /** Rows are changed in place, so that one keeps the keyboard's focus while others arrive. */
  const rows = /** @type {Map<number, {row: HTMLElement, link: HTMLElement, drawn: string}>} */ (new Map());
  /** @type {ReturnType<typeof callPage> | undefined} */
  let page;

  function draw() {
    const [kept, wanted] = [new Set(store.calls.map((call) => call.number)), split.words()];
    for (const [number, { row }] of rows) if (!kept.has(number) && rows.delete(number)) row.remove();
    for (const call of store.calls.toReversed()) {
      let known = rows.get(call.number);
      if (!known) {
        const link = el("a", { class: "entry", href: `#/calls/${call.number}` });
        known = { row: el("li", {}, link), link, drawn: "" };
        rows.set(call.number, known);
        list.prepend(known.row);
      }
      if (known.drawn !== JSON.stringify(call)) fill(known.link, entry(call));
      known.drawn = JSON.stringify(call);
      const text = `${call.name} ${call.caller ?? ""} ${WAYS[call.via]}`.toLowerCase();
      known.row.hidden = !FILTERS[filter]?.(call) || !wanted.every((word) => text.includes(word));
    }
    const waiting = empty("pulse", "Waiting for calls", "Each call to this server shows here as it begins.");
    const hasShown = [...rows.values()].some(({ row }) => !row.hidden);
    fill(nothing, !hasShown && (rows.size ? empty("search", "Nothing matches", "Try another filter.") : waiting));
    markCurrent(list, location.hash);
  }

  onChange("calls", () => {
    draw();
    page?.refresh();
  });
  return {
    element: split.element,
    open(rest) {
      page = /^\d+$/.test(rest) ? callPage(Number(rest)) : undefined;
      const advice = "See its steps, requests and replies, and the YAML behind each.";
      fill(split.content, page?.element ?? empty("pulse", "Choose a call", advice, "h1"));
      draw();
      split.setOpen(Boolean(page));
    },
  };
}

/** @param {CallSummary} call */
function entry(call) {
  const facts = [clock(call.began), WAYS[call.via], call.caller].filter(Boolean).join(" · ");
  const misses = call.misses > 0 && badge(count(call.misses, "miss", "misses"), "warn");
  return [
    el("span", "row", callMark(call, false), el("span", "name grow clipped", call.name), misses),
    el("span", "row muted small under", el("span", "grow clipped", facts), duration(call.tookMs)),
  ];
}
