// The result of an MCP upstream's tool that has several blocks, such as a text and a picture.

import { el } from "../dom.js";
import { isObject } from "../json.js";
import { isBase64, mediaView } from "./media.js";
import { jsonView, textView } from "./text.js";

const TYPES = ["text", "image", "audio", "resource", "resource_link"];

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>[]}
 */
export function areBlocks(value) {
  const isBlock = (/** @type {unknown} */ block) => isObject(block) && TYPES.some((type) => type === block.type);
  return Array.isArray(value) && value.length > 0 && value.every(isBlock);
}

/** @param {Record<string, unknown>[]} blocks */
export function blocksView(blocks) {
  /** @param {Record<string, unknown>} block */
  const draw = (block) => {
    const { text, data, mimeType } = block;
    if (typeof mimeType === "string" && isBase64(data)) return mediaView({ mediaType: mimeType, base64: data });
    return typeof text === "string" ? textView(text) : jsonView(block);
  };
  return el("div", "stack", blocks.map(draw));
}
