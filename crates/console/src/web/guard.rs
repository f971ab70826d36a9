//! Lets in only the console's own page, and tells the browser to let that page do little.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use http::header::{self, HeaderName};
use http::{HeaderValue, StatusCode};
use subtle::ConstantTimeEq;

/// Trusted types make the browser refuse `innerHTML` and its kin, so no slip in a script can turn text into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
    connect-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";
const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];
const NO_TOKEN: &str = "This is the console of naftiko-rs. Open the whole address that `serve --console` printed. \
    It is new at each start.\n";

/// The token is the first segment of every path. A cookie would also go to every other port of this machine.
pub(super) fn around(routes: Router, token: Arc<str>) -> Router {
    Router::new()
        .nest(&format!("/{token}/"), routes)
        .fallback(StatusCode::NOT_FOUND)
        .layer(from_fn_with_state(token, guard))
}

async fn guard(State(token): State<Arc<str>>, request: Request, next: Next) -> Response {
    let mut response = match refusal(&request, &token) {
        Some(why) => (StatusCode::FORBIDDEN, why).into_response(),
        // The page's links are relative, and so need the final slash.
        None if request.uri().path().len() == 1 + token.len() => Redirect::to(&format!("/{token}/")).into_response(),
        None => next.run(request).await,
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(HeaderName::from_static(name)).or_insert(HeaderValue::from_static(value));
    }
    response
}

fn refusal(request: &Request, token: &str) -> Option<&'static str> {
    let headers = request.headers();
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    // Any port will do, since a tunnel may change it.
    let name = host.rsplit_once(':').map_or(host, |(name, _port)| name);
    let given = request.uri().path().split('/').nth(1).unwrap_or_default();
    if !["127.0.0.1", "localhost", "[::1]"].contains(&name) {
        Some("The console answers only as 127.0.0.1 or localhost.\n")
    } else if headers.get_all(header::ORIGIN).iter().any(|origin| *origin != format!("http://{host}")) {
        Some("Pages from elsewhere may not use the console.\n")
    } else {
        (!bool::from(given.as_bytes().ct_eq(token.as_bytes()))).then_some(NO_TOKEN)
    }
}
