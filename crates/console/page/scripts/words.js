// Numbers, times and states, in words.

/** @type {Record<State, string>} */
export const STATES = {
  running: "Running",
  ok: "Done",
  failed: "Failed",
  skipped: "Skipped",
  waiting: "Waiting for an answer",
  restored: "Done in an earlier round",
  cancelled: "Cancelled",
};

/** @type {Record<CallSummary["via"], string>} */
export const WAYS = { mcp: "MCP", rest: "REST", console: "Console", "dry-run": "Dry run" };

/**
 * @param {number} number
 * @param {string} one
 */
export function count(number, one, many = `${one}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}

/** @param {number | null} ms */
export function duration(ms) {
  if (ms === null) return "";
  return ms >= 1000 ? `${(ms / 1000).toFixed(2)} s` : `${ms.toFixed(ms < 10 ? 1 : 0)} ms`;
}

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

/** @param {number} sinceEpochMs */
export function clock(sinceEpochMs) {
  return CLOCK.format(sinceEpochMs);
}

/** @param {unknown} error */
export function causeOf(error) {
  return error instanceof Error ? error.message : String(error);
}
