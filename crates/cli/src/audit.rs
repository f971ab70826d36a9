//! The flags of the audit log, for each command that makes calls.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use naftiko_engine::{AuditLog, AuditOptions};

use crate::error::{Error, Result};
use crate::logs;

static OPENED: OnceLock<Arc<AuditLog>> = OnceLock::new();

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Audit")]
pub struct AuditFlags {
    /// Append a JSON line for each call and each refusal. While that fails, no write is sent
    #[arg(long, value_name = "FILE")]
    audit_log: Option<PathBuf>,
    /// Put each call's arguments in the audit log, without secrets
    #[arg(long, requires = "audit_log")]
    audit_arguments: bool,
    /// Also put a line on disk before each write is sent, so that not even a crash hides one
    #[arg(long, requires = "audit_log")]
    audit_ahead: bool,
}

impl AuditFlags {
    /// For a command whose stdout carries a result or MCP.
    pub fn keep_off_stdout(&self) -> Result<()> {
        if self.audit_log.as_ref().is_some_and(|path| path.as_os_str() == "/dev/stdout") {
            return Err(Error::Usage("the audit log cannot go to `/dev/stdout` here: name a file".to_owned()));
        }
        Ok(())
    }

    pub fn open(&self) -> Result<Option<Arc<AuditLog>>> {
        let Some(path) = &self.audit_log else { return Ok(None) };
        if path.as_os_str() == "-" {
            return Err(Error::Usage("the audit log needs a path: write `/dev/stdout` in place of `-`".to_owned()));
        }
        let options = AuditOptions { has_arguments: self.audit_arguments, writes_ahead: self.audit_ahead };
        let log = AuditLog::open(path, options).map_err(|error| {
            format!("cannot open the audit log {}: {error}; name a file in a folder that you may write", path.display())
        })?;
        Ok(Some(OPENED.get_or_init(|| log).clone()))
    }
}

/// It follows the end of the runtime, which cuts short the calls that are left and so makes their lines.
pub fn finish() -> Result<()> {
    if OPENED.get().is_some_and(|log| !log.finish()) {
        logs::error("the last lines of the audit log could not be written, and are lost");
        return Err(Error::Reported);
    }
    Ok(())
}
