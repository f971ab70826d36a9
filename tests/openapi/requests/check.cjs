// Imports a document, calls its tools over MCP, and has an independent validator judge each request.
// usage: node check.cjs DOCUMENT [EVERY]    With EVERY, only one operation in so many is called.
// Prints JSON: how many operations were called, and each refusal.
const assert = require("node:assert");
const { execFileSync, spawn } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const readline = require("node:readline");
const yaml = require("js-yaml");
const { Sampler } = require("./sample.cjs");
const { start } = require("./validator.cjs");

const BINARY = process.env.NAFTIKO_RS;
const FILE = { filename: "note.txt", content: "ink" };

function importTo(file, source, url) {
  execFileSync(BINARY, ["import", "openapi", source, "--base-uri", url, "--expose", "mcp", "-o", file], { stdio: "pipe" });
  const text = fs.readFileSync(file, "utf8");
  assert(!/^ +tokenUrl: /m.test(text), "its token endpoint is not on loopback");
  return yaml.load(text, { schema: yaml.CORE_SCHEMA });
}

async function connect(file, binds = []) {
  const env = Object.fromEntries(binds.flatMap(({ keys }) => Object.keys(keys)).map((name) => [name, "sesame"]));
  const server = spawn(BINARY, ["serve", "--stdio", file, "--log-level", "error"], { env, stdio: ["pipe", "pipe", "inherit"] });
  const lines = readline.createInterface(server.stdout)[Symbol.asyncIterator]();
  const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const ask = async (method, params) => {
    send({ id: 1, method, params });
    return JSON.parse((await lines.next()).value);
  };
  await ask("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "check", version: "1" } });
  send({ method: "notifications/initialized" });
  return { call: (name, given) => ask("tools/call", { name, arguments: given }), close: () => server.stdin.end() };
}

function makeArguments(inputs, sampler) {
  const chosen = inputs.filter((input) => input.required || (sampler.depth > 0 && !input.wholeBody));
  return Object.fromEntries(chosen.map((input) => {
    if (input.type === "file") return [input.name, input.schema?.type === "array" ? [FILE, FILE] : FILE];
    if (input.sentAs === "Content-Type") return [input.name, input.description.split("`")[1].replace("*", "png")];
    if (!input.schema && input.description?.includes("body, in base64")) return [input.name, "AP8="];
    const value = sampler.value(input.schema ?? { type: input.type });
    return [input.name, input.in === "header" && typeof value === "string" ? value.replace("é", "e") : value];
  }));
}

const leaves = (value) => (value instanceof Object ? Object.values(value).flatMap(leaves) : [String(value)]);

// A validator also accepts a request that lacks an optional value, or has one that nobody gave.
function compare(request, inputs, given) {
  const sentIn = (place) => inputs.filter((input) => place.includes(input.in) && input.name in given);
  const whole = sentIn(["body"]).find((input) => input.name === "body");
  if (whole && request.is(["json", "+json"])) assert.deepStrictEqual(JSON.parse(request.bytes), given.body, "the body differs");
  const forms = [[["query"], request.sentUrl.split("?")[1]]];
  if (request.is("urlencoded")) forms.push([["body", "form"], request.bytes?.toString()]);
  for (const [place, text] of forms) {
    const values = [...new URLSearchParams(text).values()].filter((value) => value !== "sesame");
    const wanted = sentIn(place).flatMap((input) => leaves(given[input.name]));
    const lost = wanted.find((leaf) => !values.some((value) => value.includes(leaf) || value.includes(JSON.stringify(leaf))));
    assert(lost === undefined, `the ${place[0]} lacks ${lost}`);
    assert(values.length <= wanted.length, `the ${place[0]} has more than was given: ${text}`);
  }
}

async function main(source, every = 1) {
  const validator = await start(source);
  const folder = fs.mkdtempSync(`${os.tmpdir()}/requests-`);
  const { binds, capability } = importTo(`${folder}/api.yaml`, source, validator.url);
  const client = await connect(`${folder}/api.yaml`, binds);
  const consumed = capability.consumes.flatMap((upstream) => upstream.resources).flatMap((resource) => resource.operations);
  const byName = new Map(consumed.map((operation) => [operation.name, operation.inputParameters ?? []]));
  const tools = capability.exposes[0].tools;
  assert.equal(tools.length, validator.operations.length, "not every operation was imported");
  const report = { operations: tools.length, called: 0, refused: {} };
  for (const [number, { name }] of [...tools.entries()].filter(([number]) => number % every === 0)) {
    validator.expected = validator.operations[number];
    report.called += 1;
    // Once with what is required, and twice with every argument, on different branches.
    for (const [depth, turn] of [[0, 0], [2, 0], [3, 1]]) {
      try {
        const given = makeArguments(byName.get(name), new Sampler(capability.definitions?.schemas, depth, turn));
        const { result, error } = await client.call(name, given);
        assert(result && !result.isError, error?.message ?? result?.content[0]?.text);
        compare(validator.last, byName.get(name), given);
      } catch (error) {
        (report.refused[name] ??= {})[depth ? "all" : "required"] = error.message.slice(0, 400);
      }
    }
  }
  client.close();
  validator.server.close();
  fs.rmSync(folder, { recursive: true });
  console.log(JSON.stringify(report));
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(error);
  process.exit(1);
});
