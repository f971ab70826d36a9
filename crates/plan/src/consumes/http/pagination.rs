//! The official `pagination`, which an operation takes from its resource and its upstream, key by key.

use naftiko_spec::model::{Pagination, PaginationStyle};
use naftiko_spec::{Code, Span};

use super::paginate::page_part;
use crate::link::Declared;
use crate::report::{Checked, Report, fail_if_broken};
use crate::resolve::json_path;
use crate::{Method, NextPage, Paginate};

pub fn rule(declared: Declared<'_>, report: &mut Report) -> Checked<Option<Paginate>> {
    let Declared { upstream, resource, operation } = declared;
    let blocks = [&operation.pagination, &resource.pagination, &upstream.pagination];
    let Some(spec) = blocks.into_iter().flatten().cloned().reduce(fill_in) else { return Ok(None) };
    // A `forward` belongs to no resource.
    let can_page = declared.method() == Method::Get && !resource.operations.is_empty();
    if operation.pagination.is_none() && !(can_page && spec.style.is_some()) {
        return Ok(None);
    }
    fail_if_broken(spec.fault)?;
    if !can_page {
        let help = "use `paginate`, which takes any method";
        return report.fail(Code::InvalidValue, spec.span, "`pagination` is only for GET", help);
    }
    let style = *needed(&spec.style, "style", spec.span, report)?;
    let items = json_path(needed(&spec.items, "items", spec.span, report)?, report)?;
    operation.pagination.iter().for_each(|own| warn_idle_blocks(own, style, report));
    let mut total = None;
    let next = match style {
        PaginationStyle::Cursor => {
            let cursor = needed(&spec.cursor, "cursor", spec.span, report)?;
            let from = page_part(needed(&cursor.from, "from", cursor.span, report)?, report)?;
            match (&cursor.param, &cursor.header) {
                (Some(name), None) => NextPage::Cursor { from, parameter: name.value.clone() },
                (None, Some(name)) => NextPage::HeaderCursor { from, header: report.header_name(name)? },
                _ => {
                    let message = "`cursor` needs either `param` or `header`";
                    return report.fail(Code::MissingKey, cursor.span, message, "give one of them");
                }
            }
        }
        PaginationStyle::NextLink => {
            let link = needed(&spec.next_link, "nextLink", spec.span, report)?;
            NextPage::Link(page_part(needed(&link.from, "from", link.span, report)?, report)?)
        }
        PaginationStyle::Page | PaginationStyle::Offset => {
            let by_number = style == PaginationStyle::Page;
            let block = needed(if by_number { &spec.page } else { &spec.offset }, style.name(), spec.span, report)?;
            needed(&spec.page_size, "pageSize", spec.span, report)?;
            total = block.total.as_ref().map(|total| page_part(total, report)).transpose()?;
            let parameter = block.param.value.clone();
            match by_number {
                true => NextPage::Number { parameter, start: block.start.unwrap_or(1) },
                false => NextPage::Offset { parameter, start: block.start.unwrap_or(0) },
            }
        }
    };
    Ok(Some(Paginate {
        next,
        items,
        max_pages: spec.max_pages.unwrap_or(20).max(1),
        page_input: None,
        page_size: spec.page_size.map(|size| (size.param.value, size.value)),
        total,
        all_or_nothing: Some(spec.max_items.unwrap_or(10_000)),
    }))
}

fn warn_idle_blocks(own: &Pagination, style: PaginationStyle, report: &mut Report) {
    let blocks = [
        ("cursor", own.cursor.is_some()),
        ("nextLink", own.next_link.is_some()),
        ("page", own.page.is_some()),
        ("offset", own.offset.is_some()),
    ];
    for (key, _) in blocks.into_iter().filter(|(key, is_written)| *is_written && *key != style.name()) {
        let message = format!("`{key}` does nothing with `style: {}`", style.name());
        report.warn(Code::NoEffect, own.span, message, "remove it, or change `style`");
    }
}

fn fill_in(near: Pagination, far: Pagination) -> Pagination {
    Pagination {
        style: near.style.or(far.style),
        items: near.items.or(far.items),
        cursor: near.cursor.or(far.cursor),
        next_link: near.next_link.or(far.next_link),
        page: near.page.or(far.page),
        offset: near.offset.or(far.offset),
        page_size: near.page_size.or(far.page_size),
        max_pages: near.max_pages.or(far.max_pages),
        max_items: near.max_items.or(far.max_items),
        fault: near.fault.or(far.fault),
        ..near
    }
}

fn needed<'v, T>(value: &'v Option<T>, key: &str, span: Span, report: &mut Report) -> Checked<&'v T> {
    let missing =
        || report.fail(Code::MissingKey, span, format!("`pagination` needs `{key}`"), format!("add `{key}:`"));
    value.as_ref().map_or_else(missing, Ok)
}
