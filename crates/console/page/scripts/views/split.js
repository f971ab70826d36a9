// A list to search, beside what is open.

import { el } from "../dom.js";

/**
 * @param {{name: string, title: string, hint: string}} words `name` is the view's in the address.
 * @param {HTMLElement} filters
 * @param {() => void} onSearch
 */
export function splitView({ name, title, hint }, filters, onSearch) {
  const search = el("input", { type: "search", placeholder: hint, "aria-label": hint, oninput: onSearch });
  const [list, content] = [el("div", "side-body"), el("div")];
  const head = el("div", "side-head", search, filters);
  const side = el("nav", { class: "side", "aria-label": title }, head, list);
  const pane = el("div", "pane", el("a", { class: "back", href: `#/${name}` }, `← ${title}`), content);
  const element = el("div", "split", side, pane);

  for (const kind of ["input", "click"]) head.addEventListener(kind, () => list.scrollTo(0, 0));
  side.addEventListener("keydown", (event) => {
    const stops = [search, ...list.querySelectorAll("a")].filter((stop) => stop.checkVisibility());
    const at = stops.findIndex((stop) => stop.contains(document.activeElement));
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (at < 0 || !(step || (event.key === "Enter" && at === 0))) return;
    event.preventDefault();
    if (step) stops[at + step]?.focus();
    else stops[1]?.click();
  });

  return {
    element,
    list,
    content,
    /** What was typed, in lower case. */
    words: () => search.value.toLowerCase().split(/\s+/).filter(Boolean),
    /**
     * @param {boolean} isOpen
     */
    setOpen(isOpen) {
      element.classList.toggle("is-open", isOpen);
      pane.scrollTop = 0;
      // A long list would otherwise stand between the keyboard and what it chose.
      if (isOpen) {
        content.tabIndex = -1;
        content.focus({ preventScroll: true });
      }
    },
  };
}
