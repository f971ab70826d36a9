//! HTTP digest authentication. The last challenge is kept, so that most calls take one round trip.

use std::sync::{Mutex, PoisonError};

use digest_auth::{AuthContext, HttpMethod, WwwAuthenticateHeader};
use http::{HeaderMap, header};
use naftiko_engine::HttpRequest;
use naftiko_template::Secret;
use url::Position;

#[derive(Default)]
pub(super) struct ChallengeCache(Mutex<Option<WwwAuthenticateHeader>>);

impl ChallengeCache {
    /// The `Authorization` header, once a challenge is known.
    pub fn answer(&self, username: &Secret, password: &Secret, request: &HttpRequest) -> Option<String> {
        let target = &request.url[Position::BeforePath..Position::AfterQuery];
        let (method, body) = (HttpMethod::from(request.method.as_str()), Some(&*request.body));
        let context = AuthContext::new_with_method(username.reveal(), password.reveal(), target, body, method);
        let mut challenge = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        Some(challenge.as_mut()?.respond(&context).ok()?.to_header_string())
    }

    /// Whether the headers hold a challenge that we can answer.
    pub fn learn(&self, headers: &HeaderMap) -> bool {
        let offers = headers.get_all(header::WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
        let mut digests = offers.filter_map(|offer| offer.get(offer.to_ascii_lowercase().find("digest ")? + 7..));
        let Some(challenge) = digests.find_map(|parameters| digest_auth::parse(parameters).ok()) else { return false };
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(challenge);
        true
    }
}
