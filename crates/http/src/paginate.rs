//! Fetches every page of a list. The result is the first page, with all the items in it.

use http::{HeaderMap, StatusCode};
use naftiko_engine::{CallError, HttpRequest, Invocation, Reply, next_link};
use naftiko_plan::{NextPage, Paginate};
use naftiko_template::as_text;
use serde_json::Value;
use url::Url;

use crate::request::url::{add_key, set_parameter};
use crate::{Exchange, request};

impl Exchange<'_> {
    /// `outgoing` asks for the first page.
    pub async fn all_pages(&self, mut outgoing: HttpRequest, rule: &Paginate) -> Result<Reply, CallError> {
        let Invocation { engine, arguments, callee_id, .. } = *self.invocation;
        let turn = |current: &HttpRequest, parameter: &str, marker: Value| {
            if let Some(input) = rule.page_input {
                return request::build(self, &arguments.with_input(input, marker));
            }
            let mut next = current.clone();
            set_parameter(&mut next.url, parameter, Some(&as_text(&marker)));
            Ok(next)
        };
        let mut number = 0;
        if let NextPage::Number { parameter, start } = &rule.next {
            let as_input = rule.page_input.and_then(|input| arguments.input(input));
            let asked = as_input.and_then(|it| as_text(it).parse().ok()).or(page_number(&outgoing.url, parameter));
            number = asked.unwrap_or(u64::from(*start));
            if asked.is_none() {
                outgoing = turn(&outgoing, parameter, number.into())?;
            }
        }
        let (mut items, mut first, mut visited) = (Vec::new(), None, Vec::new());
        let (mut bytes, mut previous_body, mut misplaced) = (0, None, None);
        let mut last: Option<Reply> = None;
        loop {
            let reply = self.send(outgoing.clone()).await?;
            if is_past_the_end(&rule.next, reply.status)
                && let (Some(answer), Some(whole)) = (last.take(), first.as_mut())
            {
                let notice = (reply.status != StatusCode::NOT_FOUND).then(|| {
                    format!("page {number} got {}, which was taken for the end; there may be more", reply.status)
                });
                return Ok(finish(answer, whole, items, rule, misplaced, notice));
            }
            bytes += reply.body.len();
            // A server that ignores the page's number sends the first page for ever.
            let is_repeat = previous_body.replace(reply.body.clone()).as_ref() == Some(&reply.body)
                && matches!(rule.next, NextPage::Number { .. });
            let mut answer = Reply::of_bytes(callee_id, reply)?;
            let page = match answer.value(engine)? {
                None if first.is_none() => return Ok(answer),
                page => page.unwrap_or_default(),
            };
            if first.is_none() {
                misplaced = misplaced_items(&page, rule).map(|notice| (notice, page.clone()));
            }
            misplaced.take_if(|_| rule.items.select(&page).is_some());
            let found = if is_repeat { Vec::new() } else { self.items_of(&page, rule, answer.from_xml)? };
            number = number.saturating_add(1);
            let next = match (&rule.next, next_link(&answer.headers)) {
                (NextPage::Link, Some(link)) => Some(self.linked(&outgoing, link)?),
                (kind, _) => next_marker(kind, &page, &answer.headers, (!found.is_empty()).then_some(number))
                    .map(|(parameter, marker)| turn(&outgoing, parameter, marker))
                    .transpose()?,
            };
            visited.push(outgoing);
            items.extend(found);

            let whole: &mut Value = first.get_or_insert_with(|| page.clone());
            // The first page's cursor would lead to items that the result holds already.
            if let NextPage::BodyCursor { cursor, .. } = &rule.next
                && let Some(slot) = cursor.find_mut(whole)
            {
                *slot = cursor.select(&page).unwrap_or_default();
            }
            let pages = visited.len();
            let cut_by = match next {
                None => None,
                Some(next) if visited.iter().any(|seen| is_same(seen, &next)) => {
                    Some("the upstream named one of them as the next")
                }
                Some(_) if pages >= rule.max_pages as usize => Some("that is `maxPages`"),
                Some(_) if bytes >= self.reply_limit().0 => Some("they fill the limit on a reply's size"),
                Some(next) => {
                    (outgoing, last) = (next, Some(answer));
                    continue;
                }
            };
            let notice =
                cut_by.map(|why| format!("only the first {pages} pages were fetched, since {why}; there may be more"));
            return Ok(finish(answer, whole, items, rule, misplaced, notice));
        }
    }

    fn items_of(&self, page: &Value, rule: &Paginate, from_xml: bool) -> Result<Vec<Value>, CallError> {
        match rule.items.select(page) {
            Some(Value::Array(items)) => Ok(items),
            None | Some(Value::Null) => Ok(Vec::new()),
            Some(one) if from_xml => Ok(if one == "" { Vec::new() } else { vec![one] }),
            Some(_) => Err(CallError::bad_reply(format!(
                "a page of `{}` has no array where `paginate.items` points",
                self.name()
            ))),
        }
    }

    fn linked(&self, current: &HttpRequest, link: &str) -> Result<HttpRequest, CallError> {
        let mut url =
            current.url.join(link).ok().filter(|url| url.origin() == current.url.origin()).ok_or_else(|| {
                let name = self.name();
                CallError::unreachable(format!(
                    "the next page of `{name}` is on another origin, where we do not follow"
                ))
            })?;
        add_key(&mut url, self);
        Ok(HttpRequest { url, ..current.clone() })
    }
}

/// Many servers refuse the number after their last page. A cursor or a link was their own, so there it is a fault.
fn is_past_the_end(rule: &NextPage, status: StatusCode) -> bool {
    matches!(rule, NextPage::Number { .. }) && matches!(status.as_u16(), 400 | 404 | 416 | 422)
}

/// Makes the last page's `answer` hold the `first` page, with all the `items` in it.
fn finish(
    mut answer: Reply,
    first: &mut Value,
    items: Vec<Value>,
    rule: &Paginate,
    misplaced: Option<(String, Value)>,
    notice: Option<String>,
) -> Reply {
    if let Some((notice, first_page)) = misplaced {
        answer.outcome.notice = Some(notice);
        answer.replace(first_page);
        return answer;
    }
    match rule.items.find_mut(first) {
        Some(slot) => *slot = items.into(),
        None if items.is_empty() => {}
        None => place(first, &rule.items.keys().unwrap_or_default(), items.into()),
    }
    answer.outcome.notice = notice;
    answer.replace(first.take());
    answer
}

/// The parameter that asks for the next page, and its value.
fn next_marker<'r>(
    rule: &'r NextPage,
    page: &Value,
    headers: &HeaderMap,
    next_number: Option<u64>,
) -> Option<(&'r str, Value)> {
    let (parameter, marker) = match rule {
        NextPage::Link => return None,
        NextPage::Number { parameter, .. } => (parameter, next_number?.into()),
        NextPage::BodyCursor { parameter, cursor } => match cursor.select(page)? {
            // As from `$.data[*].id`, where the last item's id is the cursor.
            Value::Array(mut found) => (parameter, found.pop()?),
            found => (parameter, found),
        },
        NextPage::HeaderCursor { parameter, header } => {
            (parameter, String::from_utf8_lossy(headers.get(header)?.as_bytes()).into())
        }
    };
    (marker.is_number() || marker.as_str().is_some_and(|text| !text.is_empty())).then_some((parameter, marker))
}

/// Many APIs leave `items` out of an empty page, so only a page that holds another list is suspect.
fn misplaced_items(page: &Value, rule: &Paginate) -> Option<String> {
    let holds_items = |value: &Value| value.as_array().is_some_and(|items| !items.is_empty());
    let other = match page {
        _ if rule.items.select(page).is_some() => return None,
        Value::Object(members) => format!("$.{}", members.iter().find(|(_, member)| holds_items(member))?.0),
        whole => holds_items(whole).then(|| "$".to_owned())?,
    };
    Some(format!("this is the first page alone, since `paginate.items` finds nothing in any; did you mean `{other}`?"))
}

/// Writes `items` under `keys`, and makes the objects that lead there.
fn place(page: &mut Value, keys: &[&str], items: Value) {
    let slot = keys.iter().fold(page, |value, key| {
        if !value.is_object() {
            *value = Value::Object(Default::default());
        }
        &mut value[*key]
    });
    *slot = items;
}

fn is_same(one: &HttpRequest, other: &HttpRequest) -> bool {
    one.url == other.url && one.body == other.body && one.headers == other.headers
}

fn page_number(url: &Url, parameter: &str) -> Option<u64> {
    url.query_pairs().find(|(name, _)| name == parameter)?.1.parse().ok()
}
