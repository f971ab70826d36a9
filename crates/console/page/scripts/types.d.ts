// What the console's server sends. The Rust that writes it is in crates/console/src.

type State = "running" | "ok" | "failed" | "skipped" | "waiting" | "restored" | "cancelled";
type Kind = "tool" | "route" | "resource" | "skill";
type Arguments = Record<string, unknown>;

interface Schema {
  $ref?: string;
  type?: string | string[];
  title?: string;
  description?: string;
  format?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  enumNames?: string[];
  oneOf?: Schema[];
  anyOf?: Schema[];
  allOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}

interface SourceLines {
  file: string;
  first: number;
  marked: number;
  lines: string[];
}

interface Diagnostic {
  severity: "error" | "warning";
  code: string;
  message: string;
  help: string;
  source: SourceLines | null;
}

interface Diagnostics {
  errors: number;
  warnings: number;
  first: Diagnostic[];
}

interface Row {
  key: string;
  kind: Kind;
  name: string;
  summary: string;
  words?: string;
  writes?: boolean;
  runsCells?: boolean;
}

interface Catalogue {
  items: Row[];
  leftOut: { name: string; file: string; code: string; why: string }[];
  diagnostics: Diagnostics;
  refusal: { message: string | null; diagnostics: Diagnostics | null } | null;
}

interface Operation {
  file: string;
  isCallable: boolean;
  writes: boolean;
  asks: boolean;
  runsCode: boolean;
  callees: string[];
  /** What it reads of its caller. */
  needs: { claims: boolean; headers: string[] };
  schema: Schema;
  source: SourceLines | null;
}

interface Skill {
  instructions: string | null;
  location: string | null;
  tools: { name: string; description: string }[];
  files: { path: string; text: string }[];
}

interface Item {
  kind: Kind;
  name: string;
  description: string;
  operation?: Operation;
  skill?: Skill;
}

interface Place {
  file: string;
  line: number;
}

interface Excerpt {
  text: string;
  isWhole: boolean;
}

interface Message {
  status: string | null;
  headers: [string, string][];
  body: Excerpt | null;
}

interface Part {
  parent: number | null;
  kind: "call" | "function" | "step" | "request" | "upstream";
  name: string;
  label: string;
  place: Place | null;
  state: State;
  startMs: number;
  tookMs: number | null;
  arguments: Excerpt | null;
  target: string | null;
  passed: Excerpt | null;
  statement: Excerpt | null;
  request: Message | null;
  reply: Message | null;
  printed: Excerpt | null;
  notes: { text: string; isMiss: boolean; place: Place | null; count: number }[];
  result: Excerpt | null;
  error: string | null;
}

/** It has either `text` or `base64`. */
interface Content {
  mediaType: string;
  text?: string;
  base64?: string;
}

interface CallSummary {
  number: number;
  name: string;
  via: "mcp" | "rest" | "console" | "dry-run";
  caller: string | null;
  began: number;
  state: State;
  tookMs: number | null;
  misses: number;
}

interface Call extends CallSummary {
  requestId: string;
  parts: Part[];
  /** By `file:line`. */
  sources: Record<string, SourceLines | null>;
  result: { body: Content | null; media: Content[]; notice: string | null } | null;
  error?: { message: string; isAboutFields: boolean };
  command?: string | null;
  /** `arguments` is JSON. */
  again?: { key: string; arguments: string };
  makesCase?: boolean;
}

interface Order {
  key: string;
  arguments: Arguments;
  isDry: boolean;
  claims?: Arguments;
  headers?: Arguments;
}

interface Question {
  key: string;
  message: string;
  schema: Schema;
}

/** One line of a call's reply. It has one of these. */
interface Progress {
  began?: number;
  stdout?: string;
  stderr?: string;
  status?: string;
  questions?: Question[];
  ended?: Call;
}

/** The result of code that ran in a sandbox. */
interface Execution {
  sandboxID?: string;
  results: Record<string, unknown>[];
  logs: { stdout?: string[]; stderr?: string[] };
  error?: { name: string; value: string; traceback: string } | null;
  truncated?: boolean;
}

/** One of the places that the bar at the top leads to. */
interface View {
  element: HTMLElement;
  /** `rest` is what follows the view's name in the address. */
  open(rest: string): void;
}

/** One field of a form, or a group of them. */
interface Field {
  element: HTMLElement;
  /** Undefined if it is empty. It throws, and marks itself, if it holds what is not JSON. */
  read(): unknown;
  /** Shows a fault at the member that the keys lead to, or as near to that as there is a field. */
  blame(keys: string[], fault: string): void;
}

// Newer than TypeScript's own declarations.
interface JSON {
  rawJSON?(text: string): unknown;
  isRawJSON?(value: unknown): boolean;
}
