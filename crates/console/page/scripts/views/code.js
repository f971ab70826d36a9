// Cells of code that share a sandbox. They run through a tool that is served, as any caller's code does.

import { el, fill } from "../dom.js";
import { enter } from "../form/groups.js";
import { member } from "../json.js";
import { onChange, store } from "../store.js";
import { button, empty } from "../widgets.js";
import { cell } from "./cell.js";

const LANGUAGES = ["Python", "JavaScript", "TypeScript", "Bash", "R", "Java"];

/** @returns {View} */
export function codeView() {
  const [cells, sandboxNote] = [el("ol", "stack"), el("span", { class: "grow muted small", role: "status" })];
  const tool = el("select", { "aria-label": "Tool that runs the code", onchange: () => setSandbox(undefined) });
  const language = el(
    "select",
    { "aria-label": "Language" },
    LANGUAGES.map((name) => el("option", {}, name)),
  );
  /** A new object for each new start, so that a cell which ends late cannot bring the old sandbox back. */
  let session = { sandbox: /** @type {unknown} */ (undefined), turns: 0 };
  let queue = Promise.resolve(0);

  /** @param {unknown} sandbox */
  function setSandbox(sandbox) {
    if (!sandbox) session = { sandbox, turns: 0 };
    session.sandbox = sandbox;
    fill(sandboxNote, sandbox ? ["Sandbox ", el("code", {}, String(sandbox))] : "The first cell starts a sandbox.");
    restart.hidden = !sandbox;
  }

  /** @type {import("./cell.js").Notebook} */
  const notebook = {
    inTurn(work) {
      const [key, chosen] = [tool.value, language.value.toLowerCase()];
      queue = queue.then(async () => {
        const own = session;
        // A tool may have no `language`, and Python needs none.
        const given = { sandboxID: own.sandbox, language: chosen === "python" ? undefined : chosen };
        const sandbox = member(await work({ key, arguments: given }), "sandboxID");
        if (sandbox && own === session) setSandbox(sandbox);
        return ++own.turns;
      });
      return queue;
    },
    moveOn: (from) => (from.nextElementSibling instanceof HTMLElement ? enter(from.nextElementSibling) : add()),
    remove(element) {
      element.remove();
      adding.focus();
    },
  };
  const add = () => enter(cells.appendChild(cell(notebook)));
  const adding = button("Add a cell", add, { icon: "add" });
  const restart = button("New sandbox", () => setSandbox(undefined), { icon: "again" });
  setSandbox(undefined);
  cells.append(cell(notebook));

  const head = el("div", "stack", el("div", "row", el("h1", "grow", "Code"), tool, language, restart), sandboxNote);
  const sheet = el("div", "sheet", head, cells, el("div", {}, adding));
  const advice = "Add `builtin:code-interpreter-execute` to the files that you serve, and run code here in cells.";
  const unserved = empty("code", "No tool here runs code", advice, "h1");
  onChange("catalogue", () => {
    const all = store.catalogue?.items.filter((row) => row.runsCells) ?? [];
    const rows = all.some((row) => row.kind === "tool") ? all.filter((row) => row.kind === "tool") : all;
    const chosen = tool.value;
    fill(
      tool,
      rows.map(({ key, name }) => el("option", { value: key, selected: key === chosen }, name)),
    );
    [tool.hidden, sheet.hidden, unserved.hidden] = [rows.length < 2, rows.length === 0, rows.length > 0];
  });
  return { element: el("div", "pane", sheet, unserved), open() {} };
}
