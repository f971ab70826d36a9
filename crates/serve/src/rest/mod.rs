//! The REST adapter.

mod coerce;
mod content;
mod description;
mod events;
mod inputs;
mod questions;
mod reply;

pub(crate) use coerce::from_list;

use crate::denial::Lack;
use crate::lifecycle::Runner;
use crate::pattern::{Match, PatternTree, REST_OF_PATH};
use crate::problem::Problem;
use crate::{Limits, body};
use axum::body::Body;
use axum::response::Response;
use content::Content;
use description::Description;
use http::Method;
use http::request::Parts;
use inputs::Received;
use naftiko_engine::{Access, Arguments, Call, Entrance, Forwarded};
use naftiko_plan::{Guard, RestSurface, Route};
use std::collections::HashMap;
use std::sync::Arc;

pub(crate) struct RestSite {
    routes: PatternTree<Route>,
    /// The routes that ask their caller, by the tag in their questions' `Location`.
    asking: HashMap<String, Route>,
    /// How each such `Location` starts.
    answers_path: String,
    description: Option<Description>,
    runner: Runner,
}

impl RestSite {
    pub fn new(surface: &RestSurface, guard: Option<&Guard>, runner: Runner) -> Self {
        let mut routes = PatternTree::default();
        // A `forward` comes after the operations of its path, and so takes only what they do not.
        let (operations, forwards): (Vec<_>, Vec<_>) = surface.routes.iter().partition(|route| route.method.is_some());
        for route in operations.into_iter().chain(forwards) {
            routes.insert(&route.path, route.clone());
        }
        let asking = surface.routes.iter().filter(|it| it.operation.asks).map(|it| (questions::tag(it), it.clone()));
        let answers_path = format!("{}{}", surface.prefix, questions::ANSWERS);
        Self { routes, asking: asking.collect(), answers_path, description: Description::new(surface, guard), runner }
    }

    pub async fn answer(&self, head: Parts, body: Body) -> Result<Response, Problem> {
        let Parts { method, uri, headers, mut extensions, .. } = head;
        let public_url = self.runner.lifecycle.settings.public_url.as_ref();
        let call = Call::new(Entrance::Rest, headers, extensions.remove());
        let mut call = Call { rate_limit: extensions.remove(), agent: extensions.remove(), ..call };
        if let Some(description) = self.description.as_ref().filter(|own| own.is_asked_for(&method, uri.path())) {
            return Ok(description.answer(call.access(), public_url));
        }
        if !self.asking.is_empty()
            && let Some(handle) = uri.path().strip_prefix(&self.answers_path)
        {
            return Box::pin(self.take_answers(handle, &method, body, call)).await;
        }
        let found = self.find(&method, uri.path()).ok_or_else(|| self.no_route(&method, uri.path(), call.access()))?;
        let (route, limits) = (found.value, self.limits());
        // The engine refuses it. That comes before the request is read, whose mistakes would describe the route.
        if !call.access().allows(&route.operation.authorization)
            && let Err(refusal) = Box::pin(self.runner.invoke_route(route, Arguments::new(), &call)).await
        {
            return Ok(Lack::of(&route.operation.authorization, call.caller.as_deref()).reply(&refusal));
        }
        if route.method.is_none() {
            let path = found.variables.iter().find(|(name, _)| *name == REST_OF_PATH).map_or("", |(_, text)| text);
            let (query, bytes) = (uri.query().map(str::to_owned), body::read_to_pass_on(body, limits).await?);
            call.forwarded = Some(Arc::new(Forwarded { method, path: path.to_owned(), query, body: bytes }));
            return Ok(reply::reply(route, self.runner.invoke_route(route, Arguments::new(), &call).await));
        }
        let (operation, bytes) = (&route.operation, body::read(body, limits).await?);
        let content = if !bytes.is_empty() && inputs::reads_body(operation) {
            Box::pin(Content::decode(bytes, &call.headers, operation, limits)).await?
        } else {
            Content::None
        };
        let query = inputs::parse_query(uri.query())?;
        let arguments =
            Received { variables: &found.variables, query, headers: &call.headers, content }.arguments(operation)?;
        if operation.asks {
            return Box::pin(self.round(route, arguments, Default::default(), call)).await;
        }
        if body::prefers_events(&call.headers) {
            return Ok(Box::pin(events::stream(self.runner.clone(), route, arguments, call)).await);
        }
        Ok(reply::reply(route, self.runner.invoke_route(route, arguments, &call).await))
    }

    pub fn operation_for(&self, method: &Method, path: &str) -> Option<&str> {
        self.find(method, path).map(|found| &*found.value.operation.name)
    }

    fn limits(&self) -> &Limits {
        &self.runner.lifecycle.settings.limits
    }

    fn find<'p>(&self, method: &Method, path: &'p str) -> Option<Match<'_, 'p, Route>> {
        let find =
            |method: &str, path| self.routes.find(path, |route| route.method.is_none_or(|own| own.name() == method));
        let without_slash = path.strip_suffix('/').filter(|rest| !rest.is_empty());
        [Some(path), without_slash].into_iter().flatten().find_map(|path| {
            find(method.as_str(), path).or_else(|| find("GET", path).filter(|_| method == Method::HEAD))
        })
    }

    /// A wrong method gets 404 too, as from the Java engine.
    fn no_route(&self, method: &Method, path: &str, access: Access<'_>) -> Problem {
        let mut others = Vec::new();
        self.routes.find(path, |route| {
            others.extend(route.method.filter(|_| access.allows(&route.operation.authorization)).map(|it| it.name()));
            false
        });
        others.sort_unstable();
        others.dedup();
        Problem::not_found(match others.as_slice() {
            [] => format!("no route matches `{path}`; `naftiko-rs list` shows the routes"),
            _ => format!("`{path}` takes {}, and not {method}", others.join(", ")),
        })
    }
}
