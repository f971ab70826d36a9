//! The connector for MCP servers as upstreams, over HTTP or as commands that we start, and their importer.
//!
//! This crate is internal to naftiko-rs: its interface may change in any release.

mod call;
mod command_line;
mod compile;
mod discovery;
mod exchange;
pub mod import;
mod link;
mod questions;
mod result;
mod server;
mod session;
mod settings;

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use async_trait::async_trait;
use futures_util::future::join_all;
use naftiko_engine::{CallError, Connector, Engine, Invocation, Reply};
use naftiko_http::Http;
use naftiko_plan::{Callee, Catalogue, Id, Secrets, Table, Upstream};
use serde::Deserialize;

pub use self::compile::Compiler;
use self::exchange::Visit;
use self::server::Server;
use self::settings::ToolSettings;

const PROTOCOL: &str = "mcp";

/// Serves the MCP upstreams of one catalogue. It does no I/O until it is started or called.
pub struct Mcp {
    http: Http,
    servers: Table<Upstream, Option<Arc<Server>>>,
    tools: Table<Callee, OnceLock<Box<ToolSettings>>>,
}

impl Mcp {
    pub fn new(catalogue: &Catalogue, secrets: &Secrets, http: naftiko_http::Settings) -> Self {
        let tables = &catalogue.tables;
        let servers = tables.upstreams.map(|it| (it.protocol == PROTOCOL).then(|| Server::of(it, secrets)));
        Mcp { http: Http::new(catalogue, http), servers, tools: tables.callees.map(|_| OnceLock::new()) }
    }

    fn visit<'v>(&'v self, invocation: &'v Invocation<'v>) -> Result<Visit<'v>, CallError> {
        let Callee { name, upstream, request, .. } = invocation.callee;
        let (Some(server), Some(named)) = (&self.servers[*upstream], request.as_named()) else {
            return Err(CallError::internal(format!("`{name}` is no tool of an MCP server")));
        };
        let tool = self.tools[invocation.callee_id]
            .get_or_init(|| Deserialize::deserialize(&named.definition).unwrap_or_default());
        Ok(Visit { invocation, http: &self.http, server, tool, timeout: named.timeout.unwrap_or_default() })
    }

    /// Each server that something served calls, with one of its tools, whose settings say how to reach it.
    fn in_use(&self, engine: &Engine) -> Vec<(&Server, Id<Callee>)> {
        let (catalogue, mut found) = (engine.catalogue(), Vec::<(&Server, Id<Callee>)>::new());
        if self.servers.iter().any(|(_, server)| server.is_some()) {
            for id in catalogue.operations().flat_map(|operation| &operation.callees) {
                let server = self.servers[catalogue.tables.callees[*id].upstream].as_deref();
                let is_new = |server: &&Server| !found.iter().any(|(known, _)| std::ptr::eq(*known, *server));
                found.extend(server.filter(is_new).map(|server| (server, *id)));
            }
        }
        found
    }

    /// One that needs a caller's claim, key or token is left until a caller reaches it.
    async fn verify(&self, engine: &Engine, callee: Id<Callee>) -> Result<(), CallError> {
        let Some(own) = engine.own_call(callee) else { return Ok(()) };
        let invocation = own.invocation()?;
        let visit = self.visit(&invocation)?;
        visit.server.session(&visit).await?.discover(&visit).await.map(drop).map_err(|it| it.explain(&visit))
    }
}

#[async_trait]
impl Connector for Mcp {
    fn protocol(&self) -> &'static str {
        PROTOCOL
    }

    async fn call(&self, invocation: &Invocation<'_>) -> Result<Reply, CallError> {
        call::run(&self.visit(invocation)?).await.map(Reply::from)
    }

    async fn start(&self, engine: &Engine) {
        let verified = self.in_use(engine).into_iter().filter(|(server, _)| server.settings.verifies);
        join_all(verified.map(|(server, callee)| async move {
            if let Err(error) = self.verify(engine, callee).await {
                let cause = error.cause();
                let cause = engine.secrets().redactor().mask(&cause);
                tracing::warn!(
                    "`{}` could not be verified, and is tried again when it is called: {cause}",
                    server.name
                );
            }
        }))
        .await;
    }

    async fn close(&self) {
        join_all(self.servers.iter().filter_map(|(_, server)| server.as_ref()).map(|server| server.close())).await;
    }
}

fn held<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
