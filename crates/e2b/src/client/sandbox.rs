//! Reaching one sandbox through the proxy in front of it.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use http::{Method, header::CONTENT_LENGTH};
use naftiko_e2b_wire::{ENVD_PORT, control as wire, header};
use reqwest::{RequestBuilder, Response};
use serde::{Serialize, de::DeserializeOwned};

use super::{
    Account, REQUEST_TIME,
    endpoints::is_on_this_machine,
    reply::{self, Complaint},
};
use crate::{Error, lock};

/// The proxy may learn of a resumed sandbox later than the control plane does.
const ROUTE_PAUSES: [Duration; 4] =
    [Duration::ZERO, Duration::from_millis(200), Duration::from_millis(600), Duration::from_millis(1500)];

/// A sandbox and its tokens.
pub struct Sandbox {
    pub id: String,
    pub account: Account,
    access: Mutex<Arc<wire::Sandbox>>,
    /// The life to ask for if it turns out to be paused.
    life: Mutex<Duration>,
}

/// A request to a port of a sandbox.
pub(super) struct Route<'a> {
    pub method: Method,
    pub port: u16,
    pub path: &'a str,
    /// Starts the message of an error.
    pub failure: &'a str,
}

impl<'a> Route<'a> {
    pub fn rpc(path: &'a str, failure: &'a str) -> Self {
        Self { method: Method::POST, port: ENVD_PORT, path, failure }
    }
}

impl Sandbox {
    pub fn new(account: Account, access: wire::Sandbox, life: Duration) -> Self {
        Self { id: access.sandbox_id.clone(), account, access: Mutex::new(Arc::new(access)), life: Mutex::new(life) }
    }

    pub fn set_life_if_resumed(&self, life: Duration) {
        *lock(&self.life) = life;
    }

    /// Resumes it if it is paused, and asks that it live for at least `life`. Returns as much of that as the plan allows.
    pub async fn renew(&self, life: Duration) -> Result<Duration, Error> {
        let grant = self.account.connect(&self.id, life).await?;
        *lock(&self.access) = Arc::new(grant.access);
        Ok(grant.life)
    }

    /// Where a browser finds `port`. `None` if the proxy demands a token, which a browser cannot send.
    pub fn browser_url(&self, port: u16) -> Option<String> {
        let access = lock(&self.access).clone();
        let is_open = self.is_on_this_machine() || access.traffic_access_token.as_deref().is_none_or(str::is_empty);
        is_open.then(|| self.account.endpoints.browser_url(&self.id, port, access.domain.as_deref()))
    }

    /// Whether the local service runs it, in this process or in another.
    pub fn is_on_this_machine(&self) -> bool {
        lock(&self.access).domain.as_deref().is_some_and(is_on_this_machine)
    }

    /// Before 0.4.0, envd has no default user.
    pub(super) fn needs_user(&self) -> bool {
        let access = lock(&self.access);
        let mut parts = access.envd_version.split('.').map(str::parse::<u32>);
        matches!((parts.next(), parts.next()), (Some(Ok(0)), Some(Ok(0..4))))
    }

    /// Sends a request, and sends it again only if the proxy turned it away for a cause that has been mended.
    pub(super) async fn send(
        &self,
        route: Route<'_>,
        finish: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Response, Error> {
        let (life, mut pauses) = (*lock(&self.life), ROUTE_PAUSES.into_iter());
        loop {
            let access = lock(&self.access).clone();
            let response = finish(self.request(&route, &access).await?).send().await?;
            if response.status().is_success() {
                return Ok(response);
            }
            let complaint = Complaint::read(response, &tokens(&access)).await;
            let port = complaint.api.as_ref().map(|error| error.port);
            // It has ended, or is paused, or is on its way from one state to another.
            let is_unrouted = matches!(complaint.status, 409 | 502) && port == Some(None);
            if (is_unrouted || matches!(complaint.status, 401 | 403))
                && let Some(pause) = pauses.next()
            {
                tokio::time::sleep(pause).await;
                // Only the control plane can say that it is gone. Another call may have resumed it already.
                self.renew(life).await?;
                if is_unrouted || tokens(&lock(&self.access)) != tokens(&access) {
                    continue;
                }
            }
            return Err(match port.flatten() {
                _ if is_unrouted => Error::Refused {
                    status: 503,
                    message: format!(
                        "{}: sandbox `{}` is running, but cannot be reached yet. Try again with the same `sandboxID`",
                        route.failure, self.id
                    ),
                },
                Some(port) if complaint.status == 502 => {
                    let cure = format!(
                        "The sandbox is alive, but nothing answers on its port {port}. Its template `{}` may lack \
                         the code interpreter: use a template built on `code-interpreter-v1`",
                        access.alias.as_ref().unwrap_or(&access.template_id)
                    );
                    complaint.into_error(route.failure, &cure)
                }
                _ => complaint.into_error(route.failure, ""),
            });
        }
    }

    /// A call whose request and reply are both JSON.
    pub(super) async fn exchange<T: DeserializeOwned>(
        &self,
        route: Route<'_>,
        body: Option<&(impl Serialize + Sync)>,
    ) -> Result<T, Error> {
        let (is_rpc, is_post) = (route.port == ENVD_PORT, route.method == Method::POST);
        let finish = |request: RequestBuilder| {
            let request = if is_rpc { self.as_rpc(request, false) } else { request }.timeout(REQUEST_TIME);
            match body {
                Some(body) => request.json(body),
                // E2B's load balancer may refuse a POST that states no length.
                None if is_post => request.header(CONTENT_LENGTH, 0),
                None => request,
            }
        };
        reply::json(self.send(route, finish).await?).await
    }

    pub(super) fn as_rpc(&self, request: RequestBuilder, as_root: bool) -> RequestBuilder {
        let request = request.header(header::CONNECT_VERSION, "1");
        match (as_root, self.needs_user()) {
            (true, _) => request.basic_auth("root", Some("")),
            (_, true) => request.basic_auth("user", Some("")),
            _ => request,
        }
    }

    async fn request(&self, route: &Route<'_>, access: &wire::Sandbox) -> Result<RequestBuilder, Error> {
        let endpoints = &self.account.endpoints;
        let url = endpoints.sandbox(&self.id, route.port, access.domain.as_deref()) + route.path;
        let mut request = endpoints
            .request(route.method.clone(), &url)
            .await?
            .header(header::SANDBOX_ID, &self.id)
            .header(header::SANDBOX_PORT, route.port);
        if let Some(token) = &access.envd_access_token {
            request = request.header(header::ACCESS_TOKEN, token);
        }
        if let Some(token) = access.traffic_access_token.as_ref().filter(|_| route.port != ENVD_PORT) {
            request = request.header(header::TRAFFIC_TOKEN, token);
        }
        Ok(request)
    }
}

fn tokens(access: &wire::Sandbox) -> Vec<&str> {
    [&access.envd_access_token, &access.traffic_access_token].into_iter().filter_map(Option::as_deref).collect()
}

pub(super) fn with_query(path: String, pairs: &[(impl AsRef<str>, impl AsRef<str>)]) -> String {
    if pairs.is_empty() {
        return path;
    }
    let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
    format!("{path}?{query}")
}
