// Pictures, pages and files.

import { ask } from "../api.js";
import { el, fill } from "../dom.js";
import { button, message, tabs } from "../widgets.js";
import { causeOf, count } from "../words.js";
import { textView } from "./text.js";

/** Pictures that can hold no script and no link. */
const PICTURE = /^image\/(png|jpeg|gif|webp|avif|bmp)\b/i;
const MARKUP = /^(text\/html|application\/xhtml\+xml|image\/svg\+xml)\b/i;

/**
 * @param {unknown} value
 * @returns {value is string}
 */
export function isBase64(value) {
  return typeof value === "string" && value.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(value);
}

/** @param {Content} content */
export function mediaView({ mediaType, text, base64 = "" }) {
  const picture = mediaType.match(PICTURE)?.[0];
  if (text === undefined && picture) {
    return el("img", { class: "picture", src: `data:${picture};base64,${base64}`, alt: "A picture in the result" });
  }
  const bytes = () => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  if (MARKUP.test(mediaType)) {
    const markup = text ?? new TextDecoder().decode(bytes());
    const ways = { Preview: () => frame(markup), Source: () => textView(markup) };
    return tabs("Show it as", ways, el("span", "muted small", `${mediaType}, with scripts turned off`));
  }
  if (text !== undefined) return textView(text);
  const download = () => {
    // Under its own type, a browser might open it with this page's rights.
    const href = URL.createObjectURL(new Blob([bytes()], { type: "application/octet-stream" }));
    el("a", { href, download: `result.${mediaType.match(/\/(\w{2,4})(;|$)/)?.[1] ?? "bin"}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  const size = count(Math.floor((base64.replace(/=+$/, "").length * 3) / 4), "byte");
  return el("div", "row", button("Download", download, { icon: "save" }), el("span", "muted", `${mediaType}, ${size}`));
}

/**
 * The server sends it back as a page that may run and load nothing, and the frame's `sandbox` says the same again.
 * @param {string} markup
 */
function frame(markup) {
  const holder = el("div", "frame");
  /** @param {{number: number}} kept */
  const show = (kept) =>
    fill(holder, el("iframe", { sandbox: true, src: `api/frames/${kept.number}`, title: "Preview" }));
  ask("frames", markup.toWellFormed()).then(show, (error) => holder.replaceWith(message("bad", causeOf(error))));
  return holder;
}
