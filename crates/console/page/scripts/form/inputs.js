// Fields that hold one value.

import { el } from "../dom.js";
import { asText, isNumber, parse, pretty, tryParse } from "../json.js";
import { causeOf } from "../words.js";
import { labelled } from "./labels.js";

/** @typedef {import("./labels.js").Slot} Slot */
/** @typedef {{value: unknown, label: string}} Choice */

/** Inputs with these names mostly take several lines. */
const LONG = /^(body|code|content|markdown|script|source|sql|text)$/i;

/**
 * @param {Choice} choice
 * @param {unknown} value
 */
export function isChoice(choice, value) {
  return JSON.stringify(choice.value) === JSON.stringify(value);
}

/** @param {Slot} slot */
function common({ schema, isRequired }) {
  const placeholder = schema.default !== undefined && asText(schema.default);
  return { placeholder, spellcheck: "false", autocomplete: "off", "aria-required": isRequired && "true" };
}

/**
 * Text, or a number. What is typed for a number and is none goes as text, and the server says what is wrong with it.
 * @param {Slot} slot
 * @returns {Field}
 */
export function textField(slot) {
  const [text, isText] = [asText(slot.value), slot.schema.type === "string"];
  const input = el(isText && (LONG.test(slot.name) || text.includes("\n")) ? "textarea" : "input", common(slot));
  input.value = text;
  const read = () => {
    const number = isText ? undefined : tryParse(input.value);
    return isNumber(number) ? number : input.value || undefined;
  };
  return { ...labelled(slot, input), read };
}

/**
 * @param {Slot} slot
 * @param {Choice[]} choices
 * @returns {Field}
 */
export function choiceField(slot, choices) {
  const usual = choices.find((choice) => isChoice(choice, slot.schema.default));
  const none = el("option", {}, usual ? `Default (${usual.label})` : slot.isRequired ? "Choose…" : "Not set");
  const options = choices.map((choice) => el("option", { selected: isChoice(choice, slot.value) }, choice.label));
  const select = el("select", { "aria-required": slot.isRequired && "true" }, none, options);
  return { ...labelled(slot, select), read: () => choices[select.selectedIndex - 1]?.value };
}

/**
 * @param {Slot} slot
 * @param {Choice[]} choices
 * @returns {Field}
 */
export function severalField(slot, choices) {
  const given = Array.isArray(slot.value) ? slot.value : [];
  const boxes = choices.map((it) => el("input", { type: "checkbox", checked: given.some((one) => isChoice(it, one)) }));
  const labels = boxes.map((box, at) => el("label", "row", box, choices[at]?.label));
  const read = () => {
    const values = choices.filter((_, at) => boxes[at]?.checked).map((choice) => choice.value);
    return values.length || slot.isRequired ? values : undefined;
  };
  return { ...labelled(slot, el("div", "row boxes", labels)), read };
}

/**
 * For whatever no other field can hold.
 * @param {Slot} slot
 * @returns {Field}
 */
export function jsonField(slot) {
  const { type, anyOf } = slot.schema;
  const isFree = !type && (anyOf?.some((branch) => branch.type === "string") ?? true);
  const hint = isFree ? "Text, or JSON" : "JSON";
  const isShort = isFree && !LONG.test(slot.name) && !pretty(slot.value)?.includes("\n");
  const input = el(isShort ? "input" : "textarea", { ...common(slot), placeholder: common(slot).placeholder || hint });
  const isPlain = isFree && typeof slot.value === "string" && /^\p{L}.*$/u.test(slot.value);
  input.value = isPlain && tryParse(asText(slot.value)) === undefined ? asText(slot.value) : (pretty(slot.value) ?? "");
  const field = labelled(slot, input);
  const read = () => {
    try {
      return input.value.trim() ? parse(input.value) : undefined;
    } catch (error) {
      if (isFree && !/^\s*[[{]/.test(input.value)) return input.value;
      field.blame([], `This is not JSON: ${causeOf(error)}`);
      input.focus();
      throw error;
    }
  };
  return { ...field, read };
}
