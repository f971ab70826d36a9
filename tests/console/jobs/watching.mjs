import assert from "node:assert/strict";
import { exec, execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { BINARY, callOverMcp, until, withConsole } from "../rig.mjs";
import { KEY } from "../upstream.mjs";

export default (browser) =>
  withConsole(browser, {}, async ({ page, upstream, folder, listener, press, field, sees, open, check }) => {
    const entry = (name) => page.locator(".entry:visible", { hasText: name }).first();
    const row = (name) => page.locator(".part:visible", { has: page.getByText(name, { exact: true }) }).first();
    const runCopied = async (label) => {
      await press(label);
      await sees("Copied");
      return (await promisify(exec)(await page.evaluate(() => navigator.clipboard.readText()))).stdout;
    };
    await open("calls");
    await sees("Waiting for calls");
    await check("calls-empty");

    const slow = callOverMcp(listener("MCP"), "wait-for-tide", {}).catch(() => {});
    await entry("wait-for-tide").getByTitle("Running").waitFor();
    const result = await callOverMcp(listener("MCP"), "survey-fleet", { tons: 100 });
    await fetch(`${listener("REST")}/ships/it's`);
    await entry("read-ship").getByTitle("Failed").waitFor();

    await entry("survey-fleet").click();
    await sees("there is no nmae; did you mean name?");
    assert.match(await page.locator(".marked:visible").first().innerText(), /targetName: names/);
    await check("timeline");
    for (const name of ["heavy[1]", "GET /ships/3", "total"]) await row(name).locator("> summary").click();
    await sees("did not hold: item.tons is 40, and tons is 100");
    await sees('"name": "Fulmar"');
    await sees("read 2 ships");
    assert.match(await row("heavy[1]").locator(".source").innerText(), /onlyIf: item.tons >= tons/);
    await row("GET /ships/3").scrollIntoViewIfNeeded();
    await check("timeline-open");

    assert.match(await runCopied("Copy request as curl"), /Fulmar/);
    await page.getByText("Copied").waitFor({ state: "detached" });
    assert.equal(await runCopied("Copy as curl"), result);
    await press("Save as test case");
    await sees("Saved in harbour.test.yaml");
    assert.match(
      execFileSync(BINARY, ["test", "harbour.yaml"], { cwd: folder, stdio: "pipe" }).toString(),
      /1 passed, 0 failed/,
    );

    assert.doesNotMatch(readFileSync(join(folder, "harbour.test.yaml"), "utf8"), new RegExp(`caller|${KEY}`));

    const before = upstream.requests.length;
    await page.getByRole("link", { name: "Run again" }).click();
    await sees('"tons": 12350');
    assert.equal(await field("tons").inputValue(), "100");
    assert.equal(upstream.requests.length, before + 3);

    await open("calls");
    await press("Failed");
    assert.equal(await page.locator(".entry:visible").count(), 1);
    await entry("read-ship").click();
    await sees("Reply: 404 Not Found");
    assert.match(await runCopied("Copy as curl"), /no such ship/);
    assert.equal(upstream.requests.at(-1).line, upstream.requests.find(({ line }) => line.includes("/it")).line);
    await press("All");

    // One that writes is not run again unasked.
    await callOverMcp(listener("MCP"), "book-berth", { ship: 1, quay: "north", stay: {} });
    await entry("book-berth").click();
    await page.getByRole("link", { name: "Run again" }).click();
    await sees("This writes");
    assert.equal(upstream.requests.filter(({ line }) => line === "POST /berths").length, 1);

    // A call that is open is followed to its end.
    await open("calls/1");
    await row("GET /tide").waitFor();
    upstream.stop();
    await slow;
    await until("its failure is shown", () => page.locator("article:visible .state.failed").first().isVisible());
  });
