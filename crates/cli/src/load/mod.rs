//! From the command line to models: the flags that every command with a `PATH` shares.

mod disk;
mod env_file;
mod environment;
mod flags;
pub mod paths;
mod read;

pub use disk::Disk;
pub use environment::Environment;
pub use flags::{CheckFlags, LoadFlags};
pub use read::{Reading, read};
