//! The listener's own OpenAPI document, with the routes that its reader may use.

use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http::Method;
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use naftiko_engine::{Access, ByAccess};
use naftiko_openapi::Described;
use naftiko_plan::{Guard, RestSurface, Route};
use url::Url;

const PATH: &str = "/openapi.json";

pub(super) struct Description {
    path: String,
    routes: Vec<Route>,
    guard: Option<Guard>,
    /// Made when first asked for, as most listeners never are.
    documents: ByAccess<Bytes>,
}

impl Description {
    /// None where the files use the path themselves.
    pub fn new(RestSurface { routes, prefix }: &RestSurface, guard: Option<&Guard>) -> Option<Self> {
        let path = format!("{prefix}{PATH}");
        let is_free = routes.iter().all(|route| route.path != path);
        let documents = ByAccess::new(routes.iter().map(|route| &route.operation));
        is_free.then(|| Description { path, routes: routes.to_vec(), guard: guard.cloned(), documents })
    }

    pub fn is_asked_for(&self, method: &Method, path: &str) -> bool {
        path == self.path && matches!(*method, Method::GET | Method::HEAD)
    }

    pub fn answer(&self, access: Access<'_>, public_url: Option<&Url>) -> Response {
        let document = self.documents.get(access, || {
            let url = public_url.map_or("/", |url| url.as_str().trim_end_matches('/')).to_owned();
            let open = self.routes.iter().filter(|route| access.allows(&route.operation.authorization));
            let listener = Described { routes: &open.cloned().collect::<Vec<_>>(), guard: self.guard.as_ref(), url };
            naftiko_openapi::export(&[listener]).document.to_string().into()
        });
        let caching = self.documents.has_rules().then_some([(CACHE_CONTROL, "private")]);
        ([(CONTENT_TYPE, "application/json")], caching, Bytes::clone(&document)).into_response()
    }
}
