import assert from "node:assert/strict";
import { until, withConsole } from "../rig.mjs";

const DRAW = `import matplotlib.pyplot as plt, pandas as pd
display(pd.DataFrame({"ship": ["Tern", "Skua"], "tons": [tons, 40]}))
plt.figure(figsize=(5, 2)); plt.bar(["Tern", "Skua"], [tons, 40]); plt.show()`;

export default (browser) =>
  withConsole(
    browser,
    { flags: ["builtin:code-interpreter-execute", "--sandbox=local"] },
    async ({ page, press, sees, open, check }) => {
      const cells = page.locator(".cell");
      const runCell = async (code) => {
        await cells.last().getByLabel("Code").fill(code);
        await page.keyboard.press("Shift+Enter");
      };
      await open("code");
      await sees("The first cell starts a sandbox.");
      await check("code-empty");

      // The second is sent before the first has ended, and still gets its sandbox.
      await runCell("tons = 900");
      await runCell(DRAW);
      await page.getByRole("cell", { name: "900" }).waitFor();
      await until("the chart is drawn", () => page.locator(".picture").evaluate((image) => image.naturalWidth > 100));
      await check("code");

      // It never ends by itself, so what it printed can only have been streamed.
      await runCell("import time\nprint('<b>low', 'water</b>', flush=True)\ntime.sleep(600)");
      await sees("<b>low water</b>");
      await press("Cancel");
      await sees("Cancelled.");
      await runCell("tons + 1");
      await sees("901");

      await press("New sandbox");
      await runCell("tons");
      await sees("name 'tons' is not defined");
      await cells.last().scrollIntoViewIfNeeded();
      await check("code-error");
      await press("Remove");
      assert.equal(await cells.count(), 5);
    },
  );
