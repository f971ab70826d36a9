// Starts `naftiko-rs lsp` for YAML and JSON files. The server decides which of them are capabilities.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;
/** Restarts wait for each other, so that two servers never run at once. */
let restarting = Promise.resolve();

/** @param {vscode.ExtensionContext} context */
function activate(context) {
  const outputChannel = vscode.window.createOutputChannel("Naftiko", { log: true });
  const restart = () => (restarting = restarting.then(stop).then(() => start(outputChannel)));
  context.subscriptions.push(
    outputChannel,
    vscode.commands.registerCommand("naftiko.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("naftiko") && restart()),
  );
  return restart();
}

/** @param {vscode.LogOutputChannel} outputChannel */
async function start(outputChannel) {
  const settings = vscode.workspace.getConfiguration("naftiko");
  const command = settings.get("path", "") || "naftiko-rs";
  const args = ["lsp", ...settings.get("arguments", /** @type {string[]} */ ([]))];
  // Not `git:`, or the old side of a diff would be checked too.
  const documentSelector = ["file", "untitled"].flatMap((scheme) => [
    { scheme, language: "yaml" },
    { scheme, language: "json" },
  ]);
  client = new LanguageClient("naftiko", "Naftiko", { command, args }, { documentSelector, outputChannel });
  try {
    await client.start();
  } catch {
    vscode.window.showErrorMessage(
      `Cannot run "${command} ${args.join(" ")}". Install naftiko-rs, or name it in the setting naftiko.path.`,
    );
  }
}

async function stop() {
  // One that never started has nothing to stop, and says so by throwing.
  await client?.stop().catch(() => {});
  client = undefined;
}

module.exports = { activate, deactivate: stop };
