//! The control adapter's settings.

use std::time::Duration;

use naftiko_spec::Code;
use naftiko_spec::model::{self, Adapter, Document};

use crate::context::Context;
use crate::report::{Checked, Report, non_empty_text};
use crate::{Control, Id, Propagation, Scripting, binds};

pub fn scripting_block(document: &Document) -> Option<&model::Scripting> {
    document.all_adapters().find_map(|adapter| adapter.management.as_ref()?.scripting.as_ref())
}

pub fn scripting(context: &Context<'_>) -> Scripting {
    let block = scripting_block(context.document).cloned().unwrap_or_default();
    let switched_off =
        |name| (context.options.environment)(name).is_some_and(|value| value.eq_ignore_ascii_case("false"));
    Scripting {
        enabled: block
            .enabled
            .unwrap_or_else(|| !["NAFTIKO_SCRIPTING", "IKANOS_SCRIPTING"].into_iter().any(switched_off)),
        default_location: non_empty_text(&block.default_location),
        default_language: block.default_language,
        timeout: Duration::from_millis(block.timeout.unwrap_or(60_000).into()),
        statement_limit: block.statement_limit,
        allowed_languages: block.allowed_languages,
    }
}

pub fn control(
    context: &Context<'_>,
    spec: &Adapter,
    scripting: Id<Scripting>,
    report: &mut Report,
) -> Checked<Control> {
    let management = spec.management.clone().unwrap_or_default();
    let asked = |flag: Option<naftiko_spec::Spanned<bool>>| flag.filter(|flag| flag.value).map(|flag| flag.span);
    let logs = management.logs.as_ref().filter(|logs| logs.text().as_deref() != Some("false")).map(|logs| logs.span);
    for (key, span, help) in [
        ("reload", asked(management.reload), "use `serve --watch`, or send SIGHUP"),
        ("validate", asked(management.validate), "use `naftiko-rs validate`"),
        ("logs", logs, "read standard error; `--log-level` sets how much is there"),
    ] {
        span.into_iter().for_each(|span| report.warn(Code::NoEffect, span, format!("`{key}` has no route"), help));
    }
    super::durability::durability(context, report)?;
    let observability = spec.observability.clone().unwrap_or_default();
    let observed = observability.enabled.unwrap_or(true);
    let traces = observability.traces.unwrap_or_default();
    let local_traces = traces.local.unwrap_or_default();
    if let Some(sampling) = traces.sampling.filter(|share| !(0.0..=1.0).contains(&share.value)) {
        return report.fail(Code::InvalidValue, sampling.span, "`sampling` is a share", "write a number from 0 to 1");
    }
    let otlp = observability.exporters.and_then(|exporters| exporters.otlp).filter(|_| observed);
    Ok(Control {
        about: context.about.clone(),
        health: management.health.unwrap_or(true),
        info: management.info.unwrap_or(false),
        metrics: observed && observability.metrics.and_then(|metrics| metrics.local?.enabled).unwrap_or(true),
        observed,
        trace_buffer: (observed && local_traces.enabled.unwrap_or(true))
            .then(|| local_traces.buffer_size.unwrap_or(100).clamp(1, 10_000) as usize),
        sampling: traces.sampling.map_or(1.0, |share| share.value),
        propagation: traces.propagation.unwrap_or(Propagation::W3c),
        otlp_endpoint: otlp.map(|otlp| binds::url_setting(context, &otlp.endpoint, report)).transpose()?,
        scripting: management.scripting.map(|_| scripting),
    })
}
