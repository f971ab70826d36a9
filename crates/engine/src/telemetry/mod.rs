//! Metrics and traces, under the official engine's names.
//!
//! One [`Telemetry`] serves the whole process. Until it is installed, a [`Span`] is an empty value: nothing is timed,
//! allocated or sent. Spans hold names from the files, hosts and statuses, never arguments, URLs or messages, so that
//! no secret can reach them.

mod collector;
mod environment;
mod exporter;
mod metrics;
mod propagation;
mod recent;
mod sampling;
mod span;
mod subject;
mod subscriber;
mod tracer;

use std::sync::Arc;

use arc_swap::ArcSwapOption;
use http::HeaderMap;
use naftiko_plan::Propagation;
use opentelemetry::Context;

pub use self::collector::Collector;
pub use self::recent::RecentTraces;
pub use self::span::Span;
pub(crate) use self::subscriber::CallSpans;

use self::metrics::Metrics;
use self::propagation::Propagator;
use self::tracer::Tracer;
use crate::Transport;

static INSTALLED: ArcSwapOption<Telemetry> = ArcSwapOption::const_empty();

/// What the files ask for. `OTEL_TRACES_SAMPLER` and `OTEL_PROPAGATORS` win over it.
#[derive(Clone, PartialEq)]
pub struct Settings {
    /// What metric and attribute names start with: `naftiko` or `ikanos`.
    pub prefix: &'static str,
    /// The share of new traces that are recorded. A caller's own decision wins.
    pub sampling: f64,
    pub propagation: Propagation,
    pub buffer_size: usize,
    pub collector: Option<Collector>,
}

pub struct Telemetry {
    settings: Settings,
    metrics: Metrics,
    recent: RecentTraces,
    propagator: Propagator,
    /// There is none when `OTEL_SDK_DISABLED` is set.
    tracer: Option<Tracer>,
}

impl Telemetry {
    /// Turns telemetry on. With the settings that it already has, as after most reloads, its counts carry on.
    pub fn install(settings: Settings, transport: Arc<dyn Transport>) -> Arc<Self> {
        if let Some(same) = Self::installed().filter(|installed| installed.settings == settings) {
            return same;
        }
        let telemetry = Arc::new(Self {
            metrics: Metrics::new(settings.prefix),
            recent: RecentTraces::new(settings.buffer_size),
            propagator: Propagator::new(settings.propagation),
            tracer: (!environment::sdk_is_disabled()).then(|| Tracer::new(&settings, transport)),
            settings,
        });
        INSTALLED.store(Some(telemetry.clone()));
        telemetry
    }

    pub fn uninstall() {
        INSTALLED.store(None);
    }

    pub fn installed() -> Option<Arc<Self>> {
        INSTALLED.load_full()
    }

    /// Sends the spans that still wait, for a clean stop.
    pub async fn flush() {
        if let Some(tracer) = Self::installed().as_ref().and_then(|telemetry| telemetry.tracer.as_ref()) {
            tracer.flush().await;
        }
    }

    pub(crate) fn count_refusal(by: &str, status: u16) {
        INSTALLED.load().iter().for_each(|telemetry| telemetry.metrics.count_refusal(by, status));
    }

    /// `log` is `stderr` or `audit`.
    pub fn count_dropped_line(log: &str) {
        INSTALLED.load().iter().for_each(|telemetry| telemetry.metrics.count_dropped_line(log));
    }

    pub fn set_active_capabilities<'a>(&self, labels: impl IntoIterator<Item = &'a str>) {
        self.metrics.set_active(labels);
    }

    /// The metrics, with their content type.
    pub fn prometheus_text(&self) -> (&'static str, String) {
        self.metrics.encode()
    }

    pub fn recent(&self) -> &RecentTraces {
        &self.recent
    }

    /// What a caller's headers say of its trace. With no tracer nothing is sampled, so it is passed on as it came.
    fn callers_context(&self, headers: &HeaderMap) -> Context {
        let context = self.propagator.extract(headers);
        if self.propagator.reads_b3 && self.tracer.is_some() {
            sampling::with_b3_decision(&context, headers)
        } else {
            context
        }
    }
}
