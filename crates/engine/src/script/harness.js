// Carries JSON into and out of a script step. An integer too large for a Number travels as a BigInt, so that
// an id keeps its digits.
(() => {
  const { parse, stringify, rawJSON } = JSON;
  const revive = (_key, value, { source }) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value;
  const replace = (_key, value) => (typeof value === "bigint" ? rawJSON(String(value)) : value);
  const ignore = () => {};

  globalThis.console = { log: ignore, info: ignore, warn: ignore, error: ignore, debug: ignore };
  return {
    enter: (text) => void (globalThis.context = /\d{16}/.test(text) ? parse(text, revive) : parse(text)),
    leave: (value) => stringify(value, replace),
  };
})();
