//! The address at which a browser finds a server in a sandbox.

use std::time::Duration;

use naftiko_e2b_wire::{ENVD_PORT, INTERPRETER_PORT};
use naftiko_engine::Outcome;
use serde_json::json;

use super::Job;
use crate::{Error, client::Command, fleet::Lease};

/// Reads the kernel's table, so that the server sees no connection. `0A` is the state of a socket that listens.
const LISTENS: &str = r#"listens() { grep -qsE ":$1 [0-9A-F:]+ 0A " /proc/net/tcp /proc/net/tcp6 || echo no; }"#;
const PATIENCE: Duration = Duration::from_secs(5);

pub async fn url(job: &Job<'_>) -> Result<Outcome, Error> {
    let port = job.given.whole("port")?.and_then(|port| u16::try_from(port).ok()).filter(|port| *port > 0);
    let port = port.ok_or_else(|| Error::argument("port", "must be a number from 1 to 65535"))?;
    if [ENVD_PORT, INTERPRETER_PORT].contains(&port) {
        return Err(Error::argument("port", "is one of the sandbox's own. Give the port of a server that you started"));
    }
    job.in_existing_sandbox(async |sandbox| {
        let mut result = json!({"url": browser_url(sandbox, port, "--sandbox-public")?});
        let check = sandbox.output(&Command::script(LISTENS, &["listens", &format!("{port:04X}")]), PATIENCE).await;
        if check.is_ok_and(|output| !output.stdout.is_empty()) {
            let cure = "Start a server there, as a command with `background: true`. The URL stays the same";
            result["warning"] = format!("Nothing listens on port {port} yet. {cure}.").into();
        }
        if !sandbox.is_on_this_machine() {
            result["note"] =
                "Anybody who has this URL can reach every port of the sandbox, and so run code in it.".into();
        }
        Ok(Outcome::json(result))
    })
    .await
}

/// `flag` is what would have made the sandbox public.
pub fn browser_url(sandbox: &Lease, port: u16, flag: &str) -> Result<String, Error> {
    let message = format!(
        "sandbox `{}` is closed to the public, so no browser can reach it. The operator must start the server with \
         `{flag}`, which holds for the sandboxes that are made after that",
        sandbox.id
    );
    sandbox.browser_url(port).ok_or(Error::Refused { status: 403, message })
}
