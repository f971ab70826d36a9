import assert from "node:assert/strict";
import { HARBOUR, withConsole } from "../rig.mjs";

const text = HARBOUR.replace("port.get-shp", "port.get-ship");

export default (browser) =>
  withConsole(browser, { text, flags: ["--watch"], expectedErrors: /^Failed to load resource: net::/ }, async (rig) => {
    const { page, write, server, field, sees, open, call, check } = rig;
    await open("problems");
    await sees("No problems");
    await check("no-problems");

    await open("tools/tool/survey-fleet");
    await field("tons").fill("100");
    write(text.replace("The least weight.}", "The least weight.}, {name: flag, type: string, required: false}"));
    await field("flag").waitFor();
    assert.equal(await field("tons").inputValue(), "100", "what was typed outlives the edit");

    write(text.replace("items: ships.items", "items: shisp.items").replace('"{{PORT_KEY}}"', "written-in-the-file"));
    await sees("The last edit was not loaded");
    await call("get-ship", { id: "1" });
    await sees("Arctic Tern");
    await page.getByRole("link", { name: "See why" }).click();
    await sees("did you mean ships?");
    await sees("a secret is written into the file");
    assert(!(await page.content()).includes("written-in-the-file"));
    await check("refused-edit");

    write(text);
    await sees("No problems");
    assert.equal(await page.getByText("The last edit").count(), 0);

    server.kill();
    await sees("The server does not answer.");
    await check("disconnected");
  });
