// All that is known of one part of a call.

import { el } from "../dom.js";
import { box, excerptView, textView } from "../results/text.js";
import { sourceView } from "../source.js";
import { copyButton, fold, message, withCode } from "../widgets.js";
import { count } from "../words.js";
import { curlOf } from "./curl.js";

/**
 * @param {Part} part
 * @param {Call} call
 */
export function partView(part, call) {
  // A miss in the outputs is nearer to the mistake than the start of the call is.
  const place = part.notes.find((note) => note.place)?.place ?? part.place;
  const source = place && call.sources[`${place.file}:${place.line}`];
  return [
    ...part.notes.map(noteView),
    part.error && message("bad", withCode(part.error)),
    section("Arguments", part.arguments),
    section(`Passed to ${part.target}`, part.passed),
    requestView(part),
    part.reply && replyView(part.reply),
    part.printed && el("div", "stack", el("h3", {}, "Printed"), textView(part.printed.text)),
    part.parent !== null && section("Result", part.result),
    source &&
      sourceView({ ...source, marked: lineOfNote(part, source) ?? source.marked }, part.kind === "call" ? 4 : 9),
  ];
}

/** @param {Part["notes"][number]} note */
export function noteView({ text, isMiss, count }) {
  return message(isMiss ? "warn" : "plain", withCode(text), count > 1 && ` (${count} times)`);
}

/**
 * A note is placed at the start of its step or its outputs. It begins with a path or a condition, which is looked for.
 * @param {Part} part
 * @param {SourceLines} source
 */
function lineOfNote({ notes }, { first, lines }) {
  const path = (notes.find((note) => note.isMiss) ?? notes[0])?.text.match(/^`([^`]+)`/)?.[1];
  const at = path ? lines.findLastIndex((line) => line.includes(path)) : -1;
  return at < 0 ? undefined : first + at;
}

/**
 * @param {string} title
 * @param {Excerpt | null} excerpt
 */
function section(title, excerpt) {
  return excerpt && excerpt.text !== "{}" && el("div", "stack", el("h3", {}, title), excerptView(excerpt));
}

/** @param {Part} part */
export function requestView(part) {
  if (!part.request) return null;
  const [{ headers, body }, isHttp] = [part.request, part.kind === "request"];
  const curl = isHttp && curlOf(part);
  return el(
    "div",
    "stack",
    el(
      "div",
      "row",
      el("h3", "grow", isHttp ? "Request" : `Sent to ${part.name}`),
      curl && copyButton("Copy request as curl", curl, "quiet"),
    ),
    isHttp && box(`${part.name}\n`, ...headerLines(headers)),
    part.statement && textView(part.statement.text),
    body && excerptView(body),
  );
}

/** @param {Message} reply */
function replyView({ status, headers, body }) {
  const head = fold(count(headers.length, "header"), () => box(...headerLines(headers)));
  head.classList.add("small");
  return el("div", "stack", el("h3", {}, `Reply: ${status}`), body && excerptView(body), head);
}

/** @param {[string, string][]} headers */
function headerLines(headers) {
  return headers.flatMap(([name, value]) => [el("span", "key", `${name}:`), ` ${value}\n`]);
}
