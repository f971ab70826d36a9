//! Decides which calls are traced.

use http::HeaderMap;
use opentelemetry::trace::{Link, SpanContext, SpanKind, TraceContextExt};
use opentelemetry::{Context, KeyValue, TraceFlags, TraceId};
use opentelemetry_sdk::trace::{Sampler, SamplingResult, ShouldSample};

use super::environment::{variable, warn_unsupported};

const SDK_SAMPLERS: [&str; 6] = [
    "always_on",
    "always_off",
    "traceidratio",
    "parentbased_always_on",
    "parentbased_always_off",
    "parentbased_traceidratio",
];

/// The B3 propagator marks these two states with trace flags that it does not export.
const B3_DEFERRED: u8 = 0x02;
const B3_DEBUG: u8 = 0x04;

/// Whether `OTEL_TRACES_SAMPLER` names a sampler, which the SDK then builds by itself.
pub(super) fn sdk_chooses_sampler() -> bool {
    let Some(name) = variable("OTEL_TRACES_SAMPLER") else { return false };
    if !SDK_SAMPLERS.contains(&name.as_str()) {
        warn_unsupported("OTEL_TRACES_SAMPLER", &name, &SDK_SAMPLERS);
        return false;
    }
    let is_number = |text: String| text.parse::<f64>().is_ok();
    if name.ends_with("traceidratio") && !variable("OTEL_TRACES_SAMPLER_ARG").is_none_or(is_number) {
        tracing::warn!("OTEL_TRACES_SAMPLER_ARG is ignored: write a number from 0 to 1");
    }
    true
}

/// Follows the caller's decision, and traces this share of the calls that bring none.
#[derive(Clone, Debug)]
pub(super) struct CallerOrShare(pub f64);

impl ShouldSample for CallerOrShare {
    fn should_sample(
        &self,
        parent: Option<&Context>,
        trace: TraceId,
        name: &str,
        kind: &SpanKind,
        attributes: &[KeyValue],
        links: &[Link],
    ) -> SamplingResult {
        let sampler = match parent.and_then(decision) {
            Some(true) => Sampler::AlwaysOn,
            Some(false) => Sampler::AlwaysOff,
            None => Sampler::TraceIdRatioBased(self.0),
        };
        sampler.should_sample(parent, trace, name, kind, attributes, links)
    }
}

/// B3 can send a decision with no ids (`b3: 0`), or ids with no decision. A span context can hold neither.
struct B3Decision(Option<bool>);

fn decision(parent: &Context) -> Option<bool> {
    let span = parent.span();
    let span = span.span_context();
    let is_our_own = span.is_valid() && !span.is_remote();
    match parent.get::<B3Decision>() {
        Some(B3Decision(decision)) if !is_our_own => *decision,
        _ => span.is_valid().then(|| span.is_sampled()),
    }
}

/// Notes a B3 caller's decision, and clears the propagator's own flags, which our spans would inherit and export.
pub(super) fn with_b3_decision(context: &Context, headers: &HeaderMap) -> Context {
    let span = context.span();
    let caller = span.span_context();
    if !caller.is_valid() {
        let word = headers.get("b3").or_else(|| headers.get("x-b3-sampled")).and_then(|value| value.to_str().ok());
        return context.with_value(B3Decision(match word {
            Some("1" | "d" | "true") => Some(true),
            Some("0" | "false") => Some(false),
            _ => None,
        }));
    }
    let flags = caller.trace_flags().to_u8();
    let sampled = caller.is_sampled() || flags & B3_DEBUG != 0;
    let plain_flags = TraceFlags::default().with_sampled(sampled);
    let plain = SpanContext::new(caller.trace_id(), caller.span_id(), plain_flags, true, caller.trace_state().clone());
    context.with_remote_span_context(plain).with_value(B3Decision((flags & B3_DEFERRED == 0).then_some(sampled)))
}
