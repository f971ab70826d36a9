// Makes docs/console.png again: `node tests/console/screenshot.mjs`, after `make test`.

import { join } from "node:path";
import { callOverMcp, HARBOUR, launch, ROOT, withConsole } from "./rig.mjs";

const browser = await launch();
await withConsole(browser, { text: HARBOUR.replace("get-shp", "get-ship") }, async ({ page, listener, open, sees }) => {
  await callOverMcp(listener("MCP"), "list-ships", {});
  await fetch(`${listener("REST")}/ships/9`);
  await callOverMcp(listener("MCP"), "book-berth", { ship: 1, quay: "north", stay: { nights: 2 } });
  await callOverMcp(listener("MCP"), "survey-fleet", { tons: 100 });
  await page.setViewportSize({ width: 1100, height: 744 });
  await open("calls/4");
  await sees("did you mean");
  await page.screenshot({ path: join(ROOT, "docs/console.png") });
});
await browser.close();
