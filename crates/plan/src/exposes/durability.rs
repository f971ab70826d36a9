//! Which operations are tasks, and the control adapter's `durability`, which holds for its whole file.

use std::path::{Component, Path};
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use naftiko_spec::model::{self, DurabilityMode, InteractionMode, StoreType};
use naftiko_spec::{Code, Text};

use crate::context::Context;
use crate::report::{Checked, Report, fail_if_broken};
use crate::{Durability, Purpose, SecretName, TaskMode, TaskStore, binds};

/// The longest that a client without tasks is made to wait.
const LONGEST_INLINE_MS: u32 = 30_000;
pub const SEALING_KEY_HELP: &str = "make one with `openssl rand -base64 32`";

pub fn is_sealing_key(text: &str) -> bool {
    BASE64_STANDARD.decode(text.trim()).is_ok_and(|key| matches!(key.len(), 16 | 24 | 32))
}

fn block<'c>(context: &Context<'c>) -> Option<&'c model::Durability> {
    context.document.all_adapters().find_map(|adapter| adapter.durability.as_ref())
}

pub fn task_mode(context: &Context<'_>, spec: &model::Action, report: &mut Report) -> Option<TaskMode> {
    let interaction = spec.semantics.as_ref()?.interaction.as_ref()?;
    interaction.mode.filter(|mode| *mode == InteractionMode::Task)?;
    let has_store = block(context).is_some_and(|block| block.mode.is_some_and(|mode| mode != DurabilityMode::None));
    if !has_store && context.options.purpose == Purpose::Validate {
        let help = "give the control adapter `durability: {mode: memory}`, or serve with `--task-store`";
        report.warn(Code::NoEffect, interaction.span, "this file has no store for tasks, so callers will wait", help);
    }
    Some(if interaction.expected_duration_ms > Some(LONGEST_INLINE_MS) {
        TaskMode::Required
    } else {
        TaskMode::Optional
    })
}

pub fn durability(context: &Context<'_>, report: &mut Report) -> Checked<Option<Arc<Durability>>> {
    let Some(spec) = block(context) else { return Ok(None) };
    fail_if_broken(spec.fault)?;
    let store = store(context, spec, report);
    let retention = spec.retention.as_ref().map(|text| retention(text, report)).transpose();
    let sealing_key = spec.sealing_key.as_ref().map(|text| sealing_key(context, text, report)).transpose();
    Ok(Some(Arc::new(Durability { store: store?, retention: retention?, sealing_key: sealing_key? })))
}

fn store(context: &Context<'_>, spec: &model::Durability, report: &mut Report) -> Checked<Option<TaskStore>> {
    let written = spec.store.clone().unwrap_or_default();
    let mode = spec.mode.unwrap_or(DurabilityMode::None);
    if mode != DurabilityMode::Local {
        if written.path.is_some() || written.kind == Some(StoreType::Sqlite) {
            let message = format!("`store` does nothing in the mode `{}`", mode.name());
            report.warn(Code::NoEffect, written.span, message, "set `mode: local`");
        }
        return Ok((mode == DurabilityMode::Memory).then_some(TaskStore::Memory));
    }
    let Some(text) = written.path.as_ref().filter(|path| !path.is_empty() && written.kind != Some(StoreType::Memory))
    else {
        let help = "write `store: {path: tasks.db}`";
        return report.fail(
            Code::MissingKey,
            spec.span,
            "the mode `local` keeps tasks in a file, and none is named",
            help,
        );
    };
    let path = binds::setting(context, text, report)?.unwrap_or_default();
    let (fence, path) = (&context.options.fence, Path::new(&path));
    let stays_inside = path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    if (fence.variables.is_some() || fence.hosts.0.is_some()) && !stays_inside {
        let message = format!("`{text}` is not inside the capability's folder");
        return report.fail(
            Code::Fenced,
            text.span,
            message,
            "with `--allow-env` or `--allow-host`, keep it beside the file",
        );
    }
    Ok(Some(TaskStore::File(context.options.sources.get(text.span).folder().join(path))))
}

fn retention(text: &Text, report: &mut Report) -> Checked<Duration> {
    // ISO 8601's `P1DT12H` is `1d12h`. Before the `T` an `M` counts months, which have no fixed length.
    let plain = match text.strip_prefix('P').map(|rest| rest.split_once('T').unwrap_or((rest, ""))) {
        Some((days, _)) if days.contains(['M', 'Y']) => String::new(),
        Some((days, time)) => format!("{days}{time}").to_lowercase(),
        None => text.to_string(),
    };
    let usable = Duration::from_secs(1)..=Duration::from_secs(3650 * 86_400);
    humantime::parse_duration(&plain).ok().filter(|length| usable.contains(length)).map_or_else(
        || {
            let help = "write a time from a second to ten years, such as `P7D`, `PT1H` or `12h`";
            report.fail(Code::InvalidValue, text.span, format!("`retention` cannot be `{text}`"), help)
        },
        Ok,
    )
}

fn sealing_key(context: &Context<'_>, text: &Text, report: &mut Report) -> Checked<SecretName> {
    let key = binds::secret_text(context, text, report)?;
    if context.options.purpose == Purpose::Run && !is_sealing_key(key.value.reveal()) {
        let message = "`sealingKey` is not 16, 24 or 32 bytes in base64";
        return report.fail(Code::InvalidValue, text.span, message, SEALING_KEY_HELP);
    }
    Ok(key.keep(report))
}
