// Drives `sandbox serve` with E2B's official npm SDK, found under the folder in the first argument.
import assert from "node:assert/strict";
import { createRequire } from "node:module";

const { Sandbox } = createRequire(`${process.argv[2]}/`)("@e2b/code-interpreter");

const sandbox = await Sandbox.create({ envs: { GREETING: "it's 世界" }, metadata: { from: "npm" } });

for (const [language, define, use] of [
  ["python", "import os; n = 2", "print(n, os.environ['GREETING'])"],
  ["javascript", "let n = 2", "console.log(n, process.env.GREETING)"],
  ["typescript", "const n: number = 2", "console.log(n, process.env.GREETING)"],
  ["bash", "n=2", "echo $n $GREETING"],
]) {
  await sandbox.runCode(define, { language });
  assert.equal((await sandbox.runCode(use, { language })).logs.stdout.join(""), "2 it's 世界\n", language);
}

// The code ends only if its first line has reached us while it runs.
const waiting = "import time\nprint('go', flush=True)\nwhile not os.path.exists('heard'): time.sleep(0.01)\n'done'";
assert.equal((await sandbox.runCode(waiting, { onStdout: () => sandbox.files.write("heard", "") })).text, "done");

const plot = await sandbox.runCode("import matplotlib.pyplot as plt; plt.plot([1, 2], [3, 4]); plt.show()");
assert.deepEqual(plot.results[0].chart.elements[0].points, [[1, 3], [2, 4]]);

const context = await sandbox.createCodeContext({ language: "javascript", cwd: "/tmp" });
assert.equal((await sandbox.runCode("`${typeof n} ${process.cwd()}`", { context })).text, "undefined /tmp");
await sandbox.restartCodeContext(context);
assert.equal((await sandbox.listCodeContexts()).at(-1).id, context.id);
await sandbox.removeCodeContext(context);

await sandbox.files.makeDir("folder");
const changed = await new Promise((resolve, reject) => {
  const write = () => sandbox.files.write("folder/bytes", new Uint8Array([0, 255]).buffer);
  const watching = sandbox.files.watchDir("folder", (event) => resolve({ event, watching, written }));
  const written = watching.then(write).catch(reject);
});
await changed.written;
await (await changed.watching).stop();
assert.equal(changed.event.name, "bytes");
assert.deepEqual([...(await sandbox.files.read("folder/bytes", { format: "bytes" }))], [0, 255]);
assert.deepEqual((await sandbox.files.list("folder")).map((entry) => [entry.name, entry.size]), [["bytes", 2]]);

assert.equal((await sandbox.commands.run("wc -c < folder/bytes")).stdout, "2\n");
await assert.rejects(sandbox.commands.run("exit 3"), { exitCode: 3 });

await assert.rejects(sandbox.runCode("while True: pass", { timeoutMs: 1000 }), { name: "TimeoutError" });
assert.equal((await (await Sandbox.connect(sandbox.sandboxId)).runCode("n")).text, "2");

const listed = await Sandbox.list({ query: { metadata: { from: "npm" } } }).nextItems();
assert.deepEqual(listed.map((each) => each.sandboxId), [sandbox.sandboxId]);
await sandbox.kill();
assert.equal(await sandbox.isRunning(), false);
