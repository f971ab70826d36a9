import assert from "node:assert/strict";
import { until, withConsole } from "../rig.mjs";
import { KEY } from "../upstream.mjs";

/** More digits than a JavaScript number keeps. */
const LONG = "9007199254740993";

export default (browser) =>
  withConsole(browser, {}, async ({ page, upstream, press, field, sees, call, check }) => {
    await call("list-ships");
    await page.getByRole("cell", { name: "Arctic Tern" }).waitFor();
    await check("table");

    await call("book-berth", { ship: "seven", nights: "0" });
    await sees("must be of type integer");
    for (const [name, fault] of [
      ["ship", /of type integer/],
      ["quay", /is required/],
      ["nights", /less than/],
    ]) {
      assert.match(
        await page
          .locator(".field:not(fieldset)", { has: field(name) })
          .locator(".fault")
          .innerText(),
        fault,
      );
    }
    await check("faults");

    await field("ship").fill(LONG);
    await field("quay").selectOption("south");
    await field("nights").fill("2");
    await press("Add to cargo");
    await page.keyboard.type("salt");
    await press("Dry run");
    await sees("Nothing was sent.");
    await sees("authorization: ***");
    assert.equal(upstream.requests.length, 1);
    await check("dry-run");

    // What is typed as JSON comes back to the form, and what is not JSON is kept.
    await press("JSON");
    const json = field("Arguments as JSON");
    const written = await json.inputValue();
    await json.fill("{oops");
    await press("Form");
    await sees("This is not JSON");
    await check("json");
    await json.fill(written.replace('"quay"', '"pilot": false, "quay"'));
    await press("Form");
    await field("ship").press("Enter");
    await sees("Save as test case");
    assert.equal(
      upstream.requests.at(-1).body,
      `{"ship":${LONG},"quay":"south","pilot":false,"stay":{"nights":2},"cargo":["salt"]}`,
    );
    await sees(`"ship": ${LONG}`);

    await call("strike-off", { id: "2" });
    await sees("Strike off Skua?");
    await press("Accept");
    await sees("reason is required");
    await check("question");
    await field("reason").selectOption("sold");
    await press("Accept");
    await sees('"name": "Skua"');
    assert.deepEqual(
      upstream.requests.slice(-2).map(({ line }) => line),
      ["GET /ships/2", "DELETE /ships/2"],
    );
    await press("Run");
    await press("Decline");
    await sees("the question was declined");
    await press("Run");
    await sees("Strike off Skua?");
    await press("Cancel");
    await sees("the call was cancelled");
    assert.equal(upstream.requests.filter(({ line }) => line.startsWith("DELETE")).length, 1);

    await call("wait-for-tide");
    await until("the request has arrived", () => upstream.requests.at(-1).line === "GET /tide");
    await check("running");
    await press("Cancel");
    await sees("the call was cancelled");
    await until("the request is dropped", () => upstream.requests.at(-1).isClosed);

    await call("close-port", { claims: '{"role": "master"}' });
    await page.getByRole("cell", { name: "Fulmar" }).waitFor();
    await check("caller");

    await call("get-file", { name: "photo" });
    const picture = page.getByRole("img", { name: "A picture in the result" });
    await until("the picture is drawn", () => picture.evaluate((image) => image.naturalWidth === 1));

    await call("get-file", { name: "blocks" });
    await sees("At anchor");
    await picture.waitFor();

    await call("get-ship", { id: "key" });
    await sees('"echoed": "');
    await press("Timeline");
    await page.locator("summary:visible", { hasText: "GET /ships/key" }).click();
    await sees("Reply: 200 OK");
    assert(!(await page.content()).includes(KEY));
  });
