// Makes a call, and shows how it goes: its progress, what it prints, its questions, and a way to cancel it.

import { ask, call } from "../api.js";
import { el, fill } from "../dom.js";
import { box, withoutColours } from "../results/text.js";
import { button, message, stateMark, withCode } from "../widgets.js";
import { causeOf } from "../words.js";
import { questionView } from "./questions.js";

/** Of output that is still coming, only the latest pieces are kept. The result has it all. */
const MAX_PIECES = 1000;

/**
 * @param {HTMLElement} place What it holds is replaced.
 * @param {Order} order
 * @returns {Promise<Call | undefined>} Undefined if the call was lost, which `place` then says.
 */
export async function run(place, order) {
  const [state, note] = [
    el("span", { role: "status" }, stateMark("running", true)),
    el("span", "grow clipped muted small"),
  ];
  const [output, questions, origin] = [box(), el("div", "stack"), document.activeElement];
  let number = 0;
  const cancel = button("Cancel", () => ask(`calls/${number}/cancel`, {}).catch(() => {}));
  output.hidden = cancel.hidden = true;
  fill(place, el("div", "row", state, note, cancel), output, questions);

  const carryOn = () => {
    fill(questions);
    fill(state, stateMark("running", true));
  };
  /** @param {Progress} progress */
  const hear = ({ began, status, stdout, stderr, questions: open }) => {
    if (began) [number, cancel.hidden] = [began, false];
    if (status) fill(note, withCode(status));
    if (stdout || stderr) append(output, el("span", stderr ? "stderr" : "", withoutColours(stdout || stderr || "")));
    // The server asks again for whatever is still open.
    if (open?.[0]) {
      /** @type {HTMLElement} */
      const question = questionView(number, open[0], () => question.isConnected && carryOn());
      fill(state, stateMark("waiting", true));
      fill(note);
      fill(questions, question);
      question.focus();
    }
  };
  try {
    return await call(order, hear);
  } catch (error) {
    fill(place, message("bad", causeOf(error)));
    return undefined;
  } finally {
    const hasLostFocus = place.contains(document.activeElement) || document.activeElement === document.body;
    if (hasLostFocus && origin instanceof HTMLElement) origin.focus({ preventScroll: true });
  }
}

/**
 * @param {HTMLElement} output
 * @param {HTMLElement} piece
 */
function append(output, piece) {
  if (!output.dataset.isDue) {
    // Measuring for each piece would be slow, where thousands come in one frame.
    const wasAtEnd = output.scrollHeight - output.scrollTop - output.clientHeight < 24;
    output.dataset.isDue = "true";
    requestAnimationFrame(() => {
      delete output.dataset.isDue;
      if (wasAtEnd) output.scrollTop = output.scrollHeight;
    });
  }
  output.hidden = false;
  output.append(piece);
  if (output.childNodes.length > MAX_PIECES) output.firstChild?.remove();
}
