import assert from "node:assert/strict";
import { HARBOUR, withConsole } from "../rig.mjs";

const many = Array.from(
  { length: 5000 },
  (_, at) => `        - {name: buoy-${at}, description: Light ${at}., call: port.get-ship}\n`,
);
const text = HARBOUR.replace("        - name: tow-ship\n", (broken) => many.join("") + broken);

export default (browser) =>
  withConsole(browser, { text }, async ({ page, press, sees, open, check }) => {
    const entries = page.locator(".entry:visible");
    await sees("5,010 served");
    assert.equal(await entries.count(), 100, "only the start of the list is drawn");
    await press("Show more (4,910 left)");
    assert.equal(await entries.count(), 200);

    // By keyboard alone. The name that is typed comes before those that only hold it.
    await page.keyboard.press("/");
    await page.keyboard.type("buoy 499");
    await sees("15 matches");
    await check("start");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "buoy-1499" }).waitFor();

    const search = page.getByRole("searchbox");
    await search.fill("no such thing");
    await sees("Nothing matches");
    await search.fill("tow");
    await entries.getByText("left out").waitFor();
    await search.fill("");
    await press("Routes");
    assert.deepEqual(await entries.locator(".name").allTextContents(), ["GET /ships/{id}"]);
    await entries.click();
    await page.getByRole("heading", { name: "GET /ships/{id}" }).waitFor();
    await press("Skills");
    await entries.click();
    await sees("List the ships, and book a berth for each.");
    await check("skill");

    await page.getByRole("link", { name: "1 left out" }).click();
    await page.getByRole("listitem").filter({ hasText: "tow-ship" }).first().waitFor();
    await sees("did you mean get-ship?");
    await check("problems");

    await open("tools/tool/tow-ship");
    await sees("It is not served now.");
    await open("code");
    await sees("No tool here runs code");
    await check("code-unserved");

    await press("Switch between light and dark");
    await page.reload();
    await sees("No tool here runs code");
    assert.equal(await page.evaluate(() => getComputedStyle(document.body).colorScheme), "dark");
  });
