//! Tasks and their finished steps, in SQLite: in a file, or in memory.

use super::{State, Task};
use crate::seal::now_ms;
use naftiko_plan::TaskStore;
use rusqlite::{Connection, ErrorCode, OptionalExtension, params};
use std::collections::{BTreeMap, HashMap};
use std::error::Error;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tokio_util::sync::CancellationToken;

/// SQLite's `application_id`: "nfrs" in ASCII.
const APPLICATION: i64 = 0x6e66_7273;
/// SQLite's `user_version`. It covers the tables, and the JSON of tasks and steps in them.
const FORMAT: i64 = 1;
const TABLES: &str = "
    CREATE TABLE tasks (id TEXT PRIMARY KEY, phase TEXT NOT NULL, expires INTEGER NOT NULL, task TEXT NOT NULL);
    CREATE INDEX tasks_by_phase ON tasks (phase, expires);
    CREATE TABLE steps (
        task TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE, path TEXT NOT NULL, record TEXT NOT NULL,
        PRIMARY KEY (task, path)
    );";

pub(crate) type Stored<T> = Result<T, Box<dyn Error + Send + Sync>>;

pub(crate) struct Store {
    database: Mutex<Database>,
    pub survives_restart: bool,
    /// The tasks that were at work when the last process ended.
    interrupted: Mutex<Vec<Task>>,
    running: Mutex<HashMap<String, Running>>,
}

pub(crate) struct Running {
    pub cancel: CancellationToken,
    /// Its latest progress.
    pub note: Option<String>,
    /// As its task has them.
    pub adapter: String,
    pub owner: Option<String>,
}

pub(crate) struct Database(Connection);

impl Store {
    pub fn open(place: &TaskStore) -> Result<Store, String> {
        let (opened, name) = match place {
            TaskStore::Memory => (Connection::open_in_memory().map_err(Into::into), "memory".to_owned()),
            TaskStore::File(path) => (open_file(path), path.display().to_string()),
        };
        let prepared = opened.and_then(Database::prepare).and_then(|database| Ok((database.working()?, database)));
        let (interrupted, database) = prepared.map_err(|error| {
            let cause = match error.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error_code) {
                Some(ErrorCode::DatabaseBusy) => "another server uses it; give each a file of its own".to_owned(),
                Some(ErrorCode::NotADatabase) => FOREIGN.to_owned(),
                _ => error.to_string(),
            };
            format!("cannot keep tasks in {name}: {cause}")
        })?;
        Ok(Store {
            database: Mutex::new(database),
            survives_restart: *place != TaskStore::Memory,
            interrupted: Mutex::new(interrupted),
            running: Mutex::default(),
        })
    }

    /// Runs `work` alone and as one transaction. It finishes even if this future is dropped.
    pub async fn with<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Database) -> Stored<T> + Send + 'static,
    ) -> Result<T, String> {
        let store = self.clone();
        let in_transaction = move || -> Stored<T> {
            let database = lock(&store.database);
            let transaction = database.0.unchecked_transaction()?;
            let result = work(&database)?;
            transaction.commit()?;
            Ok(result)
        };
        let done = tokio::task::spawn_blocking(in_transaction).await.map_err(|error| error.to_string())?;
        done.map_err(|error| format!("the store of tasks failed: {error}"))
    }

    pub fn take_interrupted(&self) -> Vec<Task> {
        std::mem::take(&mut *lock(&self.interrupted))
    }

    pub fn note_running(&self, task: &Task, cancel: CancellationToken) {
        let running = Running { cancel, note: None, adapter: task.adapter.clone(), owner: task.owner.clone() };
        self.running().insert(task.id.clone(), running);
    }

    pub fn running(&self) -> MutexGuard<'_, HashMap<String, Running>> {
        lock(&self.running)
    }
}

const FOREIGN: &str = "that file holds something else; name another";

fn open_file(path: &Path) -> Stored<Connection> {
    let path = std::path::absolute(path)?;
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    if !path.exists() {
        // It holds callers' arguments and results.
        let mut options = std::fs::File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.append(true).create(true).open(&path)?;
    }
    Ok(Connection::open(path)?)
}

impl Database {
    fn prepare(connection: Connection) -> Stored<Database> {
        connection.busy_timeout(Duration::from_secs(1))?;
        // The lock lasts as long as the process, so that two cannot both go on with one task.
        connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA foreign_keys = ON; BEGIN EXCLUSIVE")?;
        let number = |query: &str| connection.query_row(query, [], |row| row.get::<_, i64>(0));
        let tables = number("SELECT count(*) FROM sqlite_schema")?;
        match (number("PRAGMA application_id")?, number("PRAGMA user_version")?) {
            (APPLICATION, FORMAT) => {}
            (APPLICATION, other) => {
                let cure = "use the naftiko-rs that wrote it, or name another file";
                return Err(format!("its format is {other}, and this version reads {FORMAT}; {cure}").into());
            }
            (0, 0) if tables == 0 => connection.execute_batch(&format!(
                "{TABLES} PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {FORMAT};"
            ))?,
            _ => return Err(FOREIGN.into()),
        }
        connection.execute_batch("COMMIT; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")?;
        let database = Database(connection);
        database.sweep()?;
        Ok(database)
    }

    /// Deletes what has expired. A task that is at work is kept until it ends.
    pub fn sweep(&self) -> Stored<()> {
        self.0.execute("DELETE FROM tasks WHERE phase IN ('waiting', 'ended') AND expires < ?", [now_ms() as i64])?;
        Ok(())
    }

    pub fn count_unfinished(&self) -> Stored<usize> {
        let query = "SELECT count(*) FROM tasks WHERE phase IN ('working', 'waiting')";
        Ok(self.0.query_row(query, [], |row| row.get::<_, i64>(0))? as usize)
    }

    fn working(&self) -> Stored<Vec<Task>> {
        let mut query = self.0.prepare("SELECT task FROM tasks WHERE phase = 'working'")?;
        let rows = query.query_map([], |row| row.get::<_, String>(0))?;
        rows.map(|row| Ok(serde_json::from_str(&row?)?)).collect()
    }

    pub fn get(&self, id: &str) -> Stored<Option<Task>> {
        let query = "SELECT task FROM tasks WHERE id = ? AND (phase = 'working' OR expires >= ?)";
        let text = self.0.query_row(query, params![id, now_ms() as i64], |row| row.get::<_, String>(0)).optional()?;
        Ok(text.map(|text| serde_json::from_str(&text)).transpose()?)
    }

    /// Of a task that has ended, only the result is kept.
    pub fn put(&self, task: &mut Task) -> Stored<()> {
        task.updated = now_ms();
        let phase = match task.state {
            State::Working => "working",
            State::Waiting => "waiting",
            _ => "ended",
        };
        // One that has worked for longer than it was to be kept starts that time again, or nobody could read its result.
        if task.created + task.ttl_ms < task.updated {
            task.ttl_ms += task.updated - task.created;
        }
        if task.state.has_ended() {
            task.work = None;
            self.0.execute("DELETE FROM steps WHERE task = ?", [&task.id])?;
        }
        self.0.execute(
            "INSERT INTO tasks VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET phase = ?2, expires = ?3, task = ?4",
            params![task.id, phase, (task.created + task.ttl_ms) as i64, serde_json::to_string(task)?],
        )?;
        Ok(())
    }

    /// Changes a task, unless it has ended.
    pub fn change(&self, id: &str, change: impl FnOnce(&mut Task)) -> Stored<()> {
        let Some(mut task) = self.get(id)?.filter(|task| !task.state.has_ended()) else { return Ok(()) };
        change(&mut task);
        self.put(&mut task)
    }

    pub fn put_step(&self, id: &str, path: &str, record: &str) -> Stored<()> {
        let query = "INSERT OR REPLACE INTO steps SELECT id, ?, ? FROM tasks WHERE id = ? AND phase = 'working'";
        self.0.execute(query, [path, record, id])?;
        Ok(())
    }

    pub fn steps(&self, id: &str) -> Stored<BTreeMap<String, String>> {
        let mut query = self.0.prepare("SELECT path, record FROM steps WHERE task = ?")?;
        let rows = query.query_map([id], |row| Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?)))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
