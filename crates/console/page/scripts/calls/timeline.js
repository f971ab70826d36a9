// A call as a row for each step and request, with a bar for when it ran.

import { el } from "../dom.js";
import { icon } from "../icons.js";
import { badge, paged, stateMark } from "../widgets.js";
import { count, duration, STATES } from "../words.js";
import { partView } from "./part.js";

/** Up to this many rows open by themselves, where something failed or found nothing. */
const OPENED = 3;

/**
 * @param {Call} call
 * @param {Map<number, boolean>} chosen Which rows were opened or closed. It outlives a redraw.
 */
export function timelineView(call, chosen = new Map()) {
  const { parts } = call;
  const ends = parts.map((part) => part.startMs + (part.tookMs ?? 0));
  const total = Math.max(...ends, call.state === "running" ? Date.now() - call.began : 0) || 1;
  const hasFailedWithin = new Set(parts.filter((part) => part.state === "failed").map((part) => part.parent));
  const needsALook = parts.filter(
    (part, at) =>
      part.notes.some((note) => note.isMiss) ||
      (call.state === "failed" && part.state === "failed" && !hasFailedWithin.has(at)),
  );

  /** @param {{part: Part, at: number, depth: number}} row */
  const draw = ({ part, at, depth }) => {
    const bar = el("span");
    bar.style.setProperty("--from", `${(100 * part.startMs) / total}%`);
    const took = part.tookMs ?? (part.state === "running" ? total - part.startMs : 0);
    bar.style.setProperty("--length", `${(100 * took) / total}%`);
    const track = el("span", `track ${part.kind} ${part.state}`, bar);
    const summary = el("summary", { "data-at": at }, heading(part), track, el("span", "time", duration(part.tookMs)));
    const element = el("details", "part", summary);
    element.style.setProperty("--depth", String(depth));
    const showBody = () =>
      element.childElementCount === 1 && element.append(el("div", "part-body stack", partView(part, call)));
    summary.addEventListener("click", () => {
      chosen.set(at, !element.open);
      showBody();
    });
    element.open = chosen.get(at) ?? needsALook.slice(0, OPENED).includes(part);
    if (element.open) showBody();
    return element;
  };
  const list = el("div", "timeline");
  const more = paged(list, inOrder(parts), draw, 200);
  return el("div", {}, list, more);
}

/** @param {Part} part */
function heading(part) {
  const misses = part.notes.filter((note) => note.isMiss).length;
  const isRequest = part.kind === "request";
  const aside = part.kind === "function" ? "function" : (part.target ?? (part.label !== "call" && part.label));
  return el(
    "span",
    "row",
    icon("chevron", "chevron"),
    stateMark(part.state),
    // The origin is the same on most rows, and the request shows it.
    el(
      "span",
      isRequest ? "clipped mono" : "clipped",
      isRequest ? part.name.replace(/ \w+:\/\/[^/]*/, " ") : part.name,
    ),
    aside && el("span", "aside clipped muted small", aside),
    part.reply?.status && badge(part.reply.status.slice(0, 3), part.state === "failed" ? "bad" : "plain"),
    ["skipped", "restored"].includes(part.state) && badge(STATES[part.state].toLowerCase()),
    misses > 0 && badge(count(misses, "miss", "misses"), "warn"),
  );
}

/**
 * Parts are recorded as they begin, so those of steps that ran together are mixed.
 * @param {Part[]} parts
 */
function inOrder(parts) {
  const within = Map.groupBy(parts.entries(), ([, part]) => part.parent);
  /** @type {(parent: number | null, depth: number) => {part: Part, at: number, depth: number}[]} */
  const rows = (parent, depth) =>
    (within.get(parent) ?? []).flatMap(([at, part]) => [{ part, at, depth }, ...rows(at, depth + 1)]);
  return rows(null, 0);
}
