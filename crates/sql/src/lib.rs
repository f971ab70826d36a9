//! The connector for SQL databases: checks statements when a file loads, and runs them with their arguments bound.
//!
//! This crate is internal to naftiko-rs: its interface may change in any release.

mod address;
mod argument;
mod compile;
mod database;
mod failure;
mod mistake;
mod mysql;
mod pool;
mod postgres;
mod procedure;
mod rows;
mod session;
mod sqlite;
mod statement;
mod tls;
mod transaction;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::join_all;
use naftiko_engine::{CallError, Connector, Engine, Extent, Invocation, Reply, Write};
use naftiko_plan::{Callee, Catalogue, Id, Table, Upstream};
use serde::Deserialize;

use self::argument::Argument;
pub use self::compile::Compiler;
use self::database::Database;
use self::failure::Failure;
use self::pool::Pool;
use self::procedure::Procedure;
use self::session::Job;
use self::transaction::Failed;

/// How long the database may take to look one procedure over.
const CHECK_TIME: Duration = Duration::from_secs(30);

pub struct Sql {
    pools: Table<Upstream, OnceLock<Option<Arc<Pool>>>>,
    procedures: Table<Callee, OnceLock<Option<Arc<Procedure>>>>,
    extra_roots: String,
}

impl Sql {
    /// `extra_roots` are PEM certificates to trust beside the system's.
    pub fn new(catalogue: &Catalogue, extra_roots: &str) -> Self {
        let tables = &catalogue.tables;
        Sql {
            pools: tables.upstreams.map(|_| OnceLock::new()),
            procedures: tables.callees.map(|_| OnceLock::new()),
            extra_roots: extra_roots.to_owned(),
        }
    }

    fn pool(&self, id: Id<Upstream>, engine: &Engine) -> Option<&Arc<Pool>> {
        let upstream = &engine.catalogue().tables.upstreams[id];
        self.pools[id]
            .get_or_init(|| {
                Database::deserialize(&upstream.settings).ok()?.pool(upstream, engine.secrets(), &self.extra_roots)
            })
            .as_ref()
    }

    fn procedure(&self, id: Id<Callee>, callee: &Callee) -> Option<&Arc<Procedure>> {
        let read = || Procedure::deserialize(&callee.request.as_named()?.definition).ok().map(Arc::new);
        self.procedures[id].get_or_init(read).as_ref()
    }

    /// Logs each procedure that the database will not take. The others are served, and so is that one, since the
    /// database may yet be migrated.
    async fn verify(&self, id: Id<Upstream>, upstream: &Upstream, engine: &Engine) {
        let Some(pool) = self.pool(id, engine) else { return };
        for (callee_id, callee) in engine.catalogue().tables.callees.iter().filter(|(_, it)| it.upstream == id) {
            let Some(procedure) = self.procedure(callee_id, callee) else { continue };
            let Err(failure) = pool.check(procedure, CHECK_TIME).await else { continue };
            let is_away = matches!(failure, Failure::NoConnection(_) | Failure::Stale(_) | Failure::Lost(_));
            let name = if is_away { &upstream.namespace } else { &callee.name };
            let cause = failure.into_error(name, &upstream.origin).cause();
            tracing::warn!("{}: {}", upstream.file, engine.secrets().redactor().mask(&cause));
            if is_away {
                return;
            }
        }
    }
}

#[async_trait]
impl Connector for Sql {
    fn protocol(&self) -> &'static str {
        "sql"
    }

    async fn call(&self, invocation: &Invocation<'_>) -> Result<Reply, CallError> {
        let (Invocation { engine, callee, .. }, (named, given)) = (invocation, invocation.named()?);
        let found = self.pool(callee.upstream, engine).zip(self.procedure(invocation.callee_id, callee));
        let (pool, procedure) =
            found.ok_or_else(|| CallError::internal(format!("`{}` has no database", callee.name)))?;
        let arguments = procedure.inputs.iter().map(|input| Argument::new(input, given.get(&input.name)));
        let job = Arc::new(Job {
            arguments: arguments.collect::<Result<_, _>>()?,
            procedure: procedure.clone(),
            max_bytes: engine.limits().max_reply_bytes,
        });
        let answer = transaction::run(pool, &job, named.timeout.unwrap_or(Duration::MAX)).await;
        let answer = answer.map_err(|Failed { failure, may_have_written }| {
            let mut error = failure.into_error(&callee.name, &invocation.upstream.origin);
            error.writes.extend(may_have_written.then(|| Write {
                step: None,
                callee: callee.name.clone(),
                is_confirmed: false,
            }));
            error
        })?;
        let mut reply = invocation.json_reply(answer.document(procedure))?;
        for notice in answer.rows.is_cut().then(|| procedure.cut_notice()).into_iter().chain(answer.notice) {
            reply.outcome.add_notice(format!("`{}`: {notice}", callee.name));
            reply.outcome.extent = Extent::Cut;
        }
        Ok(reply)
    }

    async fn start(&self, engine: &Engine) {
        let is_verified = |it: &Upstream| Database::deserialize(&it.settings).is_ok_and(|it| it.is_verified);
        let upstreams = engine.catalogue().tables.upstreams.iter();
        let verified = upstreams.filter(|(_, upstream)| upstream.protocol == self.protocol() && is_verified(upstream));
        join_all(verified.map(|(id, upstream)| self.verify(id, upstream, engine)).collect::<Vec<_>>()).await;
    }

    async fn close(&self) {
        pool::finish_cancelling().await;
        let pools: Vec<&Arc<Pool>> = self.pools.iter().filter_map(|(_, pool)| pool.get()?.as_ref()).collect();
        for pool in pools {
            pool.close().await;
        }
    }
}
