//! How long, and by whom, a resource that was read may be kept.

use std::time::SystemTime;

use http::HeaderMap;
use http::header::{AGE, CACHE_CONTROL, DATE, EXPIRES};
use naftiko_engine::Call;
use rmcp::ErrorData;
use rmcp::model::{CacheScope, ReadResourceResult};

use super::view::View;

impl View {
    pub async fn read_with_hints(
        self: &std::sync::Arc<Self>,
        uri: &str,
        call: Call,
    ) -> Result<ReadResourceResult, ErrorData> {
        let read = self.read_resource(uri, call).await?;
        // A skill's files are not a resource's, and may have been written for this caller.
        let is_for_all = read.resource.as_ref().map_or(!self.has_rules, |resource| resource.authorization.is_none());
        let own = read.resource.map(|resource| resource.cache).unwrap_or_default();
        let mut ttl_ms = own.ttl_ms.map_or(self.ttl_ms(), u64::from);
        let mut is_public =
            is_for_all && own.scope.or(self.offer.cache_scope) == Some(naftiko_plan::CacheScope::Public);
        if let Some(headers) = read.headers.filter(|_| own.from_upstream) {
            ttl_ms = seconds_left(&headers).map_or(ttl_ms, |seconds| seconds.saturating_mul(1000));
            is_public &= directive(&headers, "private").is_none();
        }
        let scope = if is_public { CacheScope::Public } else { CacheScope::Private };
        Ok(ReadResourceResult::new(vec![read.contents]).with_ttl_ms(ttl_ms).with_cache_scope(scope))
    }
}

/// None if the upstream does not say. What cannot be read counts as stale, as HTTP has it.
fn seconds_left(headers: &HeaderMap) -> Option<u64> {
    if directive(headers, "no-store").or(directive(headers, "no-cache")).is_some() {
        return Some(0);
    }
    let text = |name| headers.get(name)?.to_str().ok();
    let lifetime = match directive(headers, "max-age") {
        Some(seconds) => seconds.parse().unwrap_or(0),
        None => {
            let sent = text(DATE).and_then(|date| httpdate::parse_http_date(date).ok()).unwrap_or_else(SystemTime::now);
            let end = httpdate::parse_http_date(text(EXPIRES)?).ok();
            end.and_then(|end| end.duration_since(sent).ok()).unwrap_or_default().as_secs()
        }
    };
    Some(lifetime.saturating_sub(text(AGE).and_then(|age| age.parse().ok()).unwrap_or(0)))
}

/// The value of a directive of `Cache-Control`, which is empty if it has none.
fn directive<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    let all = headers
        .get_all(CACHE_CONTROL)
        .into_iter()
        .filter_map(|line| line.to_str().ok())
        .flat_map(|line| line.split(','));
    let mut pairs = all.map(|one| one.split_once('=').unwrap_or((one, "")));
    pairs.find(|(key, _)| key.trim().eq_ignore_ascii_case(name)).map(|(_, value)| value.trim_matches([' ', '"']))
}
