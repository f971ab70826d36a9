// Calls one operation: its arguments, the buttons, and what came of the last call.

import { actionsView } from "../calls/actions.js";
import { noteView, requestView } from "../calls/part.js";
import { run } from "../calls/run.js";
import { timelineView } from "../calls/timeline.js";
import { el, fill, isRunKey } from "../dom.js";
import { argumentsEditor } from "../form/arguments.js";
import { identityEditor } from "../form/identity.js";
import { resultView } from "../results/result.js";
import { button, message, stateMark, tabs } from "../widgets.js";
import { duration } from "../words.js";

const SHOWN_MISSES = 3;

/** @param {string} key */
export function caller(key) {
  const [editor, outcome] = [argumentsEditor(), el("section", { class: "stack", "aria-label": "Outcome" })];
  const identity = identityEditor();
  const running = button("Run", () => start(false), { icon: "play", look: "primary" });
  const trying = button("Dry run", () => start(true));

  /** @param {boolean} isDry */
  async function start(isDry) {
    const given = running.ariaDisabled !== "true" && editor.read();
    const caller = given && identity.read();
    if (!given || !caller) return;
    running.ariaDisabled = trying.ariaDisabled = "true";
    const call = await run(outcome, { key, arguments: given, isDry, ...caller });
    running.ariaDisabled = trying.ariaDisabled = null;
    if (call?.error?.isAboutFields && editor.blame(call.error.message)) {
      return fill(outcome, message("bad", "The arguments that are marked were refused, so nothing was sent."));
    }
    if (call) fill(outcome, isDry ? dryRunView(call) : outcomeView(call));
    outcome.scrollIntoView({ block: "nearest" });
  }

  /** @param {Event} event */
  const onkeydown = (event) => {
    const isEnter = event instanceof KeyboardEvent && event.key === "Enter" && !event.isComposing;
    if (isRunKey(event) || (isEnter && event.target instanceof HTMLInputElement)) {
      event.preventDefault();
      start(false);
    }
  };
  const buttons = el("div", "row pinned", running, trying, el("span", "muted small", "Ctrl+Enter runs it"));
  return {
    element: el(
      "div",
      "stack loose",
      el("section", { class: "card stack loose", onkeydown }, editor.element, identity.element, buttons),
      outcome,
    ),
    /** @param {Operation} operation */
    setOperation({ schema, needs }) {
      editor.setSchema(schema);
      identity.setNeeds(needs);
    },
    /**
     * @param {Arguments} given
     * @param {Operation} operation
     */
    repeat(given, { writes, needs }) {
      editor.write(given);
      running.focus();
      if (writes) fill(outcome, message("plain", "This writes, so look the arguments over, and then press Run."));
      else if (needs.claims || needs.headers.length)
        fill(outcome, message("plain", "Say who the caller is, and then press Run."));
      else start(false);
    },
  };
}

/** @param {Call} call */
function outcomeView(call) {
  const heading = el(
    "h2",
    { class: "row", "aria-live": "polite" },
    stateMark(call.state, true),
    el("span", "muted small", duration(call.tookMs)),
  );
  const misses = call.parts.flatMap((part) => part.notes).filter((note) => note.isMiss);
  const rest = misses.length > SHOWN_MISSES && el("p", "muted small", `The timeline has all ${misses.length} misses.`);
  const Result = () => el("div", "stack", resultView(call), misses.slice(0, SHOWN_MISSES).map(noteView), rest);
  return [tabs("Show", { Result, Timeline: () => timelineView(call) }, heading), actionsView(call, null)];
}

/** @param {Call} call */
function dryRunView(call) {
  const requests = call.parts.filter((part) => part.request);
  const heading = el("h2", {}, "Dry run");
  if (!requests.length)
    return [heading, call.state === "ok" && message("plain", "It sends no request."), resultView(call)];
  const later = call.parts.some((part) => part.kind === "step") ? " Steps that need a reply are not shown." : "";
  return [heading, message("plain", `Nothing was sent.${later}`), ...requests.map(requestView)];
}
