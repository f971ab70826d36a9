//! OpenTelemetry's variables, where the SDK does not read them or would ignore a mistake in silence.

use std::sync::LazyLock;
use std::time::Duration;

/// An empty variable counts as unset, as OpenTelemetry's specification asks.
pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// The name of the exporter's variable for `setting`, such as `HEADERS`. The one for traces wins over the general one.
pub(super) fn exporter_variable_name(setting: &str) -> String {
    let for_traces = format!("OTEL_EXPORTER_OTLP_TRACES_{setting}");
    if variable(&for_traces).is_some() { for_traces } else { format!("OTEL_EXPORTER_OTLP_{setting}") }
}

/// The values of a comma-separated list that are among `supported`, in any case. Each other value gets a warning.
pub(super) fn choices(name: &str, supported: &[&'static str]) -> Vec<&'static str> {
    let find = |value: &str| {
        let found = supported.iter().copied().find(|known| known.eq_ignore_ascii_case(value));
        if found.is_none() {
            warn_unsupported(name, value, supported);
        }
        found
    };
    let list = variable(name).unwrap_or_default();
    list.split(',').map(str::trim).filter(|value| !value.is_empty()).filter_map(find).collect()
}

/// A time limit in milliseconds, where 0 means none.
pub(super) fn time_limit(name: &str) -> Option<Duration> {
    let Ok(milliseconds) = variable(name)?.trim().parse() else {
        tracing::warn!("{name} is ignored: write a whole number of milliseconds");
        return None;
    };
    Some(if milliseconds == 0 { Duration::MAX } else { Duration::from_millis(milliseconds) })
}

pub(super) fn sdk_is_disabled() -> bool {
    // It is read once, so that a mistake in it gets one warning.
    static DISABLED: LazyLock<bool> = LazyLock::new(|| choices("OTEL_SDK_DISABLED", &["true", "false"]) == ["true"]);
    *DISABLED
}

/// These variables are often set for a whole cluster, so a value that is meant for other programs must not stop us.
pub(super) fn warn_unsupported(name: &str, value: &str, supported: &[&str]) {
    tracing::warn!("`{value}` in {name} is not supported, and is ignored; use one of: {}", supported.join(", "));
}
