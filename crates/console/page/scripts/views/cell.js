// One cell of code, with its output.

import { run } from "../calls/run.js";
import { el, fill, isRunKey } from "../dom.js";
import { tryParse } from "../json.js";
import { executionView, isExecution } from "../results/execution.js";
import { resultView } from "../results/result.js";
import { button, message, stateMark } from "../widgets.js";
import { duration } from "../words.js";

/**
 * What a cell needs of those around it.
 * @typedef {object} Notebook
 * @property {(work: (order: {key: string, arguments: Arguments}) => Promise<unknown>) => Promise<number>} inTurn
 *   Does the work once earlier cells have ended, and gives its turn. The work gives the call's result.
 * @property {(cell: HTMLElement) => void} moveOn
 * @property {(cell: HTMLElement) => void} remove
 */

/** @param {Notebook} notebook */
export function cell(notebook) {
  const [turn, output, took] = [el("span", "turn mono", "[ ]"), el("div", "stack"), el("span", "grow muted small")];

  async function start() {
    const code = input.value;
    if (running.ariaDisabled === "true" || !code.trim()) return;
    running.ariaDisabled = removing.ariaDisabled = "true";
    fill(turn, "[*]");
    fill(took);
    fill(output, stateMark("running", true, "Waiting for an earlier cell"));
    const number = await notebook.inTurn(async ({ key, arguments: shared }) => {
      const call = await run(output, { key, arguments: { ...shared, code }, isDry: false });
      if (!call) return undefined;
      const result = tryParse(call.result?.body?.text ?? "");
      if (call.state === "cancelled") fill(output, output.querySelector("pre"), message("plain", "Cancelled."));
      else fill(output, isExecution(result) ? executionView(result) : resultView(call));
      fill(took, duration(call.tookMs));
      return result;
    });
    fill(turn, `[${number}]`);
    running.ariaDisabled = removing.ariaDisabled = null;
  }

  /** @param {Event} event */
  const onkeydown = (event) => {
    const movesOn = event instanceof KeyboardEvent && event.key === "Enter" && event.shiftKey;
    if (!movesOn && !isRunKey(event)) return;
    event.preventDefault();
    if (movesOn) notebook.moveOn(element);
    start();
  };
  const plain = { spellcheck: "false", autocapitalize: "off", autocomplete: "off" };
  const input = el("textarea", {
    ...plain,
    "aria-label": "Code",
    placeholder: "Write code, and press Shift+Enter",
    onkeydown,
  });
  const running = button("Run", start, { icon: "play", look: "quiet" });
  const removing = button("Remove", () => notebook.remove(element), { icon: "remove", look: "quiet" });
  const element = el("li", "cell", turn, el("div", "stack", input, output, el("div", "row", running, took, removing)));
  return element;
}
