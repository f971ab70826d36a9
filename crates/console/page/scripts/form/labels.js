// The label, the description and the fault that go with a field.

import { el, fill, newId } from "../dom.js";
import { descriptionView, withCode } from "../widgets.js";

/**
 * A field that is to be made. `root` is the schema in which references start.
 * @typedef {{name: string, schema: Schema, root: Schema, isRequired: boolean, value: unknown}} Slot
 */

/**
 * @param {Slot} slot
 * @param {HTMLElement} control One input, or else a group of fields.
 * @returns {Omit<Field, "read">}
 */
export function labelled({ name, schema, isRequired }, control) {
  const isInput = control.matches("input, select, textarea");
  const facts = [schema.format ?? schema.type, isRequired && "required"].filter(Boolean).join(", ");
  const title = [el("span", "name", schema.title || name), " ", facts && el("span", "facts", facts)];
  const description = schema.description && descriptionView(schema.description, 120);
  const help = el("div", { class: "muted small", id: newId(), hidden: !description }, description);
  const fault = el("p", { class: "fault", id: newId(), role: "alert", hidden: true });
  control.id = newId();
  const element = isInput
    ? el("div", "field", el("label", { for: control.id }, title), control, fault, help)
    : el("fieldset", "field", el("legend", {}, title), help, fault, control);
  element.classList.toggle("wide", !control.matches("input, select"));
  (isInput ? control : element).setAttribute("aria-describedby", `${fault.id} ${help.id}`);
  if (isInput) control.addEventListener("input", () => forgive(element));
  return {
    element,
    blame(_keys, text) {
      fill(fault, withCode(text));
      fault.hidden = false;
      if (isInput) control.ariaInvalid = "true";
    },
  };
}

/**
 * Takes away the faults that are shown.
 * @param {HTMLElement} within
 */
export function forgive(within) {
  for (const fault of within.querySelectorAll(".fault")) fault.setAttribute("hidden", "");
  for (const input of within.querySelectorAll("[aria-invalid]")) input.ariaInvalid = null;
}
