//! MySQL and MariaDB.

mod connect;
mod values;

use std::borrow::Cow;
use std::sync::Arc;

use async_trait::async_trait;
pub use connect::MySql;
use futures_util::future::BoxFuture;
use mysql_async::prelude::Queryable;
use mysql_async::{Column, Conn, Error, Row, Value};
use values::Reading;

use crate::failure::{Failure, cause};
use crate::procedure::{Action, Procedure};
use crate::rows::{Answer, Labels};
use crate::session::{Job, Session};

struct MySqlSession {
    connection: Conn,
    is_mariadb: bool,
    /// Of the session's time zone, if that has only one. Otherwise it is empty.
    offset: String,
    has_transaction: bool,
    is_busy: bool,
}

#[async_trait]
impl Session for MySqlSession {
    async fn check(&mut self, procedure: &Arc<Procedure>) -> Result<(), Failure> {
        if let Action::Stored { name, .. } = &procedure.action {
            return self.find_stored(name).await;
        }
        let text = self.text(procedure, |_| "?");
        let statement = self.connection.prep(text).await?;
        Labels::new(statement.columns().iter().map(Column::name_str)).map(drop)
    }

    async fn run(&mut self, job: &Arc<Job>) -> Result<Answer, Failure> {
        let procedure = &*job.procedure;
        let bind = |input: Option<usize>| match input {
            Some(input) => values::bound(&job.arguments[input], &procedure.inputs[input]),
            None => Ok((Cow::Borrowed("?"), Value::NULL)),
        };
        let bound: Result<Vec<_>, _> = match &procedure.action {
            Action::Statement { inputs, .. } => inputs.iter().map(|input| bind(Some(*input))).collect(),
            // What is also an OUT parameter must be a bare marker.
            Action::Stored { positions, .. } => positions.iter().map(|position| bind(position.input)).collect(),
        };
        let (markers, parameters): (Vec<_>, Vec<_>) = bound?.into_iter().unzip();
        let text = self.text(procedure, |number| if procedure.is_out(number) { "?" } else { &markers[number] });

        self.has_transaction = true;
        let begun = self.connection.query_drop(begin(procedure)).await;
        begun.map_err(|error| Failure::from(error).before_statement())?;
        self.execute(text, parameters, job).await
    }

    async fn end(&mut self, commit: bool) -> Result<(), Failure> {
        if std::mem::take(&mut self.has_transaction) {
            self.connection.query_drop(if commit { "COMMIT" } else { "ROLLBACK" }).await?;
        }
        Ok(())
    }

    fn is_busy(&self) -> bool {
        self.is_busy
    }

    async fn close(self: Box<Self>) {
        let _ = self.connection.disconnect().await;
    }

    fn abort(self: Box<Self>) -> BoxFuture<'static, ()> {
        Box::pin(async move {
            // Unlike `KILL QUERY`, this cannot come too early, and no handler in a stored procedure can catch it.
            if let Ok(mut other) = Conn::new(self.connection.opts().clone()).await {
                let _ = other.query_drop(format!("KILL CONNECTION {}", self.connection.id())).await;
                let _ = other.disconnect().await;
            }
        })
    }
}

/// The session is made read-only, and not the transaction alone, since DDL in a stored procedure would end that.
fn begin(procedure: &Procedure) -> String {
    let mode = if procedure.writes { "WRITE" } else { "ONLY" };
    // The limit would also cut the queries inside a stored procedure.
    let limit = match procedure.action {
        Action::Statement { .. } if !procedure.writes => (procedure.max_rows + 1).to_string(),
        _ => "DEFAULT".to_owned(),
    };
    format!("SET SESSION TRANSACTION READ {mode}; SET SESSION sql_select_limit = {limit}; START TRANSACTION")
}

impl MySqlSession {
    fn text<'m>(&self, procedure: &Procedure, marker: impl Fn(usize) -> &'m str) -> String {
        match &procedure.action {
            Action::Statement { statement, .. } if self.is_mariadb => {
                statement.text(marker) + &procedure.returning('`')
            }
            Action::Statement { statement, .. } => statement.text(marker),
            Action::Stored { name, positions } => {
                format!("CALL {name}({})", (0..positions.len()).map(marker).collect::<Vec<_>>().join(", "))
            }
        }
    }

    /// The server prepares a `CALL` without looking for the procedure.
    async fn find_stored(&mut self, name: &str) -> Result<(), Failure> {
        let (schema, bare) = name.rsplit_once('.').map_or((None, name), |(schema, bare)| (Some(schema), bare));
        let query = "SELECT 1 FROM information_schema.routines WHERE routine_type = 'PROCEDURE' \
                     AND routine_schema = COALESCE(?, DATABASE()) AND routine_name = ?";
        let found: Option<Row> = self.connection.exec_first(query, (schema, bare)).await?;
        found.map(drop).ok_or_else(|| Failure::refused("42000", format!("PROCEDURE {name} does not exist")))
    }

    async fn execute(&mut self, text: String, parameters: Vec<Value>, job: &Job) -> Result<Answer, Failure> {
        let (procedure, offset, is_mariadb) = (&*job.procedure, &self.offset, self.is_mariadb);
        let (outs, is_stored): (Vec<&str>, _) =
            (procedure.outs().collect(), matches!(procedure.action, Action::Stored { .. }));
        let reading = |column: &Column| match Reading::of(column, is_mariadb) {
            Reading::Plain | Reading::Bytes if procedure.reads_as_json(&column.name_str()) => Reading::Json,
            reading => reading,
        };
        let write = |labels: &Labels, readings: &[Reading], row: &Row, json: &mut String| {
            labels.write(json, |at, json| {
                values::write(json, row.as_ref(at).unwrap_or(&Value::NULL), readings[at], offset);
                Ok(())
            })
        };

        let mut result = self.connection.exec_iter(text, parameters).await?;
        let (mut answer, mut sets, mut last_row) = (Answer::of(job.no_rows()), 0_usize, None);
        while let Some(columns) = result.columns() {
            sets += usize::from(!columns.is_empty());
            let labels = Labels::new(columns.iter().filter(|_| sets == 1).map(Column::name_str))?;
            let readings: Vec<Reading> = columns.iter().map(reading).collect();
            while let Some(row) = result.next().await? {
                if sets == 1 {
                    answer.rows.add(|json| write(&labels, &readings, &row, json))?;
                }
                // The query has a LIMIT of its own, above `maxRows`.
                if answer.rows.count > procedure.max_rows + 1 && !procedure.writes && !is_stored {
                    self.is_busy = true;
                    return Ok(answer);
                }
                last_row = Some(row);
            }
        }
        let (changed, first_key) = (result.affected_rows(), result.last_insert_id());

        // The OUT values come as one more result, after the procedure's own.
        if !outs.is_empty() {
            let columns = last_row.as_ref().map_or(&[][..], Row::columns_ref);
            procedure.check_out_count(columns.len())?;
            let (labels, readings) = (Labels::new(&outs)?, columns.iter().map(reading).collect::<Vec<_>>());
            last_row.iter().try_for_each(|row| write(&labels, &readings, row, answer.out.insert(String::new())))?;
            sets -= 1;
            if sets == 0 {
                answer.rows = job.no_rows();
            }
        }
        answer.notice = (sets > 1).then(|| format!("the procedure gave {sets} results, and `rows` holds the first"));
        answer.changed =
            procedure.counts_changes().then_some(if sets > 0 { answer.rows.count as u64 } else { changed });
        // MySQL has no RETURNING, and tells only the first value that it gave to an AUTO_INCREMENT column.
        if let (Some(name), Some(key), 0) = (procedure.generated_keys.first(), first_key, sets) {
            answer.rows.add(|json| {
                json.push_str(&serde_json::json!({&**name: key}).to_string());
                Ok(())
            })?;
        }
        Ok(answer)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        let Error::Server(told) = error else { return Failure::Lost(cause(&error)) };
        // The server's own SQLSTATE for several of these is the one for anything at all.
        let state = match told.code {
            // It is shutting down, or has ended the connection.
            1053 | 1927 | 4031 => return Failure::Lost(told.message),
            // It has too many connections.
            1040 | 1203 | 1226 => "08004",
            // A value does not fit its column.
            1265 | 1366 => "22000",
            // A CHECK fails, or a column has no value.
            3819 | 1364 => "23000",
            // A column's name is ambiguous, which is no fault of the data.
            1052 => "42000",
            // The statement took longer than the server allows.
            3024 => "70100",
            _ => &told.state,
        };
        Failure::refused(state, &*told.message)
    }
}
