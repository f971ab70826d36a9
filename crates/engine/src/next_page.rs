//! Tells a caller that a reply is one page of several, where nothing fetched the rest.

use std::borrow::Cow;

use http::{HeaderMap, header};
use naftiko_plan::InputId;
use naftiko_plan::schema::words::shorten;
use naftiko_template::as_text;

use crate::{Extent, Invocation, Reply};

const MAX_VALUE_CHARS: usize = 400;
const MAX_ARGUMENTS: usize = 4;

/// The target of `<…>; rel="next"`. A target may hold commas and semicolons, so the brackets decide.
pub fn next_link(headers: &HeaderMap) -> Option<&str> {
    let is_next = |parameter: &str| {
        parameter.split_once('=').is_some_and(|(key, relations)| {
            key.trim().eq_ignore_ascii_case("rel")
                && relations.split([' ', '"', ',']).any(|relation| relation.eq_ignore_ascii_case("next"))
        })
    };
    let values = headers.get_all(header::LINK).iter().filter_map(|value| value.to_str().ok());
    let mut links = values.flat_map(|value| value.split('<')).filter_map(|link| link.split_once('>'));
    links.find(|(_, parameters)| parameters.split(';').any(is_next)).map(|(target, _)| target)
}

pub(crate) fn note(invocation: &Invocation<'_>, reply: &mut Reply) {
    let Reply { outcome, headers, .. } = reply;
    if invocation.callee.request.as_http().is_some_and(|request| request.paginate.is_some()) {
        // `paginate` leaves a notice only where it did not reach the end.
        outcome.extent = if outcome.notice.is_some() { Extent::Cut } else { Extent::Whole };
    } else if let Some(link) = next_link(headers) {
        outcome.add_notice(notice(invocation, link));
        outcome.extent = Extent::Page;
    }
}

/// The link itself is not shown: it may hold the upstream's key, and the caller has no way to follow it.
fn notice(invocation: &Invocation<'_>, link: &str) -> String {
    let Invocation { engine, operation, callee, arguments, .. } = invocation;
    let query = link.split_once('?').and_then(|(_, rest)| rest.split('#').next()).unwrap_or_default();
    let change = |(name, value): (Cow<'_, str>, Cow<'_, str>)| {
        let input = operation.inputs.iter().find(|input| *input.key == *name)?;
        let position = callee.signature.parameters.iter().position(|parameter| *parameter.name == *name)?;
        let is_new = arguments.input(InputId(position)).is_none_or(|sent| as_text(sent) != value);
        let value = shorten(engine.secrets().redactor().mask(&value).into_owned(), MAX_VALUE_CHARS);
        is_new.then(|| format!("`{}` set to {value}", input.name))
    };
    let changes: Vec<_> =
        url::form_urlencoded::parse(query.as_bytes()).filter_map(change).take(MAX_ARGUMENTS).collect();
    let how = match changes.is_empty() {
        true => "no argument here asks for the next page, so ask for less, or add `paginate` to the file".to_owned(),
        false => format!("for the next page, call again with {}", changes.join(" and ")),
    };
    format!("this is one page, and there is more; {how}")
}
