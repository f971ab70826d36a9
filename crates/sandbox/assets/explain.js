// Throws what Deno's kernel keeps to itself when it will not run a cell. Deno's formatter has the same parser.
async (code) => {
  const options = { args: ["fmt", "--no-config", "--ext=ts", "-"], stdin: "piped", stdout: "null", stderr: "piped" };
  const formatter = new Deno.Command(Deno.execPath(), options).spawn();
  await new Blob([code]).stream().pipeTo(formatter.stdin);
  const { success, stderr } = await formatter.output();
  const report = new TextDecoder().decode(stderr).replace(/^error: (SyntaxError: )?/, "").trim();
  const error = success
    ? new Error("Deno could not load the code. Check what it imports: node: modules, files, and packages from `npm install` can be.")
    : new SyntaxError(report.split("\n")[0]);
  error.stack = `${error.name}: ${success ? error.message : report}`;
  throw error;
}
