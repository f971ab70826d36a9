//! E2B's wire protocol, from the client's side. It keeps no state: `fleet` does.

mod control;
mod endpoints;
mod files;
mod interpreter;
mod lines;
mod process;
mod reply;
mod sandbox;

pub use control::Account;
pub use endpoints::Endpoints;
pub use files::Content;
pub use interpreter::{Events, Target};
pub use lines::Line;
pub use process::Command;
pub use reply::read_at_most;
pub use sandbox::Sandbox;

/// The time for a request whose reply is not a stream.
const REQUEST_TIME: std::time::Duration = std::time::Duration::from_secs(50);

/// Unguessable lower-case hex.
pub fn random_name() -> Result<String, crate::Error> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| crate::Error::Host(format!("no random numbers: {error}")))?;
    Ok(hex::encode(bytes))
}
