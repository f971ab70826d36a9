// The page of one tool, route, resource or skill.

import { ask } from "../api.js";
import { el, fill } from "../dom.js";
import { isObject, tryParse } from "../json.js";
import { jsonView, textView } from "../results/text.js";
import { sourceView } from "../source.js";
import { store } from "../store.js";
import { badge, descriptionView, empty, fold, loading, message } from "../widgets.js";
import { causeOf } from "../words.js";
import { caller } from "./caller.js";

/** @param {string} key */
export function itemHref(key) {
  return `#/tools/${encodeURIComponent(key).replaceAll("%2F", "/")}`;
}

/** @param {string} key */
export function itemPage(key) {
  const [head, foot, calling] = [el("div", "stack", loading()), el("div", "stack"), caller(key)];
  calling.element.hidden = true;
  let shown = "";

  /** @param {Item} item */
  const draw = (item) => {
    const { operation, skill } = item;
    fill(head, headOf(item));
    const source = operation?.source;
    const forwards =
      operation?.isCallable === false &&
      "It passes a request on as it is, so it has no form. Its calls are listed under Calls.";
    fill(
      foot,
      forwards && message("plain", forwards),
      skill && skillView(skill),
      operation?.isCallable && fold("Its schema", () => jsonView(operation.schema)),
      source && fold("Its YAML", () => sourceView(source)),
    );
    if (operation) calling.setOperation(operation);
  };

  return {
    element: el("article", "sheet", head, calling.element, foot),
    /** @param {string | null} [again] The number of a call whose arguments are to be used. */
    async load(again) {
      // So that going back, or loading the page again, does not repeat the call.
      if (again) history.replaceState(null, "", itemHref(key));
      try {
        /** @type {Item} */
        const item = await ask(`item?${new URLSearchParams({ key })}`);
        if (shown !== JSON.stringify(item)) draw(item);
        shown = JSON.stringify(item);
        calling.element.hidden = !item.operation?.isCallable;
        /** @type {Call | undefined} */
        const call = again ? await ask(`calls/${Number(again)}`) : undefined;
        const given = call?.again?.key === key ? tryParse(call.again.arguments) : undefined;
        if (isObject(given) && item.operation) calling.repeat(given, item.operation);
      } catch (error) {
        fill(head, empty("warning", key.replace(/^\w+\//, ""), causeOf(error), "h1"));
        fill(foot);
        [shown, calling.element.hidden] = ["", true];
      }
    },
  };
}

/** @param {Item} item */
function headOf({ kind, name, description, operation }) {
  const marks = [
    badge(kind),
    operation?.writes && badge("writes", "warn"),
    operation?.asks && badge("asks questions"),
    operation?.runsCode && badge("runs code"),
  ];
  const calls = operation?.callees.length ? ` · calls ${operation.callees.join(", ")}` : "";
  return [
    el("div", "row", el("h1", {}, name), marks),
    description && descriptionView(description, 280),
    operation?.file && el("p", "muted small prose", operation.file, calls),
  ];
}

/** @param {Skill} skill */
function skillView({ instructions, location, tools, files }) {
  const rows = tools.map(({ name, description }) => el("li", {}, toolLink(name), el("p", "muted prose", description)));
  return el(
    "div",
    "stack loose",
    rows.length > 0 && el("section", "stack", el("h2", {}, "Tools"), el("ul", "stack", rows)),
    instructions && el("section", "stack", el("h2", {}, "Instructions"), textView(instructions)),
    location && el("p", "muted", "Its files are in ", el("code", {}, location), "."),
    files.length > 0 &&
      el(
        "section",
        "stack",
        el("h2", {}, "Files"),
        files.map(({ path, text }) => fold(path, () => textView(text))),
      ),
  );
}

/** @param {string} name */
function toolLink(name) {
  const key = `tool/${name}`;
  return store.catalogue?.items.some((row) => row.key === key) ? el("a", { href: itemHref(key) }, name) : name;
}
