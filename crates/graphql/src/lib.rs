//! The connector for GraphQL upstreams: checks documents when a file loads, and sends them through the HTTP stack.
//!
//! This crate is internal to naftiko-rs: its interface may change in any release.

mod compile;
mod definition;
mod document;
mod inputs;
mod reply;
mod types;
mod variables;

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use naftiko_engine::{CallError, Connector, Invocation, Reply};
use naftiko_http::Http;
use naftiko_plan::{Callee, Catalogue, Table};
use serde::Deserialize;

pub use self::compile::Compiler;
use self::definition::Definition;

pub struct Graphql {
    http: Arc<Http>,
    definitions: Table<Callee, OnceLock<Option<Box<Definition>>>>,
}

impl Graphql {
    pub fn new(catalogue: &Catalogue, http: Arc<Http>) -> Self {
        Graphql { http, definitions: catalogue.tables.callees.map(|_| OnceLock::new()) }
    }
}

#[async_trait]
impl Connector for Graphql {
    fn protocol(&self) -> &'static str {
        "graphql"
    }

    async fn call(&self, invocation: &Invocation<'_>) -> Result<Reply, CallError> {
        let ((named, arguments), name) = (invocation.named()?, &invocation.callee.name);
        let definition = self.definitions[invocation.callee_id]
            .get_or_init(|| Deserialize::deserialize(&named.definition).ok())
            .as_deref()
            .ok_or_else(|| CallError::internal(format!("`{name}` is no GraphQL operation")))?;
        let request = self.http.request(invocation, definition.body(arguments)?.to_string().into())?;
        reply::read(invocation, definition.allows_partial_data, self.http.send(invocation, request).await?)
    }
}
