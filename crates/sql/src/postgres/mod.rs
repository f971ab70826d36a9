//! PostgreSQL.
//!
//! The server writes each row as JSON itself, and reads each argument from text. So every type works in both
//! directions, those of extensions too, with no code here for each.

mod connect;
mod mend;
mod parameter;
mod prepare;
mod stored;

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
pub use connect::Postgres;
use futures_util::TryStreamExt;
use futures_util::future::{BoxFuture, join3};
use naftiko_engine::CallError;
use parameter::Raw;
use prepare::{Key, Output, Prepared};
use tokio_postgres::Client;
use tokio_postgres::error::Severity;
use tokio_postgres::types::Type;
use tokio_postgres_rustls::MakeRustlsConnect;
use tokio_util::task::AbortOnDropHandle;

use crate::argument::Argument;
use crate::failure::{Failure, cause};
use crate::procedure::Procedure;
use crate::rows::Answer;
use crate::session::{Job, Session};

// Nothing is set for the whole session, since behind a pooler such as PgBouncer others would inherit it.
const BEGIN_READ: &str = "BEGIN READ ONLY; SET LOCAL intervalstyle = iso_8601";
const BEGIN_WRITE: &str = "BEGIN; SET LOCAL intervalstyle = iso_8601";

const MOST_PREPARED: usize = 256;

struct PostgresSession {
    client: Client,
    /// The task that owns the socket. It ends by itself once the client is gone and no statement is under way.
    socket: tokio::task::JoinHandle<()>,
    tls: MakeRustlsConnect,
    prepared: HashMap<Key, Arc<Prepared>>,
    has_transaction: bool,
}

#[async_trait]
impl Session for PostgresSession {
    async fn check(&mut self, procedure: &Arc<Procedure>) -> Result<(), Failure> {
        self.prepared(Key::new(procedure, None)).await.map(drop)
    }

    async fn run(&mut self, job: &Arc<Job>) -> Result<Answer, Failure> {
        let key = || Key::new(&job.procedure, Some(&job.arguments));
        let prepared = self.prepared(key()).await?;
        check_bytes(&prepared, job)?;
        let answer = self.transact(&prepared, job).await;
        // A table may have changed in a way that the prepared statement does not follow.
        if matches!(&answer, Err(Failure::Refused { state, .. }) if !state.starts_with("23")) {
            self.prepared.remove(&key());
        }
        answer
    }

    async fn end(&mut self, commit: bool) -> Result<(), Failure> {
        if std::mem::take(&mut self.has_transaction) {
            self.client.batch_execute(if commit { "COMMIT" } else { "ROLLBACK" }).await?;
        }
        Ok(())
    }

    fn abort(self: Box<Self>) -> BoxFuture<'static, ()> {
        let PostgresSession { client, socket, tls, .. } = *self;
        // The server does not notice a closed socket while a statement runs.
        let (token, socket) = (client.cancel_token(), AbortOnDropHandle::new(socket));
        Box::pin(async move {
            // A request to cancel is lost if it overtakes its statement, so it is sent until the connection is idle.
            let mut idle = pin!(client.check_connection());
            while token.cancel_query(tls.clone()).await.is_ok() {
                if tokio::time::timeout(Duration::from_millis(500), &mut idle).await.is_ok() {
                    break;
                }
            }
            drop(socket);
        })
    }
}

impl PostgresSession {
    async fn prepared(&mut self, key: Key) -> Result<Arc<Prepared>, Failure> {
        if let Some(known) = self.prepared.get(&key) {
            return Ok(known.clone());
        }
        let prepared = Box::pin(prepare::prepare(&self.client, &key)).await.map_err(Failure::before_statement)?;
        if self.prepared.len() >= MOST_PREPARED {
            self.prepared.clear();
        }
        Ok(self.prepared.entry(key).or_insert(Arc::new(prepared)).clone())
    }

    async fn transact(&mut self, prepared: &Prepared, job: &Job) -> Result<Answer, Failure> {
        let (client, writes) = (&self.client, job.procedure.writes);
        let begin = client.batch_execute(if writes { BEGIN_WRITE } else { BEGIN_READ });
        if !writes && matches!(prepared.output, Output::Json { .. }) {
            // The three leave in one packet, so a read takes one round trip.
            let (begun, answer, ended) =
                join3(begin, execute(client, prepared, job), client.batch_execute("ROLLBACK")).await;
            begun.map_err(|error| Failure::from(error).before_statement())?;
            let answer = answer?;
            return ended.map(|()| answer).map_err(|error| Failure::Lost(cause(&error)));
        }
        self.has_transaction = true;
        begin.await.map_err(|error| Failure::from(error).before_statement())?;
        Box::pin(execute(client, prepared, job)).await
    }
}

/// Bytes are read as base64. Sent back as text, its letters would be stored in their place.
fn check_bytes(prepared: &Prepared, job: &Job) -> Result<(), Failure> {
    for (of, at) in prepared.statement.params().iter().zip(&prepared.inputs) {
        let input = &job.procedure.inputs[*at];
        if *parameter::base_of(of) == Type::BYTEA
            && input.sql_type.is_none()
            && matches!(job.arguments[*at], Argument::Text(_))
        {
            let cure = "give it `sqlType: BLOB` if it is base64, or `sqlType: VARCHAR` to store the text itself";
            return Err(Failure::Own(CallError::internal(format!(
                "`{}` is text, where bytes are wanted; {cure}",
                input.name
            ))));
        }
    }
    Ok(())
}

async fn execute(client: &Client, prepared: &Prepared, job: &Job) -> Result<Answer, Failure> {
    let arguments = prepared.inputs.iter().map(|input| &job.arguments[*input]);
    let mut found = pin!(client.query_raw(&prepared.statement, arguments).await?);
    let mut rows = job.no_rows();
    while let Some(row) = found.try_next().await? {
        match &prepared.output {
            Output::Json { mended } => rows.add(|json| mended.write(row.try_get::<_, Raw<'_>>(0)?, json))?,
            Output::Plain if found.try_next().await?.is_none() => {
                return Box::pin(stored::answer(client, &row, job)).await;
            }
            Output::Plain => {
                return Err(Failure::bad_reply(
                    "the function gives several rows; remove `outParameters`, and read `rows`",
                ));
            }
        }
    }
    let changed = job.procedure.counts_changes().then(|| found.rows_affected().unwrap_or(0));
    Ok(Answer { changed, ..Answer::of(rows) })
}

impl From<tokio_postgres::Error> for Failure {
    fn from(error: tokio_postgres::Error) -> Failure {
        let Some(told) = error.as_db_error() else { return Failure::Lost(cause(&error)) };
        let (state, is_fatal) = (told.code().code(), told.parsed_severity().is_some_and(|it| it != Severity::Error));
        // The detail is left out, since it quotes stored rows.
        match is_fatal && state != "53300" {
            true => Failure::Lost(told.message().to_owned()),
            // A hint on a mistake in the statement has only names in it.
            false => match told.hint().filter(|_| state.starts_with("42")) {
                Some(hint) => Failure::refused(state, format!("{}. {}", told.message(), hint.trim_end_matches('.'))),
                None => Failure::refused(state, told.message()),
            },
        }
    }
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
