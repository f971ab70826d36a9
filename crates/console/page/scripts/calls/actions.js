// What can be done with a call that has ended.

import { ask } from "../api.js";
import { el, fill } from "../dom.js";
import { button, copyButton, message, withCode } from "../widgets.js";
import { causeOf } from "../words.js";

/**
 * @param {Call} call
 * @param {import("../dom.js").Child} first A button that stands before the others.
 */
export function actionsView(call, first) {
  const said = el("div", { class: "stack", role: "status" });
  const save = async () => {
    saving.ariaDisabled = "true";
    try {
      /** @type {{file: string}} */
      const { file } = await ask(`calls/${call.number}/case`, {});
      fill(said, message("good", "Saved in ", el("code", {}, file), withCode(". `naftiko-rs test` runs it.")));
    } catch (error) {
      fill(said, message("bad", withCode(causeOf(error))));
      saving.ariaDisabled = null;
    }
  };
  const saving = button("Save as test case", save, { icon: "save" });
  const copying =
    call.command && copyButton(call.command.startsWith("curl") ? "Copy as curl" : "Copy as command", call.command);
  const hasEnded = call.state === "ok" || call.state === "failed";
  return el("div", "stack", el("div", "row", first, copying, hasEnded && call.makesCase && saving), said);
}
