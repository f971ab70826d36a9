// A question that a call has stopped to ask.

import { ask } from "../api.js";
import { el, fill, newId } from "../dom.js";
import { enter, members } from "../form/groups.js";
import { forgive } from "../form/labels.js";
import { button, message, withCode } from "../widgets.js";
import { causeOf } from "../words.js";

/**
 * @param {number} call
 * @param {Question} question
 * @param {() => void} onAnswered
 */
export function questionView(call, { key, message: text, schema }, onAnswered) {
  const [fields, said] = [members(schema, schema, {}), el("div", { class: "stack", role: "alert" })];
  /** @param {"accept" | "decline"} action */
  const answer = async (action) => {
    forgive(form);
    try {
      await ask(`calls/${call}/answers`, {
        [key]: action === "accept" ? { action, content: fields.read() } : { action },
      });
      onAnswered();
    } catch (error) {
      const fault = causeOf(error).replace(/^.*? does not fit: /, "");
      const isPlaced = fields.blame([fault.split("`")[1] ?? ""], fault);
      fill(said, !isPlaced && message("bad", withCode(fault)));
      enter(form, "[aria-invalid]");
    }
  };
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    answer("accept");
  };
  const heading = el("h3", { class: "prose question", id: newId() }, text);
  const buttons = [el("button", "primary", "Accept"), button("Decline", () => answer("decline"))];
  const attributes = { class: "card asking stack", "aria-labelledby": heading.id, tabindex: -1, onsubmit };
  const hasFields = fields.element.childElementCount > 0;
  const form = el("form", attributes, heading, hasFields && fields.element, said, el("div", "row", buttons));
  return form;
}
