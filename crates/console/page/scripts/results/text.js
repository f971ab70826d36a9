// Text and JSON, in a box that scrolls.

import { el, fill } from "../dom.js";
import { pretty, tryParse } from "../json.js";
import { button } from "../widgets.js";

/** More than this is slow to lay out, so it is shown on request, and without colours. */
const SHOWN_CHARS = 100_000;
const TOKEN = /("(?:[^"\\]|\\.)*":?|-?\d[\d.eE+-]*|true|false|null)/;

/** @param {import("../dom.js").Child[]} content */
export function box(...content) {
  return el("pre", { class: "block", tabindex: 0 }, content);
}

/** @param {string} text */
export function textView(text) {
  const shown = box(text.slice(0, SHOWN_CHARS));
  if (text.length <= SHOWN_CHARS) return shown;
  const showAll = () => {
    fill(shown, text);
    shown.focus();
    more.remove();
  };
  const more = button(`Show all ${text.length.toLocaleString("en")} characters`, showAll, { look: "quiet" });
  return el("div", "stack", shown, el("div", {}, more));
}

/** @param {unknown} value */
export function jsonView(value) {
  const line = JSON.stringify(value, null, 1).replace(/\n */g, " ");
  const text = line.length <= 72 ? line : pretty(value);
  if (text.length > SHOWN_CHARS) return textView(text);
  /** @type {(piece: string, at: number) => Node | string} */
  const colour = (piece, at) =>
    at % 2 === 0 || piece.endsWith('"') ? piece : el("span", piece.endsWith(":") ? "key" : "literal", piece);
  const shown = box();
  fill(shown, text.split(TOKEN).map(colour));
  return shown;
}

/** @param {Excerpt} excerpt */
export function excerptView({ text, isWhole }) {
  const value = isWhole ? tryParse(text) : undefined;
  return value === undefined ? textView(text) : jsonView(value);
}

/**
 * Drops the codes with which a program colours a terminal.
 * @param {string} text
 */
export function withoutColours(text) {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they start with the escape character.
  return text.replace(/\x1b\[[\d;]*[A-Za-z]/g, "");
}
