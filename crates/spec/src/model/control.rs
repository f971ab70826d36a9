//! Settings of the control adapter.

use super::Language;
use crate::key::{Form, key};
use crate::record::{choice, record};
use crate::{Node, Spanned, Text, Version};

choice! { Propagation { W3c = "w3c", B3 = "b3", } }

record! {
    /// Which management routes are on.
    Management("`management`") {
        /// `/health/live` and `/health/ready`. On by default.
        health: Option<bool> = key("health"),
        /// `/status`. Off by default.
        info: Option<bool> = key("info"),
        /// Has no route. Use `serve --watch` or SIGHUP.
        reload: Option<Spanned<bool>> = key("reload"),
        /// Has no route. Use the `validate` command.
        validate: Option<Spanned<bool>> = key("validate"),
        /// Has no route. Logs go to standard error.
        logs: Option<Node> = key("logs"),
        /// Defaults and limits for script steps, and the `/scripting` route.
        scripting: Option<Scripting> = key("scripting"),
        /// Limits on functions that call functions.
        flows: Option<FlowLimits> = key("flows").since(Version::Beta11),
        /// Limits on conditions.
        guards: Option<ConditionLimits> = key("guards").since(Version::Beta11),
    }
}

record! {
    /// Limits on functions that call functions.
    FlowLimits("`flows`") {
        /// The most functions in one chain of calls. The default is 8.
        max_call_depth: Option<u32> = key("maxCallDepth"),
    }
}

record! {
    /// Limits on conditions.
    ConditionLimits("`guards`") {
        /// The most turns that the macros of one condition may take. The default is 100,000.
        evaluation_limit: Option<u32> = key("evaluationLimit"),
    }
}

record! {
    /// Defaults and limits for script steps.
    Scripting("`scripting`") {
        /// Whether scripts may run.
        enabled: Option<bool> = key("enabled"),
        /// The folder of scripts that name none.
        default_location: Option<Text> = key("defaultLocation").form(Form::FileUri),
        /// The language of scripts that name none.
        default_language: Option<Language> = key("defaultLanguage"),
        /// The time for one script, in milliseconds. The default is 60,000.
        timeout: Option<u32> = key("timeout"),
        /// Roughly how many loop turns and calls a JavaScript step may make.
        statement_limit: Option<u32> = key("statementLimit"),
        /// The languages that may run. The default is all.
        allowed_languages: Vec<Language> = key("allowedLanguages"),
    }
}

record! {
    /// Metrics and traces.
    Observability("`observability`") {
        /// Whether there are any. On by default.
        enabled: Option<bool> = key("enabled"),
        /// Metrics.
        metrics: Option<Metrics> = key("metrics"),
        /// Traces.
        traces: Option<Traces> = key("traces"),
        /// Where traces are sent.
        exporters: Option<Exporters> = key("exporters"),
    }
}

record! {
    /// Metrics.
    Metrics("`metrics`") {
        /// The `/metrics` route.
        local: Option<LocalMetrics> = key("local"),
    }
}

record! {
    /// The `/metrics` route.
    LocalMetrics("`local`") {
        /// On by default.
        enabled: Option<bool> = key("enabled"),
    }
}

record! {
    /// Traces.
    Traces("`traces`") {
        /// The share of calls that are traced, from 0 to 1.
        sampling: Option<Spanned<f64>> = key("sampling"),
        /// The headers that carry a trace. The default is `w3c`.
        propagation: Option<Propagation> = key("propagation"),
        /// The `/traces` routes.
        local: Option<LocalTraces> = key("local"),
    }
}

record! {
    /// The `/traces` routes.
    LocalTraces("`local`") {
        /// On by default.
        enabled: Option<bool> = key("enabled"),
        /// How many recent traces are kept. The default is 100.
        buffer_size: Option<u32> = key("buffer-size"),
    }
}

record! {
    /// Where traces are sent.
    Exporters("`exporters`") {
        /// An OpenTelemetry collector.
        otlp: Option<Otlp> = key("otlp"),
    }
}

record! {
    /// An OpenTelemetry collector.
    Otlp("`otlp`") {
        /// Its OTLP/HTTP base URL. It may name binds.
        endpoint: Text = key("endpoint").required(),
    }
}
