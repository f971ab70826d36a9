// Reads as much of a JSON Schema as a form needs.

import { asText, isObject, member } from "../json.js";

/**
 * Follows references, and drops a choice whose only other branch is null.
 * @param {Schema} schema
 * @param {Schema} root
 * @returns {Schema}
 */
export function simplify(schema, root, depth = 0) {
  const { $ref, anyOf, oneOf, allOf, ...own } = schema;
  const branches = (anyOf ?? oneOf ?? allOf)?.filter((branch) => branch.type !== "null");
  const inner = $ref ? resolve($ref, root) : branches?.length === 1 && !branches[0]?.const ? branches[0] : undefined;
  if (inner && depth < 8) return simplify({ ...inner, ...own }, root, depth + 1);
  const types = [schema.type ?? []].flat().filter((type) => type !== "null");
  return { ...schema, type: types.length === 1 ? types[0] : undefined };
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
 * @param {Schema} schema
 * @returns {{value: unknown, label: string}[] | undefined}
 */
export function choicesOf(schema) {
  const branches = schema.oneOf ?? schema.anyOf;
  if (schema.enum) return schema.enum.map((value, at) => ({ value, label: schema.enumNames?.[at] ?? asText(value) }));
  if (branches?.every((branch) => branch.const !== undefined)) {
    return branches.map((branch) => ({ value: branch.const, label: branch.title ?? asText(branch.const) }));
  }
  return schema.type === "boolean" ? [true, false].map((value) => ({ value, label: String(value) })) : undefined;
}
