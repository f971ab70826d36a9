//! E2B's wire protocol, from the client's side. It keeps no state of sandboxes: `fleet` does.

mod account;
mod control;
mod endpoints;
mod files;
mod interpreter;
mod learned;
mod lines;
mod process;
mod reply;
mod retry;
mod sandbox;
mod script;
mod snapshots;

pub use account::Account;
pub use control::Grant;
pub use endpoints::Endpoints;
pub use files::Content;
pub use interpreter::{Events, Target};
pub use lines::Line;
pub use process::{Command, STOP_TREE};
pub use reply::read_at_most;
pub use sandbox::Sandbox;
pub use script::Output;

/// The time for a request whose reply is not a stream.
const REQUEST_TIME: std::time::Duration = std::time::Duration::from_secs(50);

fn path_segment(text: &str) -> percent_encoding::PercentEncode<'_> {
    const ESCAPED: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'_');
    percent_encoding::utf8_percent_encode(text, ESCAPED)
}

/// Unguessable lower-case hex.
pub fn random_name() -> Result<String, crate::Error> {
    random_bytes::<16>().map(hex::encode)
}

pub fn random_bytes<const N: usize>() -> Result<[u8; N], crate::Error> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| crate::Error::Host(format!("no random numbers: {error}")))?;
    Ok(bytes)
}
