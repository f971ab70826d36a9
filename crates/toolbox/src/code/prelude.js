// Gives sandboxed JavaScript `tools`. A call leaves as a display, and its reply arrives as a file.
(settings) => {
  // One object serves every run, so that a function saved in one run works in the next.
  const shared = Symbol.for("naftiko.tools");
  if (globalThis[shared]) return globalThis[shared].begin(settings);
  const state = (globalThis[shared] = { begin, nextId: 0, running: 0, waiting: [] });
  const fs = require("node:fs");

  class ToolError extends Error {
    constructor({ message, status, body }, tool) {
      super(message);
      Object.assign(this, { name: "ToolError", status, body, tool });
    }
  }

  // An integer too large for a Number travels as a BigInt, where the runtime shows us its digits.
  const revive = (_key, value, { source = "" } = {}) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value;
  const replace = (_key, value) => (typeof value === "bigint" && JSON.rawJSON ? JSON.rawJSON(String(value)) : value);

  // The local jail's kernel is Deno's, and E2B's is IJavascript.
  const display = (bundle) =>
    globalThis.Deno ? Deno.jupyter.display(bundle, { raw: true }) : globalThis.$$.display().mime(bundle);

  async function wait(settings, path) {
    for (let pause = 1; ; pause = Math.min(pause * 1.3, 20)) {
      await new Promise((resolve) => setTimeout(resolve, pause));
      if (state.settings !== settings) return null;
      try {
        const reply = JSON.parse(fs.readFileSync(path, "utf8"), revive);
        fs.unlinkSync(path);
        return reply;
      } catch (error) {
        // A half-written reply does not parse.
        if (error.code !== "ENOENT" && error.name !== "SyntaxError") throw error;
      }
    }
  }

  async function call(name, ...positional) {
    const { settings } = state;
    const id = state.nextId++;
    const message = (step, more) => ({
      [settings.mediaType]: JSON.stringify({ run: settings.run, id, step, name, ...more }, replace),
    });
    const request = message("call", { positional });
    if (state.running < settings.window) state.running++;
    else await Promise.all([new Promise((resolve) => state.waiting.push(resolve)), display(message("queued"))]);
    let reply;
    try {
      await display(request);
      reply = await wait(settings, settings.prefix + id);
    } finally {
      if (state.waiting.length) state.waiting.shift()();
      else state.running--;
    }
    if (reply) await display(message("taken"));
    // Its run has ended, and reported it. It never settles, or the code that waits for it would go on in another run.
    if (state.settings !== settings) return new Promise(() => {});
    if (reply.error) throw new ToolError(reply.error, name);
    if (reply.notice) console.error(reply.notice);
    return reply.result;
  }

  // `then` and `toJSON` are asked of any object, and are not tools.
  const isTool = (own, name) => typeof name === "string" && !(name in own) && name !== "then" && name !== "toJSON";
  // `ids.map(tools.get_ship)` passes an index and the list as well.
  const isMapped = (given) => given.length === 3 && Array.isArray(given[2]) && given[2][given[1]] === given[0];
  const functionOf = (name) => (...given) => call(name, ...(isMapped(given) ? given.slice(0, 1) : given));
  const own = { call };
  const tools = new Proxy(own, { get: (own, name) => (isTool(own, name) ? functionOf(name) : own[name]) });

  function begin(settings) {
    state.settings = settings;
    for (const name of settings.functions ?? []) own[name] = functionOf(name);
    // An earlier run may have put something else there.
    Object.assign(globalThis, { tools, ToolError });
  }

  // A `const tools` would hide ours for good, and one cannot be declared over a property that cannot be removed.
  Object.defineProperty(globalThis, "tools", { writable: true, configurable: false });
  begin(settings);
}
