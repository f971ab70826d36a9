//! Trace context in headers: W3C's `traceparent`, or Zipkin's B3.

use http::{HeaderMap, HeaderValue};
use naftiko_plan::Propagation;

/// What a caller said of its trace.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Remote {
    /// The trace and the caller's span.
    pub ids: Option<(u128, u64)>,
    pub sampled: Option<bool>,
    /// W3C's `tracestate`, which is passed on as it came.
    pub state: Option<HeaderValue>,
}

/// A malformed header counts as none, as both standards ask.
pub(super) fn extract(format: Propagation, headers: &HeaderMap) -> Remote {
    let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let remote = match format {
        Propagation::W3c => text("traceparent")
            .and_then(read_traceparent)
            .map(|remote| Remote { state: headers.get("tracestate").cloned(), ..remote }),
        Propagation::B3 => match text("b3").map(|single| single.split('-').collect::<Vec<_>>()).as_deref() {
            Some([decision]) => Some(read_b3(None, None, Some(decision))),
            Some([trace, span, rest @ ..]) => Some(read_b3(Some(trace), Some(span), rest.first().copied())),
            _ => Some(read_b3(text("x-b3-traceid"), text("x-b3-spanid"), text("x-b3-sampled"))),
        },
    };
    remote.unwrap_or_default()
}

pub(super) fn inject(format: Propagation, trace: u128, span: u64, sampled: bool, headers: &mut HeaderMap) {
    let (name, value) = match format {
        Propagation::W3c => ("traceparent", format!("00-{trace:032x}-{span:016x}-0{}", u8::from(sampled))),
        Propagation::B3 => ("b3", format!("{trace:032x}-{span:016x}-{}", u8::from(sampled))),
    };
    if let Ok(value) = HeaderValue::try_from(value) {
        headers.insert(name, value);
    }
}

fn read_traceparent(text: &str) -> Option<Remote> {
    let mut fields = text.split('-');
    let mut field = |digits| hex(fields.next()?, digits);
    let (version, trace, span, flags) = (field(2)?, field(32)?, field(16)?, field(2)?);
    // Later versions may add fields.
    let well_formed = version != 0xff && (version != 0 || fields.next().is_none());
    Some(Remote { ids: Some(ids(trace, span).filter(|_| well_formed)?), sampled: Some(flags & 1 == 1), state: None })
}

fn read_b3(trace: Option<&str>, span: Option<&str>, decision: Option<&str>) -> Remote {
    let sampled = match decision {
        Some("1" | "d" | "true") => Some(true),
        Some("0" | "false") => Some(false),
        _ => None,
    };
    let ids = trace.zip(span).and_then(|(trace, span)| ids(hex(trace, 32).or_else(|| hex(trace, 16))?, hex(span, 16)?));
    Remote { ids, sampled, state: None }
}

fn ids(trace: u128, span: u128) -> Option<(u128, u64)> {
    (trace != 0 && span != 0).then_some((trace, u64::try_from(span).ok()?))
}

fn hex(text: &str, digits: usize) -> Option<u128> {
    let well_formed = text.len() == digits && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    u128::from_str_radix(text, 16).ok().filter(|_| well_formed)
}
