// A server on loopback that holds each request to one operation of a document, by express-openapi-validator.
const fs = require("node:fs");
const { $RefParser: RefParser } = require("@apidevtools/json-schema-ref-parser");
const express = require("express");
const { middleware } = require("express-openapi-validator");
const { convertObj } = require("swagger2openapi");

// Ajv would warn of each use of a vendor's own `format`.
console.warn = () => {};

const METHODS = ["get", "post", "put", "patch", "delete", "head", "options"];

// Documents refer to code samples that are not shipped with them.
const read = ({ url }) => (fs.existsSync(decodeURI(url)) ? fs.readFileSync(decodeURI(url)) : "{}");

// Rewrites what the validator misreads or cannot compile, such as 3.0's `exclusiveMinimum: true` in a 3.1 document.
function adapt(node, isModern, seen = new Set()) {
  if (!(node instanceof Object) || seen.has(node)) return;
  Object.values(node).forEach((inner) => adapt(inner, isModern, seen.add(node)));
  for (const [flag, bound] of [["exclusiveMinimum", "minimum"], ["exclusiveMaximum", "maximum"]]) {
    if (isModern && typeof node[flag] === "boolean") node[flag] = node[flag] ? node[bound] : undefined;
  }
  if (typeof node.nullable === "boolean" && !node.type) delete node.nullable;
  // It compiles patterns in Unicode mode, where a needless escape is an error.
  if (typeof node.pattern === "string") node.pattern = node.pattern.replace(/\\(.)/g, (all, c) => (/[_:@#%&=<>!,'" ]/.test(c) ? c : all));
  // The validator would put defaults into the request and then judge them, and it reads `ids[]` as `ids`.
  if (typeof node.type === "string" || node.oneOf || node.anyOf) delete node.default;
  if (node.in === "query") node.name = node.name.replace(/\[\]$/, "");
  // It would make up `{}` for an absent `deepObject` whose schema has `properties`.
  if (node.style === "deepObject" && node.schema?.properties) node.schema = { type: "object", allOf: [node.schema] };
}

async function load(file) {
  const parser = new RefParser();
  let document = await parser.bundle(file, { resolve: { http: false, file: { read } } });
  if (parser.$refs.paths().length > 1) {
    document = await RefParser.dereference(document, { dereference: { circular: "ignore" } });
  }
  adapt(document, String(document.openapi).startsWith("3.1"));
  // The validator reads only OpenAPI 3.
  return document.swagger ? (await convertObj(document, { patch: true, anchors: true })).openapi : document;
}

// Each path gets a prefix of its own, so that a request is held to its own operation and never to a similar one.
function prefixPaths(document) {
  const operations = [];
  const entries = Object.entries(document.paths).filter(([path]) => path.startsWith("/"));
  document.paths = Object.fromEntries(entries.map(([written, item], number) => {
    const [path, query] = written.split("#")[0].split("?");
    for (const method of Object.keys(item).filter((key) => METHODS.includes(key))) {
      item[method].responses = {};
      // That is OpenAPI's default, and not the validator's.
      if (item[method].requestBody?.content) item[method].requestBody.required ??= false;
      operations.push({ method: method.toUpperCase(), written, query, prefix: `/p${number}` });
    }
    return [`/p${number}${path}`, item];
  }));
  document.servers = [{ url: "/" }];
  return operations;
}

async function start(file) {
  const apiSpec = await load(file);
  const validator = { operations: prefixPaths(apiSpec) };
  const check = (coerceTypes) => express.Router().use(middleware({
    apiSpec: structuredClone(apiSpec), validateApiSpec: false, validateRequests: { coerceTypes },
  }));
  // A form holds only text, so there `3` is a number. In JSON it must be one already.
  const [strict, lenient] = [check(false), check("array")];
  const keep = (request, _, bytes) => (request.bytes = bytes);
  const limits = { verify: keep, limit: "64mb" };
  const app = express();
  app.use((request, _, next) => {
    const { prefix, query, method } = validator.expected;
    validator.last = request;
    if (request.method !== method) return next(new Error(`the method is ${request.method}`));
    if (query && !request.url.includes(`?${query}`)) return next(new Error(`the query lacks ${query}`));
    const url = request.url.replaceAll("%5B%5D=", "=");
    request.url = request.originalUrl = prefix + (query ? url.replace(`?${query}`, "?") : url);
    request.sentUrl = request.url;
    next();
  });
  app.use(express.json({ ...limits, strict: false, type: ["json", "+json"] }));
  app.use(express.urlencoded({ ...limits, extended: true, parameterLimit: 1e5, depth: 32 }));
  app.use(express.text({ ...limits, type: (request) => !request.is("multipart") }));
  app.use((request, ...rest) => (request.is(["urlencoded", "multipart"]) ? lenient : strict)(request, ...rest));
  app.use((request, reply, next) => (request.openapi?.schema ? reply.status(204).end() : next(new Error("no such path"))));
  app.use((error, _request, reply, _next) => reply.status(400).type("text").send(`validator: ${error.message}`));
  await new Promise((listening) => (validator.server = app.listen(0, "127.0.0.1", listening)));
  validator.url = `http://127.0.0.1:${validator.server.address().port}`;
  return validator;
}

module.exports = { start };
