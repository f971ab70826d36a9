// All that is served, to search and to open.

import { el, fill, markCurrent } from "../dom.js";
import { onChange, store } from "../store.js";
import { badge, empty, paged, switcher } from "../widgets.js";
import { count } from "../words.js";
import { itemHref, itemPage } from "./item.js";
import { splitView } from "./split.js";

/** @type {Record<string, Kind>} */
const KINDS = { Tools: "tool", Routes: "route", Resources: "resource", Skills: "skill" };
/** The pages of this many are kept, with their arguments and results. */
const KEPT_PAGES = 20;
const SHOWN_ABSENT = 20;

/** @returns {View} */
export function catalogueView() {
  const [filters, tally] = [el("div"), el("p", { class: "muted small", role: "status" })];
  const words = { name: "tools", title: "Tools", hint: "Search tools, routes and skills" };
  const split = splitView(words, el("div", "stack", filters, tally), () => drawList());
  const advice = "Call it from a form, and see each step that it takes. Press `/` to search.";
  const nothingOpen = split.content.appendChild(empty("search", "Choose a tool", advice, "h1"));
  /** @type {Map<string, ReturnType<typeof itemPage>>} */
  const pages = new Map();
  /** @type {{row: Row, name: string, all: string}[]} */
  let index = [];
  let [filter, openKey] = ["All", ""];

  function drawList() {
    const wanted = split.words();
    const found = search(
      index.filter(({ row }) => filter === "All" || row.kind === KINDS[filter]),
      wanted,
    );
    const [list, leftOut] = [el("ul"), store.catalogue?.leftOut ?? []];
    const more = paged(list, found, (row) => entry(row, row.key === openKey));
    // Whoever looks for a tool that was left out should learn why it is not there.
    const absent = leftOut.filter(
      ({ name }) => wanted.length && wanted.every((word) => name.toLowerCase().includes(word)),
    );
    const lists = [list, more, el("ul", {}, absent.slice(0, SHOWN_ABSENT).map(absentEntry))];
    fill(split.list, found.length || absent.length ? lists : empty("search", "Nothing matches", "Try fewer words."));
    const shown =
      found.length === index.length ? count(index.length, "served", "served") : count(found.length, "match", "matches");
    fill(tally, shown, leftOut.length > 0 && [" · ", el("a", { href: "#/problems" }, `${leftOut.length} left out`)]);
  }

  onChange("catalogue", () => {
    const rows = store.catalogue?.items ?? [];
    index = rows.map((row) => ({
      row,
      name: row.name.toLowerCase(),
      all: `${row.name} ${row.summary} ${row.words ?? ""}`.toLowerCase(),
    }));
    const present = Object.keys(KINDS).filter((label) => rows.some((row) => row.kind === KINDS[label]));
    if (present.length < 2 || !present.includes(filter)) filter = "All";
    /** @param {string} chosen */
    const choose = (chosen) => {
      filter = chosen;
      drawList();
    };
    fill(filters, switcher("Kind", ["All", ...present], choose, filter));
    filters.hidden = present.length < 2;
    drawList();
    pages.get(openKey)?.load();
  });

  return {
    element: split.element,
    open(rest) {
      const [path = "", query] = rest.split("?");
      openKey = new URLSearchParams(`key=${path}`).get("key") ?? "";
      if (openKey) {
        const page = pages.get(openKey) ?? itemPage(openKey);
        if (!pages.delete(openKey)) split.content.append(page.element);
        pages.set(openKey, page);
        page.load(new URLSearchParams(query).get("again"));
      }
      for (const [key, page] of pages) {
        page.element.hidden = key !== openKey;
        if (pages.size > KEPT_PAGES && pages.delete(key)) page.element.remove();
      }
      nothingOpen.hidden = Boolean(openKey);
      markCurrent(split.list, itemHref(openKey));
      split.setOpen(Boolean(openKey));
    },
  };
}

/**
 * Those that have every word. The more of the words are in a name, the earlier it comes.
 * @param {{row: Row, name: string, all: string}[]} index
 * @param {string[]} words
 */
function search(index, words) {
  /** @param {string} name */
  const score = (name) => words.filter((word) => name.includes(word)).length + Number(name === words.join("-"));
  const found = index.filter(({ all }) => words.every((word) => all.includes(word)));
  const scored = found.map(({ row, name }) => ({ row, score: score(name) }));
  return scored.sort((a, b) => b.score - a.score).map(({ row }) => row);
}

/**
 * @param {Row} row
 * @param {boolean} isOpen
 */
function entry({ key, kind, name, summary }, isOpen) {
  const head = el("span", "row", el("span", "name grow clipped", name), kind !== "tool" && badge(kind));
  const attributes = { class: "entry", href: itemHref(key), "aria-current": isOpen && "page" };
  return el("li", {}, el("a", attributes, head, summary && el("span", "clipped muted small", summary)));
}

/** @param {Catalogue["leftOut"][number]} absent */
function absentEntry({ name, code }) {
  const head = el("span", "row", el("span", "name grow clipped", name), badge("left out", "bad"));
  return el("li", {}, el("a", { class: "entry", href: "#/problems" }, head, el("span", "clipped muted small", code)));
}
