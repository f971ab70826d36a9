// Opens a page in Chromium, and prints its heading as it is at first and after it has changed.
// Usage: preview_browser.mjs TOOLS_FOLDER CHROMIUM URL OTHER_LISTENER_URL

import { createRequire } from "node:module";

const [tools, executablePath, url, otherListener] = process.argv.slice(2);
const { chromium } = createRequire(`${tools}/`)("playwright-core");
const browser = await chromium.launch({ executablePath });

const page = await browser.newPage();
let loads = 0;
page.on("load", () => loads++);
await page.goto(url);

// A request that needs no permission from the server, and would run code if it were let in.
const [reply] = await Promise.all([
  page.waitForResponse(otherListener),
  page.evaluate((to) => fetch(to, { method: "POST", mode: "no-cors", body: '{"code": "1"}' }).catch(() => {}), otherListener),
]);
console.log(JSON.stringify({ otherListener: reply.status() }));

for (let shown = "", seen = 0; seen < 2; seen++) {
  const changed = (last) => document.querySelector("h1").textContent !== last;
  await page.waitForFunction(changed, shown, { timeout: 120_000 });
  shown = await page.textContent("h1");
  console.log(JSON.stringify({ heading: shown, loads }));
}
await browser.close();
