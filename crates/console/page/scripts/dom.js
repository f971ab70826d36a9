// Makes elements. A string is always text: nothing in this page parses markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: Event) => void)>} Attributes */

/**
 * An attribute that is a function, such as `onclick`, becomes a listener. One that is false or absent is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} attributes A string is its class.
 * @param {...(Child | Child[])} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {...(Child | Child[])} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) if (child) element.append(child);
}

let ids = 0;

export function newId() {
  return `id${++ids}`;
}

/**
 * Marks the link to `href` as the one that is open.
 * @param {Element} within
 * @param {string} href
 */
export function markCurrent(within, href) {
  for (const link of within.querySelectorAll("a")) {
    link.ariaCurrent = link.getAttribute("href") === href ? "page" : null;
  }
}

/**
 * Whether it is Ctrl+Enter, or Cmd+Enter.
 * @param {Event} event
 */
export function isRunKey(event) {
  return event instanceof KeyboardEvent && event.key === "Enter" && (event.ctrlKey || event.metaKey);
}
