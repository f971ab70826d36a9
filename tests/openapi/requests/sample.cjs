// Makes up values that fit the schemas of an imported capability. The same schema always gives the same value.
const RandExp = require("randexp");

const TEXT = "a b&c=é";
const FORMATS = {
  "date-time": "2024-05-06T07:08:09Z", date: "2024-05-06", time: "07:08:09Z", email: "ada@harbour.test",
  uri: "https://harbour.test/a?b=c", url: "https://harbour.test/a", hostname: "harbour.test", ipv4: "192.0.2.1",
  ipv6: "2001:db8::1", uuid: "123e4567-e89b-42d3-a456-426614174000", byte: "AP8=", duration: "PT5M",
};

class Sampler {
  // Optional members are filled `depth` levels down. `turn` picks among choices.
  constructor(definitions, depth, turn) {
    Object.assign(this, { definitions, depth, turn });
  }

  // One schema that says all that `schema` and its parts do, with one branch taken of each choice.
  flatten(schema, level) {
    const { $ref, allOf = [], anyOf, ...flat } = typeof schema === "string" ? this.definitions[schema] : schema;
    const parts = [...allOf, ...($ref ? [$ref.split("/").pop()] : [])];
    if (anyOf) {
      const branches = anyOf.filter((branch) => branch.type !== "null");
      parts.push(branches[level > this.depth ? 0 : this.turn % branches.length] ?? anyOf[0]);
    }
    for (const part of parts.map((part) => this.flatten(part, level))) {
      const properties = { ...flat.properties };
      for (const [name, member] of Object.entries(part.properties ?? {})) {
        properties[name] = name in properties ? { allOf: [properties[name], member] } : member;
      }
      const required = [...(flat.required ?? []), ...(part.required ?? [])];
      const choices = flat.enum && part.enum ? { enum: flat.enum.filter((it) => part.enum.includes(it)) } : {};
      Object.assign(flat, { ...part, ...flat }, choices, Object.keys(properties).length ? { properties } : {}, { required });
    }
    return flat;
  }

  value(source, level = 0) {
    const schema = this.flatten(source, level);
    if ("const" in schema) return schema.const;
    const choices = schema.enum?.filter((choice) => choice !== null);
    if (choices?.length) return choices[this.turn % choices.length];
    const implied = schema.properties ? "object" : schema.items ? "array" : "string";
    switch ([schema.type ?? implied].flat().find((type) => type !== "null")) {
      case "object": return this.object(schema, level);
      case "array": return this.array(schema, level);
      case "integer": case "number": return number(schema);
      case "boolean": return this.turn % 2 === 0;
      case "string": return text(schema);
      default: return null;
    }
  }

  object({ properties = {}, required = [], additionalProperties, minProperties, maxProperties }, level) {
    const wanted = Object.keys(properties).filter((_, at) => level < this.depth || at < (minProperties ?? 0));
    const names = [...new Set([...required, ...wanted])].slice(0, maxProperties);
    // An empty object cannot be written in a form.
    if (!names.length && level < 12) names.push(Object.keys(properties)[0] ?? (additionalProperties === false ? [] : "key"));
    const schemaOf = (name) => properties[name] ?? (typeof additionalProperties === "object" ? additionalProperties : {});
    return Object.fromEntries(names.flat().map((name) => [name, this.value(schemaOf(name), level + 1)]));
  }

  array({ items = {}, minItems = 0, maxItems = 2, uniqueItems }, level) {
    const length = Math.max(minItems, Math.min(maxItems, level > 12 ? 0 : uniqueItems || level > 0 ? 1 : 2));
    return Array.from({ length }, () => this.value(items, level + 1));
  }
}

function number({ minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf }) {
  const least = minimum ?? (exclusiveMinimum === undefined ? -Infinity : exclusiveMinimum + 1);
  const most = maximum ?? (exclusiveMaximum === undefined ? Infinity : exclusiveMaximum - 1);
  return Math.min(Math.max(multipleOf ?? 3, least), most);
}

function text({ format, pattern, minLength = 1, maxLength = Infinity }) {
  if (!pattern) return FORMATS[format] ?? TEXT.padEnd(minLength, "x").slice(0, maxLength);
  const maker = new RandExp(pattern);
  let seed = 1;
  maker.randInt = (low, high) => low + ((seed = (seed * 48271) % 2147483647) % (high - low + 1));
  const fits = (it) => it.length >= minLength && it.length <= maxLength && new RegExp(pattern).test(it);
  for (maker.max = 3; maker.max < 200; maker.max += 1) {
    const made = [FORMATS[format] ?? "abc", maker.gen()].find(fits);
    if (made) return made;
  }
  return TEXT;
}

module.exports = { Sampler };
