//! The flags of `serve` for questions and tasks.

use std::path::PathBuf;
use std::time::Duration;

use naftiko_plan::{SEALING_KEY_HELP, TaskStore, is_sealing_key};
use naftiko_serve::Waits;
use naftiko_template::Secret;

use crate::error::{Error, Result};
use crate::values::{period, positive};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Questions and tasks")]
pub struct WaitFlags {
    /// How long a question waits for its answer
    #[arg(long, value_name = "TIME", value_parser = period, default_value = "10m")]
    question_timeout: Duration,
    /// Keep the tasks of files that have no `durability` here: `memory`, or a file
    #[arg(long, value_name = "STORE", conflicts_with = "stateless")]
    task_store: Option<PathBuf>,
    /// With a store, a run of code that takes longer than this goes on as a task
    #[arg(long, value_name = "TIME", value_parser = period, default_value = "10s")]
    task_after: Duration,
    /// The most unfinished tasks in one store
    #[arg(long, value_name = "N", value_parser = positive, default_value_t = Waits::default().most_tasks)]
    max_tasks: usize,
}

impl WaitFlags {
    /// `sealing_key` is the value of NAFTIKO_SEALING_KEY. It has no flag, since others can read a command line.
    pub fn settings(&self, sealing_key: Option<String>) -> Result<Waits> {
        let sealing_key = sealing_key.filter(|key| !key.is_empty());
        if sealing_key.as_deref().is_some_and(|key| !is_sealing_key(key)) {
            let message = format!("NAFTIKO_SEALING_KEY is not 16, 24 or 32 bytes in base64; {SEALING_KEY_HELP}");
            return Err(Error::Usage(message));
        }
        let store =
            |path: PathBuf| if path.as_os_str() == "memory" { TaskStore::Memory } else { TaskStore::File(path) };
        Ok(Waits {
            sealing_key: sealing_key.map(Secret::new),
            question_timeout: self.question_timeout,
            task_store: self.task_store.clone().map(store),
            task_after: self.task_after,
            most_tasks: self.max_tasks,
        })
    }
}
