// Picks the field for a schema, and makes those that hold other fields.

import { el, fill } from "../dom.js";
import { isNumber, isObject, member } from "../json.js";
import { button } from "../widgets.js";
import { choiceField, isChoice, jsonField, severalField, textField } from "./inputs.js";
import { labelled } from "./labels.js";
import { choicesOf, simplify } from "./schema.js";

/** @typedef {import("./labels.js").Slot} Slot */

/** A schema may refer to itself. Deeper than this, an object is made only on request. */
const OPEN_DEPTH = 3;
const MAX_ITEMS = 50;
/** Among more than this, the required ones come first. */
const MANY_MEMBERS = 8;

/**
 * A value that does not fit its schema's field gets one for JSON, so that nothing is lost.
 * @param {Slot} given
 * @param {number} depth
 * @returns {Field}
 */
function fieldFor(given, depth) {
  const slot = { ...given, schema: simplify(given.schema, given.root) };
  const { schema, value, root } = slot;
  const [isEmpty, choices] = [value === undefined, choicesOf(schema)];
  const items = isEmpty ? [] : Array.isArray(value) && value.length && value.length <= MAX_ITEMS ? value : undefined;
  if (choices) {
    if (isEmpty || choices.some((choice) => isChoice(choice, value))) return choiceField(slot, choices);
  } else if (schema.type === "string") {
    if (isEmpty || (typeof value === "string" && value && !value.includes("\r"))) return textField(slot);
  } else if (schema.type === "number" || schema.type === "integer") {
    if (isEmpty || isNumber(value) || (typeof value === "string" && value)) return textField(slot);
  } else if (schema.type === "array" && schema.items && items) {
    const each = choicesOf(simplify(schema.items, root));
    const ticked = each?.filter((choice) => items.some((item) => isChoice(choice, item)));
    const canTick = ticked?.length === items.length && ticked.every((choice, at) => isChoice(choice, items[at]));
    return each && each.length <= 12 && canTick ? severalField(slot, each) : listField(slot, items, depth);
  } else if (Object.keys(schema.properties ?? {}).length && (isEmpty || isObject(value))) {
    return objectField(slot, depth);
  }
  return jsonField(slot);
}

/**
 * A field for each member of the schema, and for each other member that the value has.
 * @param {Schema} schema
 * @param {Schema} root
 * @param {unknown} value
 */
export function members(schema, root, value, depth = 0) {
  const names = new Set([...Object.keys(schema.properties ?? {}), ...Object.keys(isObject(value) ? value : {})]);
  /** @type {Map<string, Field>} */
  const fields = new Map();
  /** @param {string} name */
  const rank = (name) => Number(names.size > MANY_MEMBERS && !schema.required?.includes(name));
  for (const name of [...names].sort((a, b) => rank(a) - rank(b))) {
    const [own, isRequired] = [member(schema.properties, name), Boolean(schema.required?.includes(name))];
    const slot = { name, schema: isObject(own) ? own : {}, root, isRequired, value: member(value, name) };
    fields.set(name, fieldFor(slot, depth + 1));
  }
  return {
    element: el(
      "div",
      "fields",
      [...fields.values()].map((field) => field.element),
    ),
    /** @returns {Arguments} */
    read() {
      const entries = [...fields].map(([name, field]) => [name, field.read()]);
      return Object.fromEntries(entries.filter(([, given]) => given !== undefined));
    },
    /**
     * False if no field is meant. A name may itself hold dots.
     * @param {string[]} keys
     * @param {string} fault
     */
    blame(keys, fault) {
      const length = keys.findIndex((_, last) => fields.has(keys.slice(0, last + 1).join("."))) + 1;
      fields.get(keys.slice(0, length).join("."))?.blame(keys.slice(length), fault);
      return length > 0;
    },
  };
}

/**
 * @param {Slot} slot
 * @param {number} depth
 * @returns {Field}
 */
function objectField(slot, depth) {
  const body = el("div", "nested");
  /** @type {ReturnType<typeof members> | undefined} */
  let inner;
  const open = () => {
    inner = members(slot.schema, slot.root, slot.value, depth);
    fill(body, inner.element);
  };
  const openAndEnter = () => {
    open();
    enter(body);
  };
  if (slot.value !== undefined || (slot.isRequired && depth <= OPEN_DEPTH)) open();
  else fill(body, button(`Fill in ${slot.name}`, openAndEnter, { icon: "add", look: "quiet" }));
  const field = labelled(slot, body);
  return {
    element: field.element,
    read() {
      const value = inner?.read();
      return slot.isRequired || slot.value || Object.keys(value ?? {}).length ? value : undefined;
    },
    blame: (keys, fault) => inner?.blame(keys, fault) || field.blame(keys, fault),
  };
}

/**
 * @param {Slot} slot
 * @param {unknown[]} items
 * @param {number} depth
 * @returns {Field}
 */
function listField(slot, items, depth) {
  /** @type {Set<Field>} */
  const fields = new Set();
  /** Those that were not empty when it was read, since a fault counts only those. */
  let sent = [...fields];
  const list = el("div", "stack");
  /** @param {unknown} value */
  const add = (value) => {
    const schema = simplify(slot.schema.items ?? {}, slot.root);
    const isRequired = schema.type === "object";
    const field = fieldFor({ name: "item", schema, root: slot.root, isRequired, value }, Math.min(depth, OPEN_DEPTH));
    const remove = () => {
      fields.delete(field);
      row.remove();
      more.focus();
    };
    const removal = button("Remove this item", remove, { icon: "remove", look: "quiet", hidesLabel: true });
    const row = list.appendChild(el("div", "list-item", field.element, removal));
    fields.add(field);
    return row;
  };
  const more = button(`Add to ${slot.name}`, () => enter(add(undefined)), { icon: "add", look: "quiet" });
  for (const item of items) add(item);
  const field = labelled(slot, el("div", "nested stack", list, el("div", {}, more)));
  return {
    element: field.element,
    read() {
      sent = [...fields].filter((each) => each.read() !== undefined);
      return sent.length || slot.isRequired ? sent.map((each) => each.read()) : undefined;
    },
    blame: ([at, ...keys], fault) => (sent[Number(at)] ?? field).blame(keys, fault),
  };
}

/**
 * Puts the cursor in its first input.
 * @param {HTMLElement} within
 */
export function enter(within, selector = "input, select, textarea") {
  const input = within.querySelector(selector);
  if (input instanceof HTMLElement) input.focus();
}
