//! Requests to the control plane: the only place that the account's key is sent to.

use std::{sync::Arc, time::Duration};

use http::{HeaderMap, Method, header::RETRY_AFTER};
use naftiko_e2b_wire::header::{IDEMPOTENCY_KEY, NEXT_TOKEN};
use reqwest::Response;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{
    Endpoints, REQUEST_TIME, random_name,
    reply::{self, Complaint},
    retry::{Attempts, Repeat},
    sandbox::with_query,
};
use crate::Error;

/// E2B allows itself 70 seconds to start, pause or copy a sandbox.
const POST_TIME: Duration = Duration::from_secs(75);
const MAX_PAGES: usize = 50;

/// A control plane and a credential for it. It has no `Debug`, since it holds the key.
#[derive(Clone)]
pub struct Account {
    pub endpoints: Arc<Endpoints>,
    pub headers: HeaderMap,
    pub query: Vec<(String, String)>,
}

pub(super) struct Request {
    method: Method,
    path: String,
    query: Vec<(String, String)>,
    body: Option<Value>,
    repeat: Repeat,
}

impl Request {
    pub fn new(method: Method, path: impl Into<String>) -> Self {
        Self { method, path: path.into(), query: Vec::new(), body: None, repeat: Repeat::Safe }
    }

    pub fn post(path: impl Into<String>, body: &impl Serialize, repeat: Repeat) -> Self {
        Self { body: serde_json::to_value(body).ok(), repeat, ..Self::new(Method::POST, path) }
    }
}

/// A success, or the last refusal.
pub(super) type Answer = Result<Response, Complaint>;

impl Account {
    /// Tells accounts apart, so that what one knows of a sandbox is not lent to another.
    pub fn fingerprint(&self) -> [u8; 32] {
        let mut hash = Sha256::new_with_prefix(self.endpoints.api());
        self.credentials().for_each(|value| hash.update([value, "\n"].concat()));
        hash.finalize().into()
    }

    fn credentials(&self) -> impl Iterator<Item = &str> {
        let headers = self.headers.values().filter_map(|value| str::from_utf8(value.as_bytes()).ok());
        headers.chain(self.query.iter().map(|(_, value)| value.as_str()))
    }

    pub(super) async fn send(&self, request: &Request) -> Result<Answer, Error> {
        let query = [&self.query[..], &request.query].concat();
        let url = with_query(format!("{}{}", self.endpoints.api(), request.path), &query);
        let key = (request.repeat == Repeat::Keyed).then(random_name).transpose()?;
        // A key may be echoed without its scheme, such as `Bearer`.
        let secrets: Vec<_> = self.credentials().filter_map(|value| value.rsplit(' ').next()).collect();
        let mut attempts = Attempts::new(request.repeat);
        loop {
            let mut builder = self.endpoints.request(request.method.clone(), &url).await?.headers(self.headers.clone());
            builder = match &request.body {
                Some(body) => builder.json(body).timeout(POST_TIME),
                None => builder.timeout(REQUEST_TIME),
            };
            if let Some(key) = &key {
                builder = builder.header(IDEMPOTENCY_KEY, key);
            }
            let pause = match builder.send().await {
                Ok(response) if response.status().is_success() => return Ok(Ok(response)),
                Ok(response) => {
                    let complaint = Complaint::read(response, &secrets).await;
                    let Some(pause) = attempts.after_refusal(&complaint) else { return Ok(Err(complaint)) };
                    pause
                }
                Err(error) => attempts.after_break(&error).ok_or(error)?,
            };
            tokio::time::sleep(pause).await;
        }
    }

    /// Every item of a list that comes in pages.
    pub(super) async fn list<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &[(String, String)],
        context: &str,
    ) -> Result<Vec<T>, Error> {
        let (mut items, mut request) = (Vec::new(), Request { query: query.into(), ..Request::new(Method::GET, path) });
        for _ in 0..MAX_PAGES {
            let response = self.send(&request).await?.map_err(|complaint| refusal(complaint, context))?;
            let next = response.headers().get(NEXT_TOKEN).and_then(|token| token.to_str().ok()).map(str::to_owned);
            items.extend(reply::json::<Vec<T>>(response).await?);
            let Some(next) = next.filter(|token| !token.is_empty()) else { return Ok(items) };
            request.query = [query, &[("nextToken".into(), next)]].concat();
        }
        Err(Error::Broken(format!("{context}: the list has more than {MAX_PAGES} pages")))
    }
}

/// `context` says what failed.
pub(super) fn refusal(complaint: Complaint, context: &str) -> Error {
    let cure = match complaint.status {
        401 => {
            "The API key was refused. Set the variable that the file's `authentication` names (usually \
             E2B_API_KEY) to a key from E2B's dashboard, or run code on this machine with `--sandbox local`"
        }
        429 if complaint.header(RETRY_AFTER.as_str()).is_some() => "Too many requests: try again shortly",
        429 => return Error::AtQuota(complaint.into_error(context, "").to_string()),
        _ => "",
    };
    complaint.into_error(context, cure)
}

/// As `refusal`, for a request that names the sandbox `id`.
pub(super) fn refusal_about(id: &str, complaint: Complaint, context: &str) -> Error {
    match complaint.status {
        404 => Error::Gone(id.into()),
        400 if complaint.says("max instance length exceeded") => Error::Gone(id.into()),
        _ => refusal(complaint, context),
    }
}
