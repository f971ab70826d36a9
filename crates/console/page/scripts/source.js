// Lines of a capability file, with their numbers.

import { el } from "./dom.js";
import { button } from "./widgets.js";

/**
 * @param {SourceLines} source
 * @param {number} most Of more lines than this, those around the marked one are shown, and the rest on request.
 */
export function sourceView({ file, first, marked, lines }, most = Number.POSITIVE_INFINITY) {
  const indents = lines.filter((line) => line.trim()).map((line) => line.length - line.trimStart().length);
  const indent = Math.min(...indents);
  const from = Math.max(0, Math.min(marked - first - 2, lines.length - most));
  const drawn = lines.map((whole, at) => {
    const [, before, key, after] = whole.slice(indent).match(/^(\s*(?:- )?)([\w$.-]+(?=:(?: |$)))?(.*)$/s) ?? [];
    const look = first + at === marked ? "line marked" : "line";
    const attributes = { class: look, "data-number": first + at, hidden: at < from || at >= from + most };
    return el("span", attributes, before, key && el("span", "key", key), after, "\n");
  });
  const box = el("pre", { class: "block source", tabindex: 0 }, el("code", {}, drawn));
  const showAll = () => {
    for (const line of drawn) line.hidden = false;
    box.focus();
    more.remove();
  };
  const more = button(`Show all ${lines.length} lines`, showAll, { look: "quiet" });
  const caption = el("figcaption", "row", el("span", "caption grow", `${file}:${marked}`), lines.length > most && more);
  return el("figure", "stack", caption, box);
}
