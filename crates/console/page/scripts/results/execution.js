// What code printed, drew and raised, as a notebook shows it.

import { el } from "../dom.js";
import { asText, isObject } from "../json.js";
import { message } from "../widgets.js";
import { mediaView } from "./media.js";
import { isTable, tableView } from "./table.js";
import { box, jsonView, textView, withoutColours } from "./text.js";

/**
 * @param {unknown} value
 * @returns {value is Execution}
 */
export function isExecution(value) {
  const hasResults = isObject(value) && Array.isArray(value.results) && value.results.every(isObject);
  return hasResults && isObject(value.logs) && Object.values(value.logs).every(Array.isArray) && "sandboxID" in value;
}

/** @param {Execution} execution */
export function executionView({ results, logs, error, truncated }) {
  const [stdout, stderr] = [logs.stdout, logs.stderr].map((pieces) => withoutColours(pieces?.join("") ?? ""));
  const raised =
    error &&
    withoutColours(asText(error.traceback || `${error.name}: ${error.value}`))
      .replace(/^-+\n/, "")
      .trim();
  return el(
    "div",
    "stack output",
    stdout && textView(stdout),
    stderr && box(el("span", "stderr", stderr)),
    results.map(displayView),
    raised && el("pre", { class: "block bad", tabindex: 0 }, raised),
    truncated && message("warn", "The output was cut."),
  );
}

/**
 * A display comes in several formats, of which the richest is shown.
 * @param {Record<string, unknown>} display
 */
function displayView({ png, jpeg, svg, pdf, data, html, json, markdown, text }) {
  if (png || jpeg) return mediaView({ mediaType: png ? "image/png" : "image/jpeg", base64: asText(png || jpeg) });
  const rows = isObject(data) && rowsOf(data);
  if (isTable(rows)) return tableView(rows);
  if (svg || html) return mediaView({ mediaType: svg ? "image/svg+xml" : "text/html", text: asText(svg || html) });
  if (pdf) return mediaView({ mediaType: "application/pdf", base64: asText(pdf) });
  return json != null && !text ? jsonView(json) : textView(withoutColours(asText(markdown ?? text)));
}

/**
 * A DataFrame comes as a list for each column.
 * @param {Record<string, unknown>} data
 */
function rowsOf(data) {
  const columns = Object.entries(data).map(([name, cells]) => ({ name, cells: Array.isArray(cells) ? cells : [] }));
  return columns[0]?.cells.map((_, at) => Object.fromEntries(columns.map(({ name, cells }) => [name, cells[at]])));
}
