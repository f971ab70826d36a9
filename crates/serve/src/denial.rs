//! The HTTP reply to a caller whom a rule has refused.

use std::sync::Arc;

use axum::response::{IntoResponse, Response};
use naftiko_engine::{CallError, Caller};
use naftiko_plan::Authorization;

use crate::problem::Problem;

/// Goes with the reply, and an OAuth guard makes a challenge of it.
#[derive(Clone)]
pub(crate) struct Lack {
    /// All that the rule demands. None, if only a claim is amiss and no other token would do.
    pub scopes: Vec<String>,
    /// An MCP client asks for just what a challenge names, so that must also name the scopes which it is to keep.
    pub keeping: Option<Arc<Caller>>,
}

impl Lack {
    pub fn of(rule: &Option<Arc<Authorization>>, caller: Option<&Caller>) -> Lack {
        let lacks_a_scope =
            |rule: &&Authorization| caller.is_some_and(|it| rule.missing_scopes(&it.claims).count() > 0);
        Lack {
            scopes: rule.as_deref().filter(lacks_a_scope).map(|it| it.scopes.clone()).unwrap_or_default(),
            keeping: None,
        }
    }

    pub fn reply(self, refusal: &CallError) -> Response {
        let mut response = Problem::new(refusal.status(), refusal.to_string()).into_response();
        response.extensions_mut().insert(self);
        response
    }
}
