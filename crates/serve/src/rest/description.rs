//! The listener's own OpenAPI document.

use std::sync::OnceLock;

use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http::Method;
use http::header::CONTENT_TYPE;
use naftiko_openapi::Described;
use naftiko_plan::{Guard, RestSurface, Route};
use url::Url;

const PATH: &str = "/openapi.json";

pub(super) struct Description {
    path: String,
    routes: Vec<Route>,
    guard: Option<Guard>,
    /// Made when first asked for, as most listeners never are.
    document: OnceLock<Bytes>,
}

impl Description {
    /// None where the files use the path themselves.
    pub fn new(RestSurface { routes, prefix }: &RestSurface, guard: Option<&Guard>) -> Option<Self> {
        let path = format!("{prefix}{PATH}");
        let is_free = routes.iter().all(|route| route.path != path);
        is_free.then(|| Description { path, routes: routes.to_vec(), guard: guard.cloned(), document: OnceLock::new() })
    }

    pub fn answer(&self, method: &Method, path: &str, public_url: Option<&Url>) -> Option<Response> {
        if path != self.path || !matches!(*method, Method::GET | Method::HEAD) {
            return None;
        }
        let document = self.document.get_or_init(|| {
            let url = public_url.map_or("/", |url| url.as_str().trim_end_matches('/')).to_owned();
            let listener = Described { routes: &self.routes, guard: self.guard.as_ref(), url };
            naftiko_openapi::export(&[listener]).document.to_string().into()
        });
        Some(([(CONTENT_TYPE, "application/json")], document.clone()).into_response())
    }
}
