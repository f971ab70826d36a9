//! What each kind of database must be able to do.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::BoxFuture;

use crate::argument::Argument;
use crate::failure::Failure;
use crate::procedure::Procedure;
use crate::rows::{Answer, Rows};

/// One call of a procedure.
pub struct Job {
    pub procedure: Arc<Procedure>,
    /// One for each of its inputs.
    pub arguments: Vec<Argument>,
    pub max_bytes: usize,
}

impl Job {
    pub fn no_rows(&self) -> Rows {
        Rows::new(self.procedure.max_rows, self.max_bytes)
    }
}

#[async_trait]
pub trait Driver: Send + Sync {
    async fn connect(&self) -> Result<Box<dyn Session>, Failure>;
}

/// One connection. If one of its futures is dropped, it is only ever aborted.
#[async_trait]
pub trait Session: Send {
    /// Has the database look a procedure over, and runs nothing.
    async fn check(&mut self, procedure: &Arc<Procedure>) -> Result<(), Failure>;

    /// Begins a transaction, which is read-only unless the procedure writes, and runs the procedure in it.
    async fn run(&mut self, job: &Arc<Job>) -> Result<Answer, Failure>;

    /// Ends the transaction of `run`, if that is still open.
    async fn end(&mut self, commit: bool) -> Result<(), Failure>;

    /// Whether `run` left rows unread, so that the server is still at work.
    fn is_busy(&self) -> bool {
        false
    }

    /// Says goodbye, where a server would otherwise log a broken connection.
    async fn close(self: Box<Self>) {}

    /// Stops whatever runs on the server, and hangs up.
    fn abort(self: Box<Self>) -> BoxFuture<'static, ()>;
}
