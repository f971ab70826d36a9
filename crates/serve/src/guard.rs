//! Checks the credential that a listener demands, and takes it out of the request.

use crate::oauth::ResourceServer;
use crate::problem::Problem;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use http::header::{AUTHORIZATION, COOKIE, WWW_AUTHENTICATE};
use http::request::Parts;
use http::{HeaderMap, HeaderValue, StatusCode, Uri};
use naftiko_engine::{Caller, Engine};
use naftiko_plan::{AcceptedKey, Guard, Listener, NamedCaller, Placement};
use naftiko_template::Secret;
use sha2::{Digest, Sha256};
use std::sync::Arc;
use subtle::ConstantTimeEq;

pub(crate) enum Gate {
    Open,
    Bearer(Expected),
    Basic(Expected),
    ApiKey { name: String, placement: Placement, keys: Expected },
    OAuth(Box<ResourceServer>),
}

/// Digests are compared, so that the time taken tells nothing of the secret, its length included.
pub(crate) struct Expected(Vec<([u8; 32], Option<Arc<Caller>>)>);

impl Expected {
    fn new(keys: Vec<AcceptedKey<Secret>>) -> Self {
        let known = |NamedCaller { name, claims }| Arc::new(Caller { name, claims, token: None });
        Self(keys.into_iter().map(|key| (Sha256::digest(key.secret.reveal()).into(), key.caller.map(known))).collect())
    }

    /// If the credential is a named caller's, the request is marked as theirs.
    fn admits(&self, presented: impl AsRef<[u8]>, request: &mut Parts) -> bool {
        let presented = Sha256::digest(presented);
        let Some((_, caller)) = self.0.iter().find(|(known, _)| known.as_slice().ct_eq(&presented).into()) else {
            return false;
        };
        if let Some(caller) = caller {
            request.extensions.insert(caller.clone());
        }
        true
    }
}

impl Gate {
    pub fn new(listener: &Listener, engine: &Engine) -> Self {
        match listener.guard.as_ref().map(|guard| guard.map(|name| engine.secrets().get(name).clone())) {
            None => Self::Open,
            Some(Guard::Bearer(tokens)) => Self::Bearer(Expected::new(tokens)),
            Some(Guard::Basic { username, password }) => {
                let secret = Secret::new(format!("{}:{}", username.reveal(), password.reveal()));
                Self::Basic(Expected::new(vec![AcceptedKey { secret, caller: None }]))
            }
            Some(Guard::ApiKey { name, placement, keys }) => {
                Self::ApiKey { name, placement, keys: Expected::new(keys) }
            }
            Some(Guard::OAuth { settings, client }) => Self::OAuth(Box::new(ResourceServer::new(
                *settings,
                listener.demands_scopes,
                client,
                engine.transport().clone(),
            ))),
        }
    }

    /// Tells a caller whom a rule has refused what to ask its authorization server for.
    pub fn add_challenge(&self, response: &mut Response) {
        if let Self::OAuth(server) = self
            && let Some(lack) = response.extensions_mut().remove()
        {
            response.headers_mut().insert(WWW_AUTHENTICATE, server.ask_for(&lack));
        }
    }

    /// The reply to send in place of serving the request, if there is one. A guard that tells callers apart puts an
    /// `Arc<Caller>` in the request's extensions.
    pub async fn intercept(&self, request: &mut Parts) -> Option<Response> {
        match self {
            Self::Open => None,
            Self::Bearer(token) => {
                let presented = take_authorization(&mut request.headers, "Bearer");
                (!presented.is_some_and(|presented| token.admits(presented, request)))
                    .then(|| refusal("send a valid token as `Authorization: Bearer …`", r#"Bearer realm="naftiko""#))
            }
            Self::Basic(pair) => {
                let presented = take_authorization(&mut request.headers, "Basic");
                let decoded = presented.and_then(|presented| BASE64_STANDARD.decode(presented).ok());
                (!decoded.is_some_and(|decoded| pair.admits(decoded, request))).then(|| {
                    refusal("send a valid user name and password", r#"Basic realm="naftiko", charset="UTF-8""#)
                })
            }
            Self::ApiKey { name, placement, keys } => {
                let presented = match placement {
                    Placement::Header => request.headers.remove(name.as_str()).map(|key| key.as_bytes().to_vec()),
                    Placement::Query => take_query(&mut request.uri, name),
                    Placement::Cookie => take_cookie(&mut request.headers, name),
                    Placement::Body => None,
                };
                (!presented.is_some_and(|presented| keys.admits(presented, request))).then(|| {
                    let detail = format!("send a valid key in the {} as `{name}`", placement.name());
                    refusal(&detail, r#"ApiKey realm="naftiko""#)
                })
            }
            Self::OAuth(server) => Box::pin(server.intercept(request)).await,
        }
    }
}

fn refusal(detail: &str, challenge: &'static str) -> Response {
    let challenge = HeaderValue::from_static(challenge);
    Problem::new(StatusCode::UNAUTHORIZED, detail).with_header(WWW_AUTHENTICATE, challenge).into_response()
}

pub(crate) fn take_authorization(headers: &mut HeaderMap, scheme: &str) -> Option<String> {
    let value = headers.remove(AUTHORIZATION)?;
    let (given, credential) = std::str::from_utf8(value.as_bytes()).ok()?.split_once(' ')?;
    given.eq_ignore_ascii_case(scheme).then(|| credential.trim().to_owned())
}

fn take_query(uri: &mut Uri, name: &str) -> Option<Vec<u8>> {
    let (mut key, mut kept) = (None, Vec::new());
    for pair in uri.query()?.split('&') {
        match form_urlencoded::parse(pair.as_bytes()).next() {
            Some((given, value)) if given == name => key = key.or(Some(value.as_bytes().to_vec())),
            _ => kept.push(pair),
        }
    }
    let rest = if kept.is_empty() { uri.path().to_owned() } else { format!("{}?{}", uri.path(), kept.join("&")) };
    *uri = rest.parse().ok()?;
    key
}

fn take_cookie(headers: &mut HeaderMap, name: &str) -> Option<Vec<u8>> {
    let key = cookies(headers).find(|(given, _)| *given == name)?.1.as_bytes().to_vec();
    let others = cookies(headers).filter(|(given, _)| *given != name);
    let kept: Vec<String> = others.map(|(name, value)| format!("{name}={value}")).collect();
    headers.remove(COOKIE);
    if !kept.is_empty() {
        headers.insert(COOKIE, kept.join("; ").parse().ok()?);
    }
    Some(key)
}

pub(crate) fn cookies(headers: &HeaderMap) -> impl Iterator<Item = (&str, &str)> {
    let lines = headers.get_all(COOKIE).into_iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(';')).filter_map(|pair| pair.trim().split_once('='))
}
