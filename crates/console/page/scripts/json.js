// JSON in which numbers keep their digits. A long id would otherwise be rounded on its way through the page.

/**
 * @param {string} text
 * @returns {unknown}
 */
export function parse(text) {
  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const keepDigits = (_key, value, context) =>
    typeof value === "number" && context?.source && context.source !== String(value)
      ? (JSON.rawJSON?.(context.source) ?? value)
      : value;
  return JSON.parse(text, keepDigits);
}

/**
 * Undefined if it is not JSON.
 * @param {string} text
 */
export function tryParse(text) {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

/** @param {unknown} value */
export function pretty(value) {
  return JSON.stringify(value, null, 2);
}

/** @param {unknown} value */
export function isNumber(value) {
  return typeof value === "number" || Boolean(JSON.isRawJSON?.(value));
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isNumber(value);
}

/**
 * Text as it is, and anything else as JSON.
 * @param {unknown} value
 */
export function asText(value) {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}

/**
 * A member that the object itself has, so that a field named `constructor` starts empty.
 * @param {unknown} object
 * @param {string} name
 */
export function member(object, name) {
  return isObject(object) && Object.hasOwn(object, name) ? object[name] : undefined;
}
