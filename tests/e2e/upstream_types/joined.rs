//! The manual's tool that joins a query, an MCP tool and an HTTP call, taken from its page.

use std::process::Command;

use serde_json::json;

use super::mcp::{ALLOW, everything_script};
use crate::support::{Folder, Reply, Run, Upstream, repository};

fn block(language: &str) -> String {
    let page = std::fs::read_to_string(repository("docs/joining-upstreams.md")).unwrap();
    page.split(&format!("```{language}\n")).nth(1).unwrap().split("```").next().unwrap().to_owned()
}

/// The server is the one that `make test` has installed, so that nothing is downloaded.
fn parcels() -> (Folder, Upstream) {
    let overlay = json!([{"match": "sky", "consumes": {"command": "node", "args": [everything_script()]}}]);
    let folder = Folder::with(&[("parcels.yaml", &block("yaml")), ("installed.yaml", &overlay.to_string())]);
    let mut sqlite = Command::new("sqlite3");
    sqlite.arg(folder.path("parcels.db")).arg(block("sql"));
    Run::of(sqlite).exits(0);
    let status = |path: &str| if path == "/tracking/ZX-100" { "in transit" } else { "delivered" };
    (folder, Upstream::start(move |request| Reply::json(json!({"status": status(request.path())}))))
}

#[test]
fn one_tool_calls_all_three() {
    let (folder, carrier) = parcels();
    let moved = format!("--base-uri=carrier={}", carrier.url);
    let call =
        |id| folder.run(&["call", "parcels.yaml", "parcel-outlook", id, "--overlay=installed.yaml", &moved, ALLOW]);
    assert_eq!(Some(call("id=1").exits(0).stdout.trim_end()), block("console").lines().last());
    call("id=3").exits(1).says("found nothing");
    assert_eq!(carrier.requests().len(), 1);
}

#[cfg(all(feature = "local-sandbox", target_os = "linux"))]
#[test]
fn code_calls_all_three() {
    use crate::support::{Mcp, assert_contains, text};

    let (folder, carrier) = parcels();
    let moved = format!("--base-uri=carrier={}", carrier.url);
    let flags = ["parcels.yaml", "--overlay=installed.yaml", &moved, ALLOW, "--tools=code", "--sandbox=local"];
    let run = folder.stdio(&flags).call("run-code", json!({"language": "python", "code": block("python")}));
    assert_contains(&text(&run), "[('in transit', 'Light rain / drizzle'), ('delivered', 'Cloudy')]");
}
