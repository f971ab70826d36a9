// Gives sandboxed JavaScript `tools`. A call leaves as a display, and its reply arrives as a file.
(settings) => {
  // One object serves every run, so that a function saved in one run works in the next.
  const shared = Symbol.for("naftiko.tools");
  if (globalThis[shared]) return void (globalThis[shared].settings = settings);
  const state = (globalThis[shared] = { settings, nextId: 0, running: 0, waiting: [] });
  const fs = require("node:fs");

  class ToolError extends Error {
    constructor({ message, status, body }) {
      super(message);
      Object.assign(this, { name: "ToolError", status, body });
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
    for (let pause = 1; state.settings === settings; pause = Math.min(pause * 1.3, 20)) {
      await new Promise((resolve) => setTimeout(resolve, pause));
      try {
        const reply = JSON.parse(fs.readFileSync(path, "utf8"), revive);
        fs.unlinkSync(path);
        return reply;
      } catch (error) {
        // A half-written reply does not parse.
        if (error.code !== "ENOENT" && error.name !== "SyntaxError") throw error;
      }
    }
    // Its run has ended. A rejection that nobody awaits would end the kernel, so it never settles.
    return null;
  }

  async function call(name, args = {}) {
    const { settings } = state;
    const id = state.nextId++;
    const text = JSON.stringify({ run: settings.run, id, name, arguments: args }, replace);
    if (state.running < settings.window) state.running++;
    else await new Promise((resolve) => state.waiting.push(resolve));
    let reply;
    try {
      await display({ [settings.mediaType]: text });
      reply = await wait(settings, settings.prefix + id);
    } finally {
      if (state.waiting.length) state.waiting.shift()();
      else state.running--;
    }
    if (!reply) return new Promise(() => {});
    if (reply.error) throw new ToolError(reply.error);
    if (reply.notice) console.error(reply.notice);
    return reply.result;
  }

  // `then` and `toJSON` are asked of any object, and are not tools.
  const isTool = (own, name) => typeof name === "string" && !(name in own) && name !== "then" && name !== "toJSON";
  globalThis.tools = new Proxy({ call }, { get: (own, name) => (isTool(own, name) ? (args) => call(name, args) : own[name]) });
  globalThis.ToolError = ToolError;
}
