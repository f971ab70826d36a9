//! Picks which of a port's listeners answers a request: by host, and then by path.

use axum::response::{IntoResponse, Response};
use http::header::HOST;
use http::{Request, StatusCode};
use naftiko_plan::HostMatch;

use crate::listener::without_port;
use crate::oauth::METADATA_PATH;
use crate::problem::Problem;
use crate::refusals::{Sender, TurnedAway};
use crate::site::Site;

pub(crate) struct Mounts(pub Vec<Site>);

impl Mounts {
    pub fn pick<B>(&self, request: &Request<B>) -> Result<&Site, Problem> {
        match self.0.as_slice() {
            [only] if only.mount.is_whole_port() => Ok(only),
            _ => {
                let host = request.headers().get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
                self.find(without_port(host), request.uri().path())
            }
        }
    }

    /// For a request that none of its listeners gets to see.
    pub async fn turn_away(&self, sender: Sender, problem: Problem) -> Response {
        let Some(Site { engine, .. }) = self.0.first() else { return problem.into_response() };
        let request = TurnedAway { engine, sender, via: None, operation: None };
        if problem.status() == StatusCode::FORBIDDEN {
            request.for_origin(problem).await
        } else {
            request.with(problem).await
        }
    }

    /// Whether a file gives the server this name.
    pub fn has_name(&self, name: &str) -> bool {
        self.0.iter().any(|site| site.mount.matches_host(name) > Some(HostMatch::Any))
    }

    fn find(&self, host: &str, path: &str) -> Result<&Site, Problem> {
        // OAuth's metadata lies at the root, with the path of what it describes after it.
        let described = path.strip_prefix(METADATA_PATH);
        let candidates = self.0.iter().filter_map(|site| {
            let host = site.mount.matches_host(host)?;
            let length = site.mount.within(described.unwrap_or(path)).map(|_| site.mount.path.len());
            let has_metadata = described.is_some() && site.takes_tokens();
            (length.is_some() || has_metadata).then_some(((has_metadata, host, length), site))
        });
        let missing =
            || Problem::new(StatusCode::NOT_FOUND, format!("nothing is served at `{path}` for the host `{host}`"));
        candidates.max_by_key(|(rank, _)| *rank).map(|(_, site)| site).ok_or_else(missing)
    }
}
