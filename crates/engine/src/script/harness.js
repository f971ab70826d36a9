// Carries JSON into and out of a script step, and tells the script's own errors from the runtime's.
(() => {
  const { parse, stringify, rawJSON } = JSON;
  // An integer too large for a Number travels as a BigInt, so that an id keeps its digits.
  const revive = (_key, value, { source }) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value;
  const replace = (_key, value) => (typeof value === "bigint" ? rawJSON(String(value)) : value);
  const ignore = () => {};

  // The runtime makes its errors without calling the global constructors. So an error of one of these types that did
  // not pass through its constructor is the runtime's, and `throw new TypeError(…)` is the script's own.
  const runtimeTypes = new Set();
  const constructed = new WeakSet();
  const note = (error) => (constructed.add(error), error);
  const traps = {
    apply: (type, _self, values) => note(type(...values)),
    construct: (type, values, subclass) => note(Reflect.construct(type, values, subclass)),
  };
  const names = "AggregateError DOMException InternalError RangeError ReferenceError SyntaxError TypeError URIError";
  for (const name of names.split(" ").filter((name) => name in globalThis)) {
    const type = globalThis[name];
    runtimeTypes.add(type.prototype);
    globalThis[name] = type.prototype.constructor = new Proxy(type, traps);
  }

  // Printing never fails a script, which must do the same whether or not anybody listens.
  const show = (value) => {
    try {
      const isData = typeof value === "object" && !(value instanceof Error);
      return (isData ? stringify(value, replace) : String(value)).toWellFormed();
    } catch {
      return "[an object that is not JSON]";
    }
  };

  globalThis.console = { log: ignore, info: ignore, warn: ignore, error: ignore, debug: ignore };
  return {
    enter: (text) => void (globalThis.context = /\d{16}/.test(text) ? parse(text, revive) : parse(text)),
    listen: (print) => {
      for (const name in console) console[name] = (...values) => print(`${values.map(show).join(" ")}\n`);
    },
    leave: (value) => stringify(value, replace),
    isDeliberate: (thrown) => constructed.has(thrown) || !runtimeTypes.has(Object.getPrototypeOf(Object(thrown))),
  };
})();
