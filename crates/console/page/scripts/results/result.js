// A call's result, in the form that suits it.

import { el } from "../dom.js";
import { isObject, tryParse } from "../json.js";
import { message, tabs, withCode } from "../widgets.js";
import { count } from "../words.js";
import { areBlocks, blocksView } from "./blocks.js";
import { executionView, isExecution } from "./execution.js";
import { isBase64, mediaView } from "./media.js";
import { isTable, tableView } from "./table.js";
import { excerptView, jsonView } from "./text.js";

/** @param {Call} call */
export function resultView({ result, error, parts: [whole] }) {
  const failure = error?.message ?? whole?.error;
  if (failure) return message("bad", withCode(failure));
  if (!result) {
    const start = whole?.result && [
      message("plain", "It is large, so only its start was kept."),
      excerptView(whole.result),
    ];
    return el("div", "stack", start);
  }
  const { body, media, notice } = result;
  const shown = body ? contentView(body) : el("p", "muted", "The result is empty.");
  return el("div", "stack", notice && message("warn", withCode(notice)), shown, media.map(mediaView));
}

/** @param {Content} content */
function contentView(content) {
  const value = content.mediaType === "application/json" ? tryParse(content.text ?? "") : undefined;
  if (value === undefined) return mediaView(content);
  const asJson = () => jsonView(value);
  if (isExecution(value)) return tabs("Show it as", { Output: () => executionView(value), JSON: asJson });
  if (isTable(value)) return tabs("Show it as", { Table: () => tableView(value), JSON: asJson }, caption(value));
  if (!isObject(value)) return asJson();
  const { mediaType, base64, content: blocks } = value;
  if (areBlocks(blocks) && Object.keys(value).length === 1) {
    return tabs("Show it as", { Content: () => blocksView(blocks), JSON: asJson });
  }
  if (typeof mediaType === "string" && isBase64(base64)) {
    return tabs("Show it as", { File: () => mediaView({ mediaType, base64 }), JSON: asJson });
  }
  // A list is often wrapped, as in `{"total": 2, "items": […]}`.
  const [only, ...others] = Object.entries(value).filter(([, inner]) => isTable(inner));
  const [name, rows] = only ?? [];
  if (!isTable(rows) || others.length || Object.keys(value).length > 6) return asJson();
  const rest = Object.entries(value).filter(([key]) => key !== name);
  const Table = () => el("div", "stack", tableView(rows), rest.length > 0 && jsonView(Object.fromEntries(rest)));
  return tabs("Show it as", { Table, JSON: asJson }, caption(rows, name));
}

/**
 * @param {unknown[]} rows
 * @param {string} [name]
 */
function caption(rows, name) {
  return el("span", "muted small", count(rows.length, "row"), name && [" in ", el("code", {}, name)]);
}
