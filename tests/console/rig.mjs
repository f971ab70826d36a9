// Serves a folder with the real binary, and opens its console in Chromium.
//
// NAFTIKO_RS names the binary. With SCREENSHOTS=FOLDER, each screen that is checked is saved there in both themes and in
// a narrow window. With PAGE_FROM_DISK=1, the page comes from crates/console/page, so that an edit needs no build.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { KEY, startUpstream } from "./upstream.mjs";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const HARBOUR = readFileSync(join(ROOT, "tests/console/harbour.yaml"), "utf8");
export const BINARY = resolve(process.env.NAFTIKO_RS ?? join(ROOT, "target/debug/naftiko-rs"));
/** Generous, for machines under load. */
const PATIENCE_MS = 60_000;
const WIDE = { width: 1280, height: 860 };
const NARROW = { width: 380, height: 800 };
const tool = createRequire(join(ROOT, "target/test-tools/"));

export function launch() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return tool("playwright-core").chromium.launch({ executablePath });
}

export async function until(what, condition) {
  for (const deadline = Date.now() + PATIENCE_MS; !(await condition()); ) {
    assert(Date.now() < deadline, `gave up waiting until ${what}`);
    await new Promise((done) => setTimeout(done, 20));
  }
}

/** Gives `work` a page with the console open, and fails if the browser logged an error meanwhile. */
export async function withConsole(browser, { text = HARBOUR, flags = [], expectedErrors = /^$/ }, work) {
  const [upstream, folder] = [await startUpstream(), mkdtempSync(join(tmpdir(), "console-"))];
  const write = (yaml) =>
    writeFileSync(join(folder, "harbour.yaml"), yaml.replace("http://localhost:7000", upstream.url));
  write(text);
  const ports = [9090, 8080, 8081].filter((port) => text.includes(`port: ${port}`)).map((port) => `--port=${port}=0`);
  const inherited = Object.entries(process.env).filter(([name]) => !/^(E2B|NAFTIKO|OTEL)_/.test(name));
  const options = { cwd: folder, env: { ...Object.fromEntries(inherited), PORT_KEY: KEY } };
  const server = spawn(BINARY, ["serve", "harbour.yaml", "--console=0", ...ports, ...flags], options);
  const [exited, errors] = [once(server, "exit"), []];
  let log = "";
  server.stderr.on("data", (piece) => (log += piece));
  const context = await browser.newContext({ viewport: WIDE, permissions: ["clipboard-read", "clipboard-write"] });
  try {
    await until("the console is open", () => /console is at \S+\n/.test(log) || server.exitCode !== null);
    const address = log.match(/console is at (\S+)/)?.[1] ?? assert.fail(log);
    const page = await context.newPage();
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    page.on("pageerror", (error) => errors.push(error.stack));
    if (process.env.PAGE_FROM_DISK) {
      const fromDisk = (route) =>
        route.fulfill({ path: join(ROOT, "crates/console/page", route.request().url().slice(address.length)) });
      await page.route(/\.(js|css)$/, fromDisk);
    }
    await page.goto(address);
    const listener = (kind) => log.match(new RegExp(`^  ${kind} +(\\S+)`, "m"))[1];
    await work({ ...helpers(page, address), page, upstream, folder, write, server, listener });
    assert.deepEqual(
      errors.filter((error) => !expectedErrors.test(error)),
      [],
    );
  } catch (error) {
    console.error(errors, log);
    throw error;
  } finally {
    await context.close();
    upstream.stop();
    server.kill();
    await exited;
    rmSync(folder, { recursive: true });
  }
}

function helpers(page, address) {
  const shown = (locator) => locator.filter({ visible: true });
  const press = (name) =>
    shown(page.getByRole("button", { name, exact: true }))
      .first()
      .click();
  const field = (name) => shown(page.getByLabel(new RegExp(`^${name}\\b`)));
  const sees = (text) => shown(page.getByText(text)).first().waitFor();
  const open = (path) => page.goto(`${address}#/${path}`);
  return {
    press,
    field,
    sees,
    open,
    async call(name, fields = {}, how = "Run") {
      await open(`tools/tool/${name}`);
      await page.getByRole("heading", { name, exact: true }).waitFor();
      for (const [label, value] of Object.entries(fields)) await field(label).fill(value);
      await press(how);
    },
    /** The screen must have no serious finding in either theme, and fit a narrow window. */
    async check(name) {
      await page.evaluate(`window.axe || (() => {${tool("axe-core").source}})(), 0`);
      for (const [colorScheme, rules] of [
        ["dark", { runOnly: ["color-contrast"] }],
        ["light", {}],
      ]) {
        await page.emulateMedia({ colorScheme });
        const { violations } = await page.evaluate(
          (only) => axe.run({ iframes: false, preload: false, ...only }),
          rules,
        );
        const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
        assert.deepEqual(
          serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${name}, ${colorScheme}: ${id}: ${html}`)),
          [],
        );
        await save(page, `${name}-${colorScheme}`);
      }
      await page.setViewportSize(NARROW);
      const overflows = () =>
        [...document.querySelectorAll("html, .pane, .side-body")].some((it) => it.scrollWidth > it.clientWidth);
      await save(page, `${name}-narrow`);
      assert(!(await page.evaluate(overflows)), `${name} scrolls sideways in a narrow window`);
      await page.setViewportSize(WIDE);
    },
  };
}

async function save(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
}

/** A call from a real client's side of the MCP listener. */
export async function callOverMcp(url, name, given) {
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: given } });
  return (await fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body })).text();
}
