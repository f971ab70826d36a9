//! The control plane: the only place that the account's key is sent to.

use std::{convert::identity, sync::Arc, time::Duration};

use http::{HeaderMap, Method, StatusCode, header::RETRY_AFTER};
use naftiko_e2b_wire::{
    control::{self as wire, NewSandbox, SandboxInfo, Timeout},
    header, is_sandbox_id,
};
use reqwest::{RequestBuilder, Response};
use sha2::{Digest, Sha256};

use super::{
    Endpoints, REQUEST_TIME,
    reply::{self, Complaint},
};
use crate::Error;

const RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// A caller would rather hear of a longer wait than sit through it.
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// A control plane and a credential for it. It has no `Debug`, since it holds the key.
#[derive(Clone)]
pub struct Account {
    pub endpoints: Arc<Endpoints>,
    pub headers: HeaderMap,
    pub query: Vec<(String, String)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Repeat {
    Safe,
    /// Only when the request certainly had no effect.
    IfTurnedAway,
}

impl Account {
    /// Tells accounts apart, so that what one knows of a sandbox is not lent to another.
    pub fn fingerprint(&self) -> [u8; 32] {
        let mut hash = Sha256::new_with_prefix(self.endpoints.api());
        self.credentials().for_each(|value| hash.update([value, "\n"].concat()));
        hash.finalize().into()
    }

    pub async fn create(&self, wanted: &NewSandbox) -> Result<wire::Sandbox, Error> {
        let response = self.send(Repeat::IfTurnedAway, Method::POST, "", |request| request.json(wanted)).await?;
        let made: wire::Sandbox = reply::json(self.accepted(response, "cannot create a sandbox").await?).await?;
        if !is_sandbox_id(&made.sandbox_id) {
            return Err(Error::Broken("the new sandbox has an id that is not lower-case letters and digits".into()));
        }
        Ok(made)
    }

    /// Fetches a sandbox's tokens and makes it live for at least `life`. Also says whether it had been paused.
    pub async fn connect(&self, id: &str, life: Duration) -> Result<(wire::Sandbox, bool), Error> {
        let (path, body) = (format!("/{id}/connect"), Timeout { timeout: Some(life.as_secs()) });
        let response = self.send(Repeat::Safe, Method::POST, &path, |request| request.json(&body)).await?;
        let response = self.found(response, id, "cannot connect to the sandbox").await?;
        let resumed = response.status() == StatusCode::CREATED;
        Ok((wire::Sandbox { sandbox_id: id.into(), ..reply::json(response).await? }, resumed))
    }

    pub async fn info(&self, id: &str) -> Result<SandboxInfo, Error> {
        let response = self.send(Repeat::Safe, Method::GET, &format!("/{id}"), identity).await?;
        reply::json(self.found(response, id, "cannot look up the sandbox").await?).await
    }

    pub async fn kill(&self, id: &str) -> Result<(), Error> {
        let response = self.send(Repeat::Safe, Method::DELETE, &format!("/{id}"), identity).await?;
        self.found(response, id, "cannot kill the sandbox").await.map(drop)
    }

    fn credentials(&self) -> impl Iterator<Item = &str> {
        let headers = self.headers.values().filter_map(|value| str::from_utf8(value.as_bytes()).ok());
        headers.chain(self.query.iter().map(|(_, value)| value.as_str()))
    }

    async fn send(
        &self,
        repeat: Repeat,
        method: Method,
        path: &str,
        finish: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Response, Error> {
        let url = super::sandbox::with_query(format!("{}/sandboxes{path}", self.endpoints.api()), &self.query);
        let mut attempt = 0;
        loop {
            let request = self.endpoints.request(method.clone(), &url).await?;
            let answer = finish(request.headers(self.headers.clone()).timeout(REQUEST_TIME)).send().await;
            let backoff = FIRST_PAUSE * 2u32.pow(attempt);
            let pause = match &answer {
                Ok(response) => pause_after(response, repeat, backoff),
                Err(error) => {
                    (!error.is_timeout() && (error.is_connect() || repeat == Repeat::Safe)).then_some(backoff)
                }
            };
            match pause.filter(|_| attempt < RETRIES) {
                Some(pause) => tokio::time::sleep(pause).await,
                None => return Ok(answer?),
            }
            attempt += 1;
        }
    }

    async fn found(&self, response: Response, id: &str, context: &str) -> Result<Response, Error> {
        if response.status() == StatusCode::NOT_FOUND {
            return Err(Error::Gone(id.into()));
        }
        self.accepted(response, context).await
    }

    async fn accepted(&self, response: Response, context: &str) -> Result<Response, Error> {
        let cure = match response.status().as_u16() {
            200..300 => return Ok(response),
            401 => {
                "The API key was refused. Set the variable that the file's `authentication` names (usually \
                 E2B_API_KEY) to a key from E2B's dashboard, or run code on this machine with `--sandbox local`"
            }
            429 if response.headers().contains_key(RETRY_AFTER) => "Too many requests: try again shortly",
            429 => "The account has as many sandboxes as it may. Reuse one by its `sandboxID`, or kill one",
            _ => "",
        };
        // A key may be echoed without its scheme, such as `Bearer`.
        let secrets: Vec<_> = self.credentials().filter_map(|value| value.rsplit(' ').next()).collect();
        Err(Complaint::read(response, &secrets).await.into_error(context, cure))
    }
}

/// How long to wait before repeating the request, if it should be repeated.
fn pause_after(response: &Response, repeat: Repeat, backoff: Duration) -> Option<Duration> {
    let text = |name: &str| response.headers().get(name).and_then(|value| value.to_str().ok());
    let asked = text(RETRY_AFTER.as_str()).and_then(|seconds| seconds.trim().parse().ok()).map(Duration::from_secs);
    let pause = match response.status().as_u16() {
        _ if text(header::SHOULD_RETRY) == Some("false") => None,
        // Without `Retry-After` it is the quota of sandboxes, which a short wait does not free.
        429 => asked,
        409 | 502..=504 if repeat == Repeat::Safe => asked.or(Some(backoff)),
        _ => None,
    };
    pause.filter(|pause| *pause <= LONGEST_PAUSE)
}
