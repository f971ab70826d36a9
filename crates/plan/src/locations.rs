//! Files and hosts that a capability names, within what the operator allows.

use std::path::{Path, PathBuf};

use naftiko_spec::{Code, MAX_FILE_BYTES, Span, Text, decode_text};

use crate::context::Context;
use crate::report::{Checked, Report};

const WHERE_TO_LOOK: &str = "a relative path is looked for beside the capability file, then in the working folder";

pub fn locate(context: &Context<'_>, location: &Text, report: &mut Report) -> Checked<PathBuf> {
    let source = context.options.sources.get(location.span);
    let path = (context.options.files.locate(source.folder(), location))
        .or_else(|cause| report.fail(Code::UnreadableFile, location.span, cause, "name a local file"))?;
    let fence = &context.options.fence;
    let folder = Path::new(".").join(context.capability.path.parent().unwrap_or(Path::new("")));
    if (fence.variables.is_some() || fence.hosts.0.is_some()) && !is_inside(context, &folder, &path) {
        return refuse_outside(location, report);
    }
    Ok(path)
}

/// A file that need not exist yet. A relative path starts at the capability's folder, wherever the process runs.
pub fn locate_to_write(context: &Context<'_>, location: &Text, report: &mut Report) -> Checked<PathBuf> {
    let path = Path::new(".").join(context.options.sources.get(location.span).folder()).join(&**location);
    let (fence, files) = (&context.options.fence, context.options.files);
    let folder = Path::new(".").join(context.capability.path.parent().unwrap_or(Path::new("")));
    let nearest = if files.real_path(&path).is_some() { &path } else { path.parent().unwrap_or(&path) };
    if (fence.variables.is_some() || fence.hosts.0.is_some()) && !is_inside(context, &folder, nearest) {
        return refuse_outside(location, report);
    }
    Ok(path)
}

fn refuse_outside<T>(location: &Text, report: &mut Report) -> Checked<T> {
    let message = format!("`{location}` is not inside the capability's folder");
    let help = "with `--allow-env` or `--allow-host`, keep it beside the file";
    report.fail(Code::Fenced, location.span, message, help)
}

fn is_inside(context: &Context<'_>, folder: &Path, path: &Path) -> bool {
    let files = context.options.files;
    files.real_path(folder).zip(files.real_path(path)).is_some_and(|(folder, path)| path.starts_with(folder))
}

pub fn read_text(context: &Context<'_>, path: &Path, named_at: Span, report: &mut Report) -> Checked<String> {
    let text = match context.options.files.read(path) {
        Ok(bytes) if bytes.len() as u64 > MAX_FILE_BYTES => Err("it is over 16 MiB".to_owned()),
        Ok(bytes) => decode_text(bytes),
        Err(error) => Err(error.to_string()),
    };
    text.or_else(|cause| {
        report.fail(Code::UnreadableFile, named_at, format!("cannot read {}: {cause}", path.display()), WHERE_TO_LOOK)
    })
}

pub fn read_location(context: &Context<'_>, location: &Text, report: &mut Report) -> Checked<String> {
    let path = locate(context, location, report)?;
    read_text(context, &path, location.span, report)
}

pub fn read_inside(context: &Context<'_>, folder: &Path, relative: &Text, report: &mut Report) -> Checked<String> {
    check_relative(relative, report)?;
    let path = folder.join(&**relative);
    if context.options.files.real_path(&path).is_some() && !is_inside(context, &Path::new(".").join(folder), &path) {
        let message = format!("`{relative}` is a link that leads out of {}", folder.display());
        return report.fail(Code::InvalidValue, relative.span, message, "put the file itself in that folder");
    }
    read_text(context, &path, relative.span, report)
}

pub fn check_relative(path: &Text, report: &mut Report) -> Checked<()> {
    let is_plain = |segment: &str| {
        !matches!(segment, "" | "." | "..") && segment.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    if path.split('/').all(is_plain) {
        return Ok(());
    }
    let help = "use letters, digits, `.`, `_` and `-`, with `/` between folders and no `..`";
    report.fail(Code::InvalidValue, path.span, format!("`{path}` is not a plain relative path"), help)
}

/// Folders are read when they are asked for, so one may yet appear.
pub fn warn_if_absent(context: &Context<'_>, path: &Path, location: &Text, report: &mut Report) {
    if context.options.files.real_path(path).is_none() {
        let message = format!("there is nothing at {}", path.display());
        report.warn(Code::MissingLocation, location.span, message, WHERE_TO_LOOK);
    }
}

/// Under `--allow-host`, refuses a URL whose host is not allowed.
pub fn check_host(context: &Context<'_>, url: &url::Url, span: Span, report: &mut Report) -> Checked<()> {
    if context.options.fence.hosts.allows(url) {
        return Ok(());
    }
    let host = url.host_str().unwrap_or("");
    let help = format!("if you trust it, add `--allow-host {host}`");
    report.fail(Code::Fenced, span, format!("the host `{host}` is not allowed"), help)
}
