// What is wrong with the files: an edit that was refused, what was left out, and each diagnostic.

import { el, fill } from "../dom.js";
import { sourceView } from "../source.js";
import { onChange, store } from "../store.js";
import { badge, empty, message, paged, withCode } from "../widgets.js";
import { count } from "../words.js";

/** @returns {View} */
export function problemsView() {
  const element = el("div", "pane");
  onChange("catalogue", () => store.catalogue && fill(element, contentOf(store.catalogue)));
  return { element, open() {} };
}

/** @param {Catalogue} catalogue */
function contentOf({ refusal, leftOut, diagnostics }) {
  if (!refusal && !leftOut.length && !diagnostics.first.length) {
    return empty("ok", "No problems", "Under `serve --watch`, each edit is checked here as you save it.", "h1");
  }
  const cause = refusal?.message && message("bad", withCode(refusal.message));
  const edited = refusal?.diagnostics;
  return el(
    "div",
    "sheet",
    el("h1", {}, "Problems"),
    refusal && section("In the last edit", cause, edited && listOf(edited)),
    leftOut.length > 0 && section("Left out of what is served", leftOutView(leftOut)),
    // Those of an edit include what was wrong before it.
    !edited && diagnostics.first.length > 0 && section("In the files", listOf(diagnostics)),
  );
}

/**
 * @param {string} title
 * @param {...import("../dom.js").Child} content
 */
function section(title, ...content) {
  return el("section", "stack", el("h2", {}, title), content);
}

/** @param {Catalogue["leftOut"]} all */
function leftOutView(all) {
  const list = el("ul", "rows");
  const more = paged(
    list,
    all,
    ({ name, file, code, why }) => {
      const head = el("div", "row", el("strong", "prose", name), el("code", "muted", code));
      return el("li", {}, head, el("p", "prose", withCode(why)), el("p", "muted small prose", file));
    },
    10,
  );
  return el("div", "stack", list, el("div", {}, more));
}

/** @param {Diagnostics} diagnostics */
function listOf({ errors, warnings, first }) {
  const list = el("ul", "stack");
  const more = paged(list, first, diagnosticView, 30);
  const rest = errors + warnings > first.length && ` The first ${first.length} are here, and \`validate\` lists all.`;
  const tally = el(
    "p",
    "muted small",
    `${count(errors, "error")} and ${count(warnings, "warning")}.`,
    rest && withCode(rest),
  );
  return el("div", "stack", tally, list, el("div", {}, more));
}

/** @param {Diagnostic} diagnostic */
function diagnosticView({ severity, code, message, help, source }) {
  const head = el("div", "row", badge(severity, severity === "error" ? "bad" : "warn"), el("code", "muted", code));
  const advice = help && el("p", "prose muted", "Help: ", withCode(help));
  return el("li", "card stack", head, el("p", "prose", withCode(message)), source && sourceView(source), advice);
}
