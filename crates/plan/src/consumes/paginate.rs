//! How a list's pages are followed.

use naftiko_spec::Code;
use naftiko_spec::model::{self, PageKind};
use naftiko_template::JsonPath;

use super::parameters::Parameters;
use crate::compiler::{Checked, Compiler, shared, sound};
use crate::{NextPage, Paginate};

impl Compiler<'_> {
    pub fn paginate(&mut self, spec: &model::Paginate, parameters: &Parameters<'_>) -> Checked<Paginate> {
        sound(spec.fault)?;
        self.warn_idle_page_keys(spec);
        let items = match &spec.items {
            Some(text) if text.contains(['[', '*']) || text.contains("..") => self.fail(
                Code::InvalidValue,
                text.span,
                "`items` must name one array by its keys",
                "write a path such as `$.data.items`",
            ),
            Some(text) => self.json_path(text),
            None => Ok(JsonPath::default()),
        };
        let next = match spec.kind {
            Some(PageKind::Cursor) => {
                let parameter =
                    self.required(spec.parameter.as_ref(), "parameter", "`type: cursor`", spec.span)?.value.clone();
                match &spec.cursor_header {
                    Some(header) => NextPage::HeaderCursor { parameter, header: self.header_name(header)? },
                    None => {
                        let cursor = self.required(spec.cursor.as_ref(), "cursor", "`type: cursor`", spec.span)?;
                        NextPage::BodyCursor { parameter, cursor: self.json_path(cursor)? }
                    }
                }
            }
            Some(PageKind::Page) => NextPage::Number {
                parameter: shared(&spec.parameter).unwrap_or_else(|| "page".into()),
                start: spec.start.unwrap_or(1),
            },
            Some(PageKind::Link) | None => NextPage::Link,
        };
        let through_input = match &next {
            NextPage::Link => false,
            NextPage::BodyCursor { parameter, .. }
            | NextPage::HeaderCursor { parameter, .. }
            | NextPage::Number { parameter, .. } => {
                let is_fixed = parameters.fixed.iter().any(|(key, _)| key == parameter);
                if is_fixed && parameters.query.iter().all(|field| field.name != *parameter) {
                    let message = format!("`{parameter}` has a fixed `value`, so no other page can be asked for");
                    return self.fail(Code::InvalidValue, spec.span, message, "give it a `default` instead");
                }
                parameters.wants.iter().chain(&parameters.names.wants).any(|want| want.key == *parameter)
            }
        };
        Ok(Paginate { next, items: items?, max_pages: spec.max_pages.unwrap_or(10).max(1), through_input })
    }

    fn warn_idle_page_keys(&mut self, spec: &model::Paginate) {
        let Some(kind) = spec.kind else { return };
        let idle = [
            ("parameter", spec.parameter.is_some() && kind == PageKind::Link),
            ("cursor", spec.cursor.is_some() && (kind != PageKind::Cursor || spec.cursor_header.is_some())),
            ("cursorHeader", spec.cursor_header.is_some() && kind != PageKind::Cursor),
            ("start", spec.start.is_some() && kind != PageKind::Page),
        ];
        for (key, _) in idle.into_iter().filter(|(_, is_idle)| *is_idle) {
            let message = format!("`{key}` does nothing in this `paginate` of `type: {}`", kind.name());
            self.warn(Code::NoEffect, spec.span, message, "remove it, or change `type`");
        }
    }
}
