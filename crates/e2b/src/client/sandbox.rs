//! Reaching one sandbox through the proxy in front of it.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use http::Method;
use naftiko_e2b_wire::{ENVD_PORT, control as wire, header};
use reqwest::{RequestBuilder, Response};
use serde::{Serialize, de::DeserializeOwned};

use super::{
    Account, REQUEST_TIME,
    reply::{self, Complaint},
};
use crate::{Error, lock};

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
    pub fn new(account: Account, access: wire::Sandbox) -> Self {
        Self {
            id: access.sandbox_id.clone(),
            account,
            access: Mutex::new(Arc::new(access)),
            life: Mutex::new(REQUEST_TIME),
        }
    }

    pub fn set_life_if_resumed(&self, life: Duration) {
        *lock(&self.life) = life;
    }

    /// Makes it live for at least `life`. Says whether that changed how it is reached.
    pub async fn renew(&self, life: Duration) -> Result<bool, Error> {
        let (fresh, resumed) = self.account.connect(&self.id, life).await?;
        let mut access = lock(&self.access);
        let same_tokens = fresh.envd_access_token == access.envd_access_token
            && fresh.traffic_access_token == access.traffic_access_token;
        *access = Arc::new(fresh);
        Ok(resumed || !same_tokens)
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
        let (life, mut renewed) = (*lock(&self.life), false);
        loop {
            let access = lock(&self.access).clone();
            let response = finish(self.request(&route, &access).await?).send().await?;
            if response.status().is_success() {
                return Ok(response);
            }
            let tokens = [&access.envd_access_token, &access.traffic_access_token];
            let secrets: Vec<_> = tokens.into_iter().filter_map(Option::as_deref).collect();
            let complaint = Complaint::read(response, &secrets).await;
            let port = complaint.api.as_ref().map(|error| error.port);
            let absent = complaint.status == 502 && port == Some(None);
            // The tokens are only a cache: the sandbox may have been paused since.
            if (absent || matches!(complaint.status, 401 | 403)) && !renewed && self.renew(life).await? {
                renewed = true;
                continue;
            }
            return Err(match port.flatten() {
                _ if absent => Error::Gone(self.id.clone()),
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
        let is_rpc = route.port == ENVD_PORT;
        let finish = |request: RequestBuilder| {
            let request = if is_rpc { self.as_rpc(request) } else { request }.timeout(REQUEST_TIME);
            if let Some(body) = body { request.json(body) } else { request }
        };
        reply::json(self.send(route, finish).await?).await
    }

    pub(super) fn as_rpc(&self, request: RequestBuilder) -> RequestBuilder {
        let request = request.header(header::CONNECT_VERSION, "1");
        if self.needs_user() { request.basic_auth("user", Some("")) } else { request }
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

pub(super) fn with_query(path: String, pairs: &[(impl AsRef<str>, impl AsRef<str>)]) -> String {
    if pairs.is_empty() {
        return path;
    }
    let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
    format!("{path}?{query}")
}
