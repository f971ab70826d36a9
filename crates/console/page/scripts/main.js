// Builds the page, and opens the view that the address names.

import { el, fill, markCurrent } from "./dom.js";
import { follow, onChange, store } from "./store.js";
import { themeButton } from "./theme.js";
import { callsView } from "./views/calls.js";
import { catalogueView } from "./views/catalogue.js";
import { codeView } from "./views/code.js";
import { problemsView } from "./views/problems.js";
import { badge, loading, message } from "./widgets.js";

const tools = catalogueView();
/** @type {Map<string, View>} */
const views = new Map(Object.entries({ tools, calls: callsView(), code: codeView(), problems: problemsView() }));
const problemCount = el("span");
const links = el(
  "nav",
  { "aria-label": "Views" },
  el("a", { href: "#/tools" }, "Tools"),
  el("a", { href: "#/calls" }, "Calls"),
  el("a", { href: "#/code" }, "Code"),
  el("a", { href: "#/problems" }, "Problems", problemCount),
);
const brand = el("div", "brand", el("img", { src: "icon.svg", alt: "", width: 22 }), el("span", {}, "naftiko-rs"));
const banners = el("div", { class: "banners", role: "status" });
const main = el("main", {}, loading());
document.body.append(el("header", {}, el("div", "bar", brand, links, themeButton()), banners), main);

/** Views stay in the page while they are hidden, so that forms, cells and frames keep what they hold. */
function route() {
  const [, name = "", ...rest] = location.hash.split("/");
  const [view, known] = [views.get(name) ?? tools, views.has(name) ? name : "tools"];
  for (const each of views.values()) each.element.hidden = each !== view;
  markCurrent(links, `#/${known}`);
  document.title = `${known.replace(/^./, (first) => first.toUpperCase())} · naftiko-rs`;
  view.open(rest.join("/"));
}

function showState() {
  const { catalogue, isConnected } = store;
  const { errors = 0, warnings = 0 } = catalogue?.refusal?.diagnostics ?? catalogue?.diagnostics ?? {};
  fill(problemCount, errors + warnings > 0 && badge(String(errors + warnings), errors ? "bad" : "warn"));
  const lost = "The server does not answer. If it was started again, open the new address that it printed.";
  const refused = "The last edit was not loaded, so the version before it is still served. ";
  const banner = !isConnected
    ? message("bad", lost)
    : catalogue?.refusal && message("warn", refused, el("a", { href: "#/problems" }, "See why"));
  fill(banners, banner);
}

onChange("isConnected", showState);
onChange("catalogue", () => {
  showState();
  if (tools.element.isConnected) return;
  fill(
    main,
    [...views.values()].map((view) => view.element),
  );
  addEventListener("hashchange", route);
  route();
});
addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
  const search = main.querySelector(":scope > :not([hidden]) input[type=search]");
  if (event.key === "/" && !isTyping && search instanceof HTMLInputElement) {
    event.preventDefault();
    search.focus();
    search.select();
  }
});
follow();
