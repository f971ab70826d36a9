// Reads as much of a JSON Schema as a form needs.

import { asText, isObject, member } from "../json.js";

/** A schema may refer to itself. */
const MAX_DEPTH = 12;

/**
 * Follows references, joins the parts of `allOf`, and drops a choice whose only other branch is null.
 * @param {Schema} schema
 * @param {Schema} root
 * @returns {Schema}
 */
export function simplify(schema, root, depth = 0) {
  const { $ref, allOf, anyOf, oneOf, type, ...own } = schema;
  const types = [type ?? []].flat().filter((each) => each !== "null");
  /** @type {Schema} */
  const plain = { ...own, ...(types.length === 1 && { type: types[0] }) };
  if (depth >= MAX_DEPTH) return plain;
  const branches = (anyOf ?? oneOf ?? []).filter((branch) => branch.type !== "null");
  const isSole = branches.length === 1 && branches[0]?.const === undefined;
  const parts = [$ref ? resolve($ref, root) : undefined, ...(allOf ?? []), ...(isSole ? branches : [])];
  const whole = [...parts.flatMap((part) => (part ? simplify(part, root, depth + 1) : [])), plain].reduce(join);
  if (isSole || !branches.length) return whole;
  // The branches' own members are never shown, so they are looked into only as far as their types.
  const kinds = branches.map((branch) => simplify(branch, root, Math.max(depth + 1, MAX_DEPTH - 3)));
  const isText = kinds.every((kind) => kind.type === "string");
  return { ...whole, anyOf: kinds, ...(isText && { type: "string" }) };
}

/**
 * @param {Schema} first
 * @param {Schema} second
 * @returns {Schema}
 */
function join(first, second) {
  const properties = { ...first.properties, ...second.properties };
  return { ...first, ...second, properties, required: [...(first.required ?? []), ...(second.required ?? [])] };
}

/**
 * @param {string} reference
 * @param {Schema} root
 * @returns {Schema | undefined}
 */
function resolve(reference, root) {
  const keys = reference.split("/").slice(1);
  const unescaped = keys.map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  const found = unescaped.reduce(member, /** @type {unknown} */ (root));
  return isObject(found) ? found : undefined;
}

/**
 * The values that it takes, each with its label, if it lists them.
 * @param {Schema} schema One that has been simplified.
 * @returns {{value: unknown, label: string}[] | undefined}
 */
export function choicesOf(schema) {
  const branches = schema.anyOf;
  if (schema.enum) return schema.enum.map((value, at) => ({ value, label: schema.enumNames?.[at] ?? asText(value) }));
  if (branches?.every((branch) => branch.const !== undefined)) {
    return branches.map((branch) => ({ value: branch.const, label: branch.title ?? asText(branch.const) }));
  }
  return schema.type === "boolean" ? [true, false].map((value) => ({ value, label: String(value) })) : undefined;
}
