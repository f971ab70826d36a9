//! Drives the real binary from outside, on loopback only.
//!
//! ```ignore
//! let upstream = Upstream::json(json!({"id": 7}));
//! let folder = Folder::with(&[("pets.yaml", &PETS.replace("UPSTREAM", &upstream.url))]);
//! folder.run(&["call", "pets.yaml", "get-pet", "id=7"]).json();
//! let server = folder.serve(&["pets.yaml"], &[9090, 8080]);
//! server.mcp(9090).call("get-pet", json!({"id": 7}));
//! client().get(server.url(8080, "/pets/7")).send();
//! ```

mod mcp;
mod process;
mod upstream;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use mcp::{HttpMcp, Mcp, StdioMcp, text};
pub use process::{Folder, Run, Server, command, run};
pub use upstream::{Reply, Request, Upstream};

/// How long anything may take before a test gives up. It is generous, for machines under load.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// An HTTP client that uses no proxy and follows no redirect.
pub fn client() -> reqwest::blocking::Client {
    let builder = reqwest::blocking::Client::builder().no_proxy().timeout(PATIENCE).tls_certs_only([]);
    builder.redirect(reqwest::redirect::Policy::none()).build().unwrap()
}

/// Ports that are free now, and differ from each other.
pub fn free_ports(count: usize) -> Vec<u16> {
    let held: Vec<_> = (0..count).map(|_| std::net::TcpListener::bind("127.0.0.1:0").unwrap()).collect();
    held.iter().map(|listener| listener.local_addr().unwrap().port()).collect()
}

/// Polls until `condition` holds.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}
