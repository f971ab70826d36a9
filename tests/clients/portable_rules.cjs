// Reads a JSON array of MCP tools on stdin, and fails if one breaks a rule of docs/tool-schemas.md or does not compile in Ajv.
const Ajv = require("ajv");
const Ajv2020 = require("ajv/dist/2020");

const KEYWORDS = new Set(
  ("type title description default enum anyOf properties required additionalProperties items pattern " +
    "minimum maximum minLength maxLength minItems maxItems").split(" "),
);
const MAX_BYTES = 40_000;
const MAX_NESTING = 24;

function* schemaFaults(schema, at, nesting) {
  if (typeof schema !== "object" || schema === null || Array.isArray(schema)) return yield `${at}: not an object`;
  const types = [schema.type ?? []].flat();
  const members = schema.properties ?? {};
  const broken = {
    "an unknown keyword": Object.keys(schema).some((keyword) => !KEYWORDS.has(keyword)),
    "several types": types.filter((type) => type !== "null").length > 1,
    "an array without items": types.includes("array") && !schema.items,
    "a choice that is no text, or is empty": schema.enum?.some((choice) => typeof choice !== "string" || !choice),
    "choices without the type string": schema.enum && schema.type !== "string",
    "a required member that is not declared": schema.required?.some((name) => !Object.hasOwn(members, name)),
    "a member's name": Object.keys(members).some((name) => !/^[\w.-]{1,64}$/.test(name)),
    "a pattern that needs backtracking": /\(\?[^:]|\\[1-9kpP]/.test((schema.pattern ?? "").replace(/\\[^1-9kpP]/g, "")),
    "too deep": nesting > MAX_NESTING,
  };
  for (const [fault, isPresent] of Object.entries(broken)) if (isPresent) yield `${at}: ${fault}`;
  const inner = [...Object.entries(members), ...(schema.anyOf ?? []).entries()];
  if ("items" in schema) inner.push(["[]", schema.items]);
  if (typeof schema.additionalProperties === "object") inner.push(["*", schema.additionalProperties]);
  for (const [name, member] of inner) yield* schemaFaults(member, `${at}/${name}`, nesting + 1);
}

// Only the logger and the optimiser differ from the defaults. Neither decides whether a schema compiles.
const quiet = { logger: false, code: { optimize: false } };
const [draft7, draft2020] = [new Ajv(quiet), new Ajv2020(quiet)];
const compiled = new Set();

function* compileFaults(schema) {
  // Thousands of schemas differ only in their descriptions.
  const shape = JSON.stringify(schema, (key, value) => (key === "description" && typeof value === "string" ? "" : value));
  if (compiled.has(shape)) return;
  compiled.add(shape);
  try {
    draft7.compile(schema);
    draft7.removeSchema(schema);
    draft2020.validateSchema(schema, true);
  } catch (error) {
    yield `Ajv: ${error.message}`;
  }
}

function* toolFaults({ name, description, inputSchema, outputSchema }) {
  if (!/^[A-Za-z_][\w-]{0,63}$/.test(name)) yield "its name";
  if (!description) yield "no description";
  if (inputSchema.type !== "object" || !inputSchema.properties || inputSchema.anyOf) yield "not a plain object";
  if (Buffer.byteLength(JSON.stringify(inputSchema)) > MAX_BYTES) yield "too large";
  yield* schemaFaults(inputSchema, "", 0);
  yield* compileFaults(inputSchema);
  if (outputSchema) yield* compileFaults(outputSchema);
}

const tools = JSON.parse(require("fs").readFileSync(0, "utf8"));
const faults = tools.flatMap((tool) => [...toolFaults(tool)].map((fault) => `${tool.name}: ${fault}`));
for (const fault of faults.slice(0, 40)) console.error(fault);
console.log(`${tools.length} tools, ${compiled.size} distinct schemas compiled, ${faults.length} faults`);
process.exit(faults.length > 0 || tools.length === 0 ? 1 : 0);
