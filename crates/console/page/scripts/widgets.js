// The small pieces that every view is made of.

import { el, fill } from "./dom.js";
import { icon } from "./icons.js";
import { STATES } from "./words.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./icons.js").IconName} IconName */
/** @typedef {"plain" | "good" | "warn" | "bad"} Tone */

/**
 * @param {string} label
 * @param {() => void} act
 * @param {{icon?: IconName, look?: "primary" | "quiet", hidesLabel?: boolean}} options
 */
export function button(label, act, { icon: name, look, hidesLabel } = {}) {
  // It is never `disabled`, which would throw the keyboard's focus away.
  const onclick = () => element.ariaDisabled !== "true" && act();
  const attributes = { type: "button", class: look, "aria-label": hidesLabel && label, title: hidesLabel && label };
  /** @type {HTMLButtonElement} */
  const element = el("button", { ...attributes, onclick }, name && icon(name), !hidesLabel && el("span", {}, label));
  return element;
}

/**
 * @param {string} label
 * @param {string} text
 * @param {"quiet"} [look]
 */
export function copyButton(label, text, look) {
  const copy = async () => {
    const said = await navigator.clipboard.writeText(text).then(
      () => "Copied",
      () => "The browser refused",
    );
    element.lastElementChild?.replaceChildren(said);
    setTimeout(() => element.lastElementChild?.replaceChildren(label), 1500);
  };
  const element = button(label, copy, { icon: "copy", look });
  element.ariaLive = "polite";
  return element;
}

/**
 * Buttons of which one is pressed. `choose` may refuse, by giving false.
 * @param {string} label
 * @param {string[]} names
 * @param {(name: string) => unknown} choose
 */
export function switcher(label, names, choose, chosen = names[0]) {
  /** @param {string | undefined} name */
  const press = (name) => {
    for (const each of buttons) each.ariaPressed = String(each.textContent === name);
  };
  const buttons = names.map((name) => button(name, () => choose(name) !== false && press(name), { look: "quiet" }));
  press(chosen);
  return el("div", { class: "switch", role: "group", "aria-label": label }, buttons);
}

/**
 * Several ways to see one thing. Each is made when it is first chosen.
 * @param {string} label
 * @param {Record<string, () => HTMLElement>} ways
 * @param {Child} [heading] It stands before the buttons.
 */
export function tabs(label, ways, heading) {
  const [made, body, names] = [new Map(), el("div"), Object.keys(ways)];
  /** @param {string} name */
  const choose = (name) => {
    if (!made.has(name)) made.set(name, body.appendChild(el("div", {}, ways[name]?.())));
    for (const [each, element] of made) element.hidden = each !== name;
  };
  choose(names[0] ?? "");
  return el("div", "stack", el("div", "row", el("div", "row grow", heading), switcher(label, names, choose)), body);
}

/**
 * Its content is made when it is first opened.
 * @param {string} label
 * @param {() => Child} content
 */
export function fold(label, content) {
  const element = el("details", "fold", el("summary", {}, label));
  element.addEventListener("toggle", () => element.append(content() || ""), { once: true });
  return element;
}

/**
 * @param {string} text
 * @param {Tone} tone
 */
export function badge(text, tone = "plain") {
  return el("span", `badge ${tone}`, text);
}

/**
 * @param {Tone} tone
 * @param {...(Child | Child[])} content
 */
export function message(tone, ...content) {
  /** @type {Record<Tone, IconName>} */
  const icons = { plain: "note", good: "ok", warn: "warning", bad: "failed" };
  return el("div", `message ${tone}`, icon(icons[tone]), el("div", "grow", ...content));
}

/**
 * Our own messages put names between backticks.
 * @param {string} text
 */
export function withCode(text) {
  return text.split(/`([^`]+)`/).map((piece, at) => (at % 2 ? el("code", {}, piece) : piece));
}

/**
 * A file's description. Those of imported APIs run to pages, so the rest of a long one comes on request.
 * @param {string} text
 * @param {number} most
 */
export function descriptionView(text, most) {
  const line = text.trim().replace(/\s+/g, " ");
  if (line.length <= most * 1.3) return el("p", "prose", withCode(line));
  const showAll = () => {
    fill(element, withCode(text.trim()));
    element.focus();
  };
  const more = el("button", { type: "button", class: "link", onclick: showAll }, "More");
  const element = el(
    "p",
    { class: "prose", tabindex: -1 },
    withCode(line.slice(0, most).replace(/ \S*$/, "")),
    "… ",
    more,
  );
  return element;
}

/**
 * @param {State} state
 * @param {boolean} showsWord
 */
export function stateMark(state, showsWord = false, word = STATES[state]) {
  const attributes = { class: `state ${state}`, title: !showsWord && word };
  return el("span", attributes, icon(state), el("span", showsWord ? {} : "unseen", word));
}

/**
 * @param {IconName} name
 * @param {string} title
 * @param {string} advice
 * @param {"h1" | "h2"} level
 */
export function empty(name, title, advice, level = "h2") {
  const heading = el(level, { tabindex: -1 }, title);
  return el("div", "empty", icon(name), heading, el("p", "muted", withCode(advice)));
}

export function loading() {
  return el("div", { class: "empty", role: "status" }, stateMark("running", true, "Loading"));
}

/**
 * Shows the start of a long list, and more of it on request.
 * @template T
 * @param {HTMLElement} list
 * @param {T[]} all
 * @param {(one: T, at: number) => HTMLElement} draw
 * @returns {HTMLElement} The button, which is hidden once all is shown.
 */
export function paged(list, all, draw, page = 100) {
  let shown = 0;
  const showMore = () => {
    const added = all.slice(shown, shown + page).map((one, at) => draw(one, shown + at));
    list.append(...added);
    shown += added.length;
    if (shown === all.length && document.activeElement === more) added[0]?.querySelector("a")?.focus();
    more.hidden = shown === all.length;
    fill(more, `Show more (${(all.length - shown).toLocaleString("en")} left)`);
  };
  const more = button("", showMore, { look: "quiet" });
  showMore();
  return more;
}
