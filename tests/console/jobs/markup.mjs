import assert from "node:assert/strict";
import { HARBOUR, withConsole } from "../rig.mjs";
import { markup } from "../upstream.mjs";

const described = '<b id="planted">Fetches</b>';
const text = HARBOUR.replace("Fetches a chart", `${described} a chart`);
/** The browser says what it kept a framed result from doing. */
const expectedErrors = /^Blocked script execution in '\S+\/api\/frames\/|\/planted' violates .* "img-src data:"/;

export default (browser) =>
  withConsole(browser, { text, expectedErrors }, async ({ page, upstream, press, sees, call, check }) => {
    const planted = markup(upstream.url);
    await call("get-file", { name: "rows" });
    await sees(described);
    await page.getByRole("columnheader", { name: planted }).waitFor();
    await page.getByRole("cell", { name: planted }).waitFor();

    await call("get-file", { name: "error" });
    await sees(`400 Bad Request: ${planted}`);
    await press("Timeline");
    await page.locator("summary:visible", { hasText: "headers" }).click();
    await sees(`x-note: ${planted}`);
    await check("failed");

    for (const [name, drawn] of [
      ["chart", "circle"],
      ["page", "h1"],
    ]) {
      await call("get-file", { name });
      await page.frameLocator("iframe").locator(drawn).waitFor();
      assert.equal(await page.locator("iframe").getAttribute("sandbox"), "");
    }
    await check("frame");
    await press("Source");
    await sees(planted);

    assert.equal(await page.locator("#planted").count(), 0);
    assert.equal(await page.evaluate(() => window.planted), undefined);
    assert(!upstream.requests.some(({ line }) => line.includes("planted")));
  });
