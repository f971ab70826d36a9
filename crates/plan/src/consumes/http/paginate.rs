//! How a list's pages are followed.

use naftiko_spec::Code;
use naftiko_spec::model::{self, PageKind};
use naftiko_template::JsonPath;

use super::parameters::Fields;
use crate::consumes::callee_scope::CalleeScope;
use crate::link::Declared;
use crate::report::{Checked, Report, fail_if_broken, non_empty_text};
use crate::resolve::json_path;
use crate::{NextPage, PagePart, Paginate};

/// Our `paginate`, or else the official `pagination`.
pub fn rule(
    declared: Declared<'_>,
    callee: &CalleeScope<'_>,
    fields: &Fields,
    report: &mut Report,
) -> Checked<Option<Paginate>> {
    let operation = declared.operation;
    let (rule, span) = match (&operation.paginate, &operation.pagination) {
        (Some(_), Some(other)) => {
            let message = "only one of `paginate` and `pagination` can be given";
            return report.fail(Code::InvalidValue, other.span, message, "keep one of them");
        }
        (Some(spec), None) => (Some(paginate(spec, report)?), spec.span),
        (None, _) => (super::pagination::rule(declared, report)?, operation.span),
    };
    let is_stuck = |name: &&str| callee.is_fixed(name) && fields.query.iter().all(|field| *field.name != **name);
    if let Some(parameter) = rule.as_ref().and_then(|rule| rule.next.parameter()).filter(is_stuck) {
        let message = format!("`{parameter}` has a fixed `value`, so no other page can be asked for");
        return report.fail(Code::InvalidValue, span, message, "give it a `default` instead");
    }
    Ok(rule)
}

pub fn page_part(spec: &model::PagePart, report: &mut Report) -> Checked<PagePart> {
    match spec {
        model::PagePart::Path(path) => json_path(path, report).map(PagePart::Body),
        model::PagePart::Header(name) => report.header_name(name).map(PagePart::Header),
    }
}

fn paginate(spec: &model::Paginate, report: &mut Report) -> Checked<Paginate> {
    fail_if_broken(spec.fault)?;
    warn_idle_keys(spec, report);
    let items = spec.items.as_ref().map_or(Ok(JsonPath::default()), |text| match json_path(text, report)? {
        path if path.keys().is_some() => Ok(path),
        _ => {
            let help = "write a path such as `$.data.items`";
            report.fail(Code::InvalidValue, text.span, "`items` must name one array by its keys", help)
        }
    });
    let next = next_page(spec, report)?;
    let total = spec.total.as_ref().map(|total| page_part(total, report)).transpose()?;
    let max_pages = spec.max_pages.unwrap_or(10).max(1);
    Ok(Paginate { next, items: items?, max_pages, page_input: None, page_size: None, total, all_or_nothing: None })
}

fn next_page(spec: &model::Paginate, report: &mut Report) -> Checked<NextPage> {
    Ok(match spec.kind {
        Some(PageKind::Cursor) => {
            let parameter =
                report.required(spec.parameter.as_ref(), "parameter", "`type: cursor`", spec.span)?.value.clone();
            match &spec.cursor_header {
                Some(header) => NextPage::Cursor { parameter, from: PagePart::Header(report.header_name(header)?) },
                None => {
                    let cursor = report.required(spec.cursor.as_ref(), "cursor", "`type: cursor`", spec.span)?;
                    NextPage::Cursor { parameter, from: PagePart::Body(json_path(cursor, report)?) }
                }
            }
        }
        Some(PageKind::Page) => NextPage::Number {
            parameter: non_empty_text(&spec.parameter).unwrap_or_else(|| "page".into()),
            start: spec.start.unwrap_or(1),
        },
        Some(PageKind::Offset) => NextPage::Offset {
            parameter: non_empty_text(&spec.parameter).unwrap_or_else(|| "offset".into()),
            start: spec.start.unwrap_or(0),
        },
        Some(PageKind::Link) | None => NextPage::Link(match &spec.next {
            Some(path) => PagePart::Body(json_path(path, report)?),
            None => PagePart::Header(http::header::LINK),
        }),
    })
}

fn warn_idle_keys(spec: &model::Paginate, report: &mut Report) {
    let Some(kind) = spec.kind else { return };
    let counts = matches!(kind, PageKind::Page | PageKind::Offset);
    let idle = [
        ("parameter", spec.parameter.is_some() && kind == PageKind::Link),
        ("cursor", spec.cursor.is_some() && (kind != PageKind::Cursor || spec.cursor_header.is_some())),
        ("cursorHeader", spec.cursor_header.is_some() && kind != PageKind::Cursor),
        ("start", spec.start.is_some() && !counts),
        ("total", spec.total.is_some() && !counts),
        ("next", spec.next.is_some() && kind != PageKind::Link),
    ];
    for (key, _) in idle.into_iter().filter(|(_, is_idle)| *is_idle) {
        let message = format!("`{key}` does nothing in this `paginate` of `type: {}`", kind.name());
        report.warn(Code::NoEffect, spec.span, message, "remove it, or change `type`");
    }
}
