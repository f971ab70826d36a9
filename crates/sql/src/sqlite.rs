//! SQLite, which runs in this process, on the threads that may block.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use naftiko_engine::CallError;
use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, params_from_iter};

use crate::argument::{Argument, TIMESTAMP_FORM};
use crate::failure::Failure;
use crate::procedure::{Action, Procedure};
use crate::rows::{Answer, Labels, write_bytes, write_json, write_text};
use crate::session::{Driver, Job, Session};

/// As a path, it gives each connection an empty database of its own.
pub const IN_MEMORY: &str = ":memory:";

pub struct Sqlite {
    pub path: PathBuf,
}

struct SqliteSession {
    connection: Arc<Mutex<Connection>>,
    is_aborted: Arc<AtomicBool>,
    has_transaction: bool,
}

#[async_trait]
impl Driver for Sqlite {
    async fn connect(&self) -> Result<Box<dyn Session>, Failure> {
        let (path, is_aborted) = (self.path.clone(), Arc::<AtomicBool>::default());
        let flag = is_aborted.clone();
        let connection = Arc::new(Mutex::new(blocking(move || open(path, flag)).await?));
        Ok(Box::new(SqliteSession { connection, is_aborted, has_transaction: false }))
    }
}

fn open(path: PathBuf, is_aborted: Arc<AtomicBool>) -> Result<Connection, Failure> {
    if path != *IN_MEMORY && !path.is_file() {
        return Err(Failure::NoConnection("there is no such file, and none is made".to_owned()));
    }
    // SQLite would read a path that starts with `file:` as a URI.
    let path = if path == *IN_MEMORY { path } else { PathBuf::from(".").join(path) };
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(path, flags)?;
    connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    // Otherwise a misspelt `"column"` is taken for text.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    let flag = is_aborted.clone();
    connection.progress_handler(1000, Some(move || flag.load(Ordering::Relaxed)))?;
    // Another's lock is waited for until the call's own time is up.
    connection.busy_handler(Some(move |tries: i32| {
        std::thread::sleep(Duration::from_millis(tries.clamp(1, 20).unsigned_abs().into()));
        !is_aborted.load(Ordering::Relaxed)
    }))?;
    connection.execute_batch("PRAGMA foreign_keys = ON")?;
    Ok(connection)
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T, Failure> + Send + 'static) -> Result<T, Failure> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Failure::Own(CallError::internal(error.to_string())))?
}

impl SqliteSession {
    async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let connection = self.connection.clone();
        blocking(move || work(&connection.lock().unwrap_or_else(PoisonError::into_inner))).await
    }
}

#[async_trait]
impl Session for SqliteSession {
    async fn check(&mut self, procedure: &Arc<Procedure>) -> Result<(), Failure> {
        let text = text_of(procedure)?;
        self.with(move |connection| labels(&connection.prepare(&text)?).map(drop)).await
    }

    async fn run(&mut self, job: &Arc<Job>) -> Result<Answer, Failure> {
        self.has_transaction = job.procedure.writes;
        let job = job.clone();
        self.with(move |connection| run(connection, &job)).await
    }

    async fn end(&mut self, commit: bool) -> Result<(), Failure> {
        if !std::mem::take(&mut self.has_transaction) {
            return Ok(());
        }
        self.with(move |connection| {
            let committed = if commit { connection.execute_batch("COMMIT") } else { Ok(()) };
            // Some errors end the transaction, and a commit that fails does not.
            if !connection.is_autocommit() {
                connection.execute_batch("ROLLBACK")?;
            }
            Ok(committed?)
        })
        .await
    }

    fn abort(self: Box<Self>) -> BoxFuture<'static, ()> {
        self.is_aborted.store(true, Ordering::Relaxed);
        Box::pin(async move { drop(self.with(|_| Ok(())).await) })
    }
}

fn text_of(procedure: &Procedure) -> Result<String, Failure> {
    match &procedure.action {
        Action::Statement { statement, .. } => Ok(statement.text(|_| "?") + &procedure.returning('`')),
        Action::Stored { .. } => Err(Failure::refused("0A000", "SQLite has no stored procedures")),
    }
}

fn labels(statement: &rusqlite::Statement<'_>) -> Result<Labels, Failure> {
    Labels::new(statement.columns().map(|column| column.name().to_owned()))
}

fn run(connection: &Connection, job: &Job) -> Result<Answer, Failure> {
    let procedure = &*job.procedure;
    let bound = procedure.bound_inputs().map(|input| bound(&job.arguments[input], &procedure.inputs[input].name));
    let bound = bound.collect::<Result<Vec<Value>, _>>()?;
    // A lone read is a transaction already.
    connection.execute_batch(match procedure.writes {
        true => "PRAGMA query_only = OFF; BEGIN IMMEDIATE",
        false => "PRAGMA query_only = ON",
    })?;
    let mut statement = connection.prepare(&text_of(procedure)?)?;
    let (mut found, mut rows, mut columns) = (statement.query(params_from_iter(bound))?, job.no_rows(), None);
    while let Some(row) = found.next()? {
        // Only now are the columns certain, since the first step notices a table that another has altered.
        let (labels, readings) = match &columns {
            Some(known) => known,
            None => &*columns.insert((labels(row.as_ref())?, readings(row.as_ref(), procedure))),
        };
        rows.add(|json| {
            labels
                .write(json, |at, json| row.get_ref(at).map(|it| write(json, it, readings[at])).map_err(Failure::from))
        })?;
        if rows.is_cut() && !procedure.writes {
            break;
        }
    }
    drop(found);
    Ok(Answer { changed: procedure.counts_changes().then(|| connection.changes()), ..Answer::of(rows) })
}

fn bound(argument: &Argument, name: &str) -> Result<Value, Failure> {
    Ok(match argument {
        Argument::Null => Value::Null,
        Argument::Boolean(value) => Value::Integer((*value).into()),
        Argument::Integer(value) => Value::Integer(*value),
        Argument::Decimal(number) => Value::Real(Argument::exact_float(number).ok_or_else(|| {
            let cure = "send fewer, or have the file declare it with `sqlType: VARCHAR` or `DOUBLE`";
            Failure::refused("22003", format!("`{name}` has more digits than SQLite's numbers hold; {cure}"))
        })?),
        Argument::Float(value) => Value::Real(*value),
        Argument::Text(text) => Value::Text(text.clone()),
        Argument::Bytes(bytes) => Value::Blob(bytes.clone()),
        Argument::Instant(time) => Value::Text(time.naive_utc().format(TIMESTAMP_FORM).to_string()),
        Argument::Json(value) => Value::Text(value.to_string()),
    })
}

/// SQLite has neither booleans nor JSON, but a column can be declared as either.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Plain,
    Boolean,
    Json,
}

fn readings(statement: &rusqlite::Statement<'_>, procedure: &Procedure) -> Vec<Reading> {
    let reading = |column: rusqlite::Column<'_>| match &*column.decl_type().unwrap_or("").to_ascii_lowercase() {
        _ if procedure.reads_as_json(column.name()) => Reading::Json,
        "bool" | "boolean" => Reading::Boolean,
        "json" | "jsonb" => Reading::Json,
        _ => Reading::Plain,
    };
    statement.columns().map(reading).collect()
}

fn write(json: &mut String, value: ValueRef<'_>, reading: Reading) {
    match value {
        ValueRef::Null => json.push_str("null"),
        ValueRef::Integer(value @ (0 | 1)) if reading == Reading::Boolean => json.push_str(&(value == 1).to_string()),
        ValueRef::Integer(value) => json.push_str(&value.to_string()),
        ValueRef::Real(value) if value.is_finite() => json.push_str(&format!("{value:?}")),
        ValueRef::Real(value) => write_text(json, if value > 0.0 { "Infinity" } else { "-Infinity" }),
        ValueRef::Text(text) if reading == Reading::Json => write_json(json, &String::from_utf8_lossy(text)),
        ValueRef::Text(text) => write_text(json, &String::from_utf8_lossy(text)),
        ValueRef::Blob(bytes) => write_bytes(json, bytes),
    }
}

/// SQLite has no SQLSTATE, so the nearest one stands in.
impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Failure {
        let state = match error.sqlite_error_code() {
            Some(ErrorCode::ConstraintViolation) => "23000",
            Some(ErrorCode::TypeMismatch | ErrorCode::TooBig) => "22000",
            Some(ErrorCode::ReadOnly) => "25006",
            _ => "HY000",
        };
        match error {
            // Its own text would quote the statement.
            rusqlite::Error::SqlInputError { msg, .. } => Failure::refused("42000", msg),
            error => Failure::refused(state, error.to_string()),
        }
    }
}
