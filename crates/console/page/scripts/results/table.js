// A list of objects, as a table.

import { el } from "../dom.js";
import { asText, isNumber, isObject, member } from "../json.js";
import { paged } from "../widgets.js";

const MAX_COLUMNS = 40;
const CELL_CHARS = 200;

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>[]}
 */
export function isTable(value) {
  return Array.isArray(value) && value.every(isObject) && value.some((row) => Object.keys(row).length);
}

/** @param {Record<string, unknown>[]} rows */
export function tableView(rows) {
  const all = [...new Set(rows.flatMap(Object.keys))];
  const columns = all.slice(0, MAX_COLUMNS).map((name) => {
    const holdsNumbers = rows.every((row) => member(row, name) == null || isNumber(member(row, name)));
    return { name, class: holdsNumbers && "number" };
  });
  /** @param {unknown} value */
  const cell = (value) => {
    const text = asText(value);
    const look = value === null ? "muted" : isObject(value) || Array.isArray(value) ? "mono muted" : "";
    return el("span", look, text.length > CELL_CHARS ? `${text.slice(0, CELL_CHARS)}…` : text);
  };
  /** @param {Record<string, unknown>} row */
  const line = (row) =>
    el(
      "tr",
      {},
      columns.map((it) => el("td", { class: it.class }, cell(member(row, it.name)))),
    );
  const head = el(
    "tr",
    {},
    columns.map((it) => el("th", { class: it.class, scope: "col" }, it.name)),
  );
  const body = el("tbody");
  const more = paged(body, rows, line);
  const table = el("div", { class: "scroller", tabindex: 0 }, el("table", {}, el("thead", {}, head), body), more);
  const unseen = all.length - columns.length;
  return el("div", "stack", table, unseen > 0 && el("p", "muted small", `The JSON has ${unseen} more columns.`));
}
