// A call's arguments, as a form or as JSON. Both show the same value.

import { el, fill } from "../dom.js";
import { isObject } from "../json.js";
import { switcher } from "../widgets.js";
import { enter, members } from "./groups.js";
import { jsonField } from "./inputs.js";
import { forgive } from "./labels.js";

export function argumentsEditor() {
  const body = el("div");
  /** @type {Schema} */
  let schema = {};
  let isJson = false;
  /** @type {Field | ReturnType<typeof members>} */
  let field = members(schema, schema, {});

  /** @param {Arguments} value */
  const write = (value) => {
    const slot = { name: "Arguments as JSON", schema: { type: "object" }, root: schema, isRequired: false, value };
    field = isJson ? jsonField(slot) : members(schema, schema, value);
    fill(body, field.element.childElementCount ? field.element : el("p", "muted", "It takes no arguments."));
  };

  /** Undefined if they cannot be read, which a field then says. */
  const read = () => {
    forgive(body);
    try {
      const value = field.read() ?? {};
      if (isObject(value)) return value;
      field.blame([], 'Write an object, such as {"id": 7}.');
    } catch {}
    return undefined;
  };

  /** @param {string} way */
  const choose = (way) => {
    const value = read();
    if (!value) return false;
    isJson = way === "JSON";
    write(value);
    return true;
  };

  const head = el("div", "row", el("h2", "grow", "Arguments"), switcher("Write them as", ["Form", "JSON"], choose));
  return {
    element: el("div", "stack", head, body),
    read,
    write,
    /**
     * What was typed stays. Text that cannot be read keeps its old fields, so that it is not lost.
     * @param {Schema} next
     */
    setSchema(next) {
      if (JSON.stringify(next) === JSON.stringify(schema)) return;
      const value = read();
      schema = next;
      if (value) write(value);
    },
    /**
     * The server's message has a sentence for each fault, which starts with the member that it is about.
     * @param {string} message
     * @returns {boolean} Whether each found its field.
     */
    blame(message) {
      const faults = isJson ? [message] : message.split(/; (?=`)/);
      const placed = faults.map((fault) => field.blame(fault.split("`")[1]?.split(".") ?? [], fault) !== false);
      enter(body, "[aria-invalid]");
      return placed.every(Boolean);
    },
  };
}
