//! The request that a `forward` route passes on.

use http::{HeaderMap, HeaderName, header};
use naftiko_engine::{CallError, Forwarded, HttpRequest, RequestPurpose};
use naftiko_plan::Credential;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::{headers, url};
use crate::Exchange;

/// What would end the path, or be read as a slash.
const NOT_IN_PATH: &AsciiSet = &CONTROLS.add(b' ').add(b'?').add(b'#').add(b'\\');

pub fn build(exchange: &Exchange<'_>, sent: &Forwarded, trusted: &[HeaderName]) -> Result<HttpRequest, CallError> {
    let frame = exchange.invocation.arguments;
    let mut target = url::path(exchange, frame)?;
    if !sent.path.is_empty() {
        // Some servers decode before they resolve, so `%2e%2e%2f` counts too.
        if url::has_dot_segment(&percent_decode_str(&sent.path).decode_utf8_lossy()) {
            return Err(CallError::bad_arguments("the path cannot hold `.` or `..` as a segment".to_owned()));
        }
        target.truncate(target.trim_end_matches('/').len());
        target.push('/');
        target.extend(utf8_percent_encode(sent.path.trim_start_matches('/'), NOT_IN_PATH));
    }
    let own = url::query(exchange, frame)?;
    let mut url = url::join(exchange, &target, &own)?;
    if let Some(theirs) = sent.query.as_ref().filter(|query| !query.is_empty()) {
        // To S3 a query such as `?acl` or `?policy` is another operation, which our key would sign.
        if matches!(exchange.credential, Some(Credential::AwsSigV4(_))) {
            return Err(CallError::bad_arguments("this route signs what it forwards, and so takes no query"));
        }
        // The file's parameters are not the caller's to replace.
        let is_ours = |pair: &str| own.split('&').any(|ours| url::name_of(ours) == url::name_of(pair));
        let pairs = own.split('&').chain(theirs.split('&').filter(|pair| !is_ours(pair)));
        url.set_query(Some(&pairs.filter(|pair| !pair.is_empty()).collect::<Vec<_>>().join("&")));
    }
    url::add_key(&mut url, exchange);

    let passed: Vec<HeaderName> = [header::ACCEPT, header::CONTENT_TYPE, header::CONTENT_ENCODING]
        .into_iter()
        .chain(trusted.iter().cloned())
        .collect();
    let mut headers = headers::build(exchange, frame, None, &passed)?;
    headers::state_empty_body(&mut headers, &sent.method, &sent.body);
    let (operation, method, body) = (exchange.name().clone(), sent.method.clone(), sent.body.clone());
    Ok(HttpRequest { operation, method, url, headers, body, purpose: RequestPurpose::First })
}

/// Keeps what describes the content. Cookies, challenges and the like are between us and the upstream.
pub fn reply_headers(all: &HeaderMap, trusted: &[HeaderName]) -> HeaderMap {
    const PASSED: [HeaderName; 9] = [
        header::CONTENT_TYPE,
        header::CONTENT_DISPOSITION,
        header::CONTENT_ENCODING,
        header::CONTENT_LANGUAGE,
        header::CONTENT_RANGE,
        header::ETAG,
        header::LAST_MODIFIED,
        header::RETRY_AFTER,
        header::ALLOW,
    ];
    all.iter()
        .filter(|(name, _)| PASSED.contains(name) || trusted.contains(name) && !headers::frames_the_message(name))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}
