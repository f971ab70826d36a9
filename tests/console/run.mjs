// Drives the console through each of its jobs. `node tests/console/run.mjs [JOB…]` runs some or all.

import { test } from "node:test";
import { launch } from "./rig.mjs";

const JOBS = ["browsing", "calling", "markup", "watching", "editing", "cells"];
const browser = await launch();
for (const job of process.argv.length > 2 ? process.argv.slice(2) : JOBS) {
  const { default: drive } = await import(`./jobs/${job}.mjs`);
  await test(job, () => drive(browser));
}
await browser.close();
