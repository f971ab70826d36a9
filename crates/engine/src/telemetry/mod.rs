//! Metrics and traces, under the official engine's names.
//!
//! One [`Telemetry`] serves the whole process. Until it is installed, a [`Span`] is an empty value: nothing is timed,
//! allocated or sent. Spans hold names from the files, hosts and statuses, never arguments, URLs or messages, so that
//! no secret can reach them.

mod metrics;
mod otlp;
mod propagation;
mod recent;
mod span;

use std::sync::Arc;

use arc_swap::ArcSwapOption;
use naftiko_plan::Propagation;

pub use self::otlp::Collector;
pub use self::recent::RecentTraces;
pub use self::span::{Span, failure};

use self::metrics::Metrics;
use self::otlp::Exporter;
use crate::Transport;

static INSTALLED: ArcSwapOption<Telemetry> = ArcSwapOption::const_empty();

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
    exporter: Option<Exporter>,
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
            exporter: settings.collector.clone().map(|to| Exporter::start(to, settings.prefix, transport)),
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
        if let Some(exporter) = Self::installed().as_ref().and_then(|telemetry| telemetry.exporter.as_ref()) {
            exporter.flush().await;
        }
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
}
