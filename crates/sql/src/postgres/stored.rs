//! What stored procedures hand back: `OUT` values and cursors.
//!
//! `CALL` and `FETCH` cannot stand in a subquery, so their values go back to the server to be written as JSON.

use std::pin::pin;

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Column, Row, Statement};

use super::mend::Mended;
use super::parameter::Raw;
use super::quoted;
use crate::failure::Failure;
use crate::rows::{Answer, Labels, Rows};
use crate::session::Job;

/// How many rows of a cursor are fetched and converted at a time.
const BATCH: usize = 200;

pub async fn answer(client: &Client, row: &Row, job: &Job) -> Result<Answer, Failure> {
    let (columns, outs): (_, Vec<&str>) = (row.columns(), job.procedure.outs().collect());
    let (converter, mut answer) = (Converter::new(client, columns, job).await?, Answer::of(job.no_rows()));
    let mut values = String::new();
    converter.mended.write(converter.convert(row).await?.try_get(0)?, &mut values)?;
    if outs.is_empty() {
        answer.rows.add(|json| {
            json.push_str(&values);
            Ok(())
        })?;
        return Ok(answer);
    }
    job.procedure.check_out_count(columns.len())?;
    let mut cursors = Vec::new();
    for (at, column) in columns.iter().enumerate() {
        let name = row.try_get::<_, Raw<'_>>(at)?.0.filter(|_| *column.type_() == Type::REFCURSOR);
        cursors.push(match name {
            Some(name) => Some(fetch(client, &String::from_utf8_lossy(name), job).await?),
            None => None,
        });
    }
    if let Some((name, _)) = outs.iter().zip(&cursors).find(|(_, rows)| rows.as_ref().is_some_and(Rows::is_cut)) {
        answer.notice = Some(format!("in `{name}`, {}", job.procedure.cut_notice()));
    }
    let values = naftiko_engine::parse_json(values.as_bytes()).unwrap_or_default();
    Labels::new(&outs)?.write(answer.out.insert(String::new()), |at, json| {
        match &cursors[at] {
            Some(rows) => rows.write(json),
            None => json.push_str(&values[columns[at].name()].to_string()),
        }
        Ok(())
    })?;
    Ok(answer)
}

async fn fetch(client: &Client, cursor: &str, job: &Job) -> Result<Rows, Failure> {
    let next = client.prepare(&format!("FETCH FORWARD {BATCH} FROM {}", quoted(cursor))).await?;
    let (converter, mut rows) = (Converter::new(client, next.columns(), job).await?, job.no_rows());
    loop {
        let batch = client.query(&next, &[]).await?;
        let requests: Vec<_> = batch.iter().map(|row| converter.convert(row)).collect();
        let mut converted = pin!(stream::iter(requests).buffered(BATCH));
        while let Some(row) = converted.try_next().await? {
            rows.add(|json| converter.mended.write(row.try_get(0)?, json))?;
        }
        if batch.len() < BATCH || rows.is_cut() {
            return Ok(rows);
        }
    }
}

struct Converter<'c> {
    client: &'c Client,
    statement: Statement,
    mended: Mended,
}

impl<'c> Converter<'c> {
    async fn new(client: &'c Client, columns: &[Column], job: &Job) -> Result<Self, Failure> {
        let mended = Mended::new(columns, &job.procedure)?;
        let named = columns.iter().zip(1..).map(|(column, number)| format!("${number} AS {}", quoted(column.name())));
        let text = format!("SELECT row_to_json(r.*) FROM (SELECT {}) AS r", named.collect::<Vec<_>>().join(", "));
        let types: Vec<Type> = columns.iter().map(|column| column.type_().clone()).collect();
        Ok(Converter { client, statement: client.prepare_typed(&text, &types).await?, mended })
    }

    /// Gives a row whose one column is the JSON of `row`.
    async fn convert(&self, row: &Row) -> Result<Row, Failure> {
        let values = (0..row.len()).map(|at| row.try_get(at)).collect::<Result<Vec<Raw<'_>>, _>>()?;
        let values: Vec<_> = values.iter().map(|value| value as _).collect();
        Ok(self.client.query_one(&self.statement, &values).await?)
    }
}
