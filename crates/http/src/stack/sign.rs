//! The layer that signs a request with AWS Signature Version 4.

use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{
    PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningSettings, UriPathNormalizationMode,
};
use aws_sigv4::sign::v4;
use http::{HeaderName, HeaderValue, header};
use naftiko_engine::{CallError, HttpReply, HttpRequest};
use naftiko_plan::{AwsKey, Credential};
use naftiko_template::{MASK, Secret};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use url::Url;

use super::{Failure, Layer, Trip};
use crate::request::url::has_dot_segment;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const RESERVED_IN_KEY: &AsciiSet = &RESERVED.remove(b'/');
const DATE: HeaderName = HeaderName::from_static("x-amz-date");

pub(super) struct Sign<L>(pub L);

impl<L: Layer> Layer for Sign<L> {
    async fn send(&self, trip: Trip<'_>, request: &HttpRequest) -> Result<HttpReply, Failure> {
        match &trip.exchange.credential {
            Some(Credential::AwsSigV4(key)) if trip.takes_our_credential() => {
                Box::pin(async { self.0.send(trip, &signed(request, key).map_err(Failure::Call)?).await }).await
            }
            _ => self.0.send(trip, request).await,
        }
    }
}

fn signed(request: &HttpRequest, key: &AwsKey<&Secret>) -> Result<HttpRequest, CallError> {
    let mut request = request.clone();
    spell_canonically(&mut request.url, key.is_s3())?;
    let failed = |cause| CallError::internal(format!("`{}` cannot be signed: {cause}", request.operation));
    for (name, value) in signature_headers(&request, key).map_err(failed)? {
        request.headers.insert(name, value);
    }
    // A dry run or a test has no key, and must show the same request every time.
    if key.secret.reveal() == MASK {
        let AwsKey { region, service, .. } = key;
        let shown =
            format!("AWS4-HMAC-SHA256 Credential={MASK}/{MASK}/{region}/{service}/aws4_request, Signature={MASK}");
        request.headers.insert(header::AUTHORIZATION, shown.parse().unwrap_or(HeaderValue::from_static(MASK)));
        request.headers.insert(DATE, HeaderValue::from_static(MASK));
    }
    Ok(request)
}

/// Servers decode a URL and spell it anew before they check it, so it is sent and signed in that spelling. For S3 that
/// goes for the path too, where `%2F` is a slash.
fn spell_canonically(url: &mut Url, is_s3: bool) -> Result<(), CallError> {
    let spell = |text: &str, set| percent_encode(&percent_decode_str(text).collect::<Vec<_>>(), set).to_string();
    if is_s3 {
        let path = spell(url.path(), RESERVED_IN_KEY);
        if has_dot_segment(&path) {
            return Err(CallError::bad_arguments("the path cannot hold `.` or `..` as a segment"));
        }
        url.set_path(&path);
    }
    if let Some(query) = url.query().map(|query| query.replace('+', "%20")) {
        let pair = |pair: &str| pair.splitn(2, '=').map(|part| spell(part, RESERVED)).collect::<Vec<_>>().join("=");
        url.set_query(Some(&query.split('&').filter(|it| !it.is_empty()).map(pair).collect::<Vec<_>>().join("&")));
    }
    Ok(())
}

fn signature_headers(
    request: &HttpRequest,
    key: &AwsKey<&Secret>,
) -> Result<Vec<(HeaderName, HeaderValue)>, Box<dyn std::error::Error>> {
    let mut settings = SigningSettings::default();
    if key.is_s3() {
        settings.percent_encoding_mode = PercentEncodingMode::Single;
        settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
    }
    // These refuse a request that does not state its body's digest.
    if key.is_s3() || matches!(&*key.service, "aoss" | "glacier") {
        settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
    }
    let session = key.session_token.map(|token| token.reveal().to_owned());
    let identity = Credentials::new(key.id.reveal(), key.secret.reveal(), session, None, "capability").into();
    let parameters = v4::SigningParams::builder().identity(&identity).region(&key.region).name(&key.service);
    let parameters = parameters.time(SystemTime::now()).settings(settings).build()?.into();
    // A proxy on the way may set its own trace headers.
    let headers = request.headers.iter().filter(|(name, _)| !matches!(name.as_str(), "traceparent" | "tracestate"));
    let headers = headers.filter_map(|(name, value)| Some((name.as_str(), str::from_utf8(value.as_bytes()).ok()?)));
    let body = if key.unsigned_payload { SignableBody::UnsignedPayload } else { SignableBody::Bytes(&request.body) };
    let signable = SignableRequest::new(request.method.as_str(), request.url.as_str(), headers, body)?;
    let (instructions, _) = aws_sigv4::http_request::sign(signable, &parameters)?.into_parts();
    instructions.headers().map(|(name, value)| Ok((name.parse()?, value.parse()?))).collect()
}
