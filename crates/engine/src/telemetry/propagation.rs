//! Chooses the headers that carry a trace: W3C's, or Zipkin's B3.

use http::HeaderMap;
use naftiko_plan::Propagation;
use opentelemetry::Context;
use opentelemetry::propagation::{Injector, TextMapCompositePropagator, TextMapPropagator};
use opentelemetry::trace::TraceContextExt;
use opentelemetry_http::{HeaderExtractor, HeaderInjector};
use opentelemetry_propagator_b3::B3Encoding::{MultipleHeader, SingleHeader};
use opentelemetry_sdk::propagation::{BaggagePropagator, TraceContextPropagator};

use super::environment::choices;

type Format = Box<dyn TextMapPropagator + Send + Sync>;

pub(super) struct Propagator {
    readers: TextMapCompositePropagator,
    writers: TextMapCompositePropagator,
    writes_b3_multi: bool,
    pub reads_b3: bool,
}

impl Propagator {
    /// `OTEL_PROPAGATORS` wins over what the file declares.
    pub fn new(declared: Propagation) -> Self {
        let mut names = choices("OTEL_PROPAGATORS", &["tracecontext", "baggage", "b3", "b3multi", "none"]);
        if names.is_empty() {
            names.push(match declared {
                Propagation::W3c => "tracecontext",
                Propagation::B3 => "b3",
            });
        }
        let is_b3 = |name: &&str| name.starts_with("b3");
        // Each B3 propagator refuses a spelling that the other reads (`d`, `true`), so both get to read.
        let readers = names.iter().flat_map(|name| if is_b3(name) { vec!["b3multi", "b3"] } else { vec![*name] });
        Self {
            readers: TextMapCompositePropagator::new(readers.filter_map(format_named).collect()),
            writers: TextMapCompositePropagator::new(names.iter().copied().filter_map(format_named).collect()),
            writes_b3_multi: names.contains(&"b3multi"),
            reads_b3: names.iter().any(is_b3),
        }
    }

    /// A malformed header counts as none.
    pub fn extract(&self, headers: &HeaderMap) -> Context {
        self.readers.extract_with_context(&Context::new(), &HeaderExtractor(headers))
    }

    pub fn inject(&self, context: &Context, headers: &mut HeaderMap) {
        // With no trace, B3 would send `b3: 0`, which forbids the upstream to start one.
        if context.span().span_context().is_valid() {
            let mut wanted = WantedHeaders { headers: HeaderInjector(headers), wants_b3_multi: self.writes_b3_multi };
            self.writers.inject_context(context, &mut wanted);
        }
    }
}

fn format_named(name: &str) -> Option<Format> {
    Some(match name {
        "tracecontext" => Box::new(TraceContextPropagator::new()),
        "baggage" => Box::new(BaggagePropagator::new()),
        "b3" => Box::new(opentelemetry_propagator_b3::Propagator::with_encoding(SingleHeader)),
        "b3multi" => Box::new(opentelemetry_propagator_b3::Propagator::with_encoding(MultipleHeader)),
        _ => return None,
    })
}

/// Leaves out what the propagators write unasked: an empty `tracestate`, and `X-B3-*` beside the single `b3`.
struct WantedHeaders<'a> {
    headers: HeaderInjector<'a>,
    wants_b3_multi: bool,
}

impl Injector for WantedHeaders<'_> {
    fn set(&mut self, name: &str, value: String) {
        if !value.is_empty() && (self.wants_b3_multi || !name.starts_with("x-b3-")) {
            self.headers.set(name, value);
        }
    }
}
