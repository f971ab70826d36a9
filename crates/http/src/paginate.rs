//! Fetches every page of a list. The result is the first page with all the items in it, or the items alone.

use http::StatusCode;
use naftiko_engine::memory::Charge;
use naftiko_engine::{CallError, HttpRequest, Invocation, Reply};
use naftiko_plan::{NextPage, PagePart, Paginate};
use naftiko_template::as_text;
use serde_json::Value;
use url::Url;

use crate::page_marks::Page;
use crate::request::url::{add_key, set_parameter};
use crate::{Exchange, request};

impl Exchange<'_> {
    /// `outgoing` asks for the first page.
    pub async fn all_pages(&self, outgoing: HttpRequest, rule: &Paginate) -> Result<Reply, CallError> {
        let mut charge = Charge::default();
        let mut reply = self.gather(outgoing, rule, &mut charge).await?;
        reply.outcome.charge = charge;
        Ok(reply)
    }

    async fn gather(
        &self,
        mut outgoing: HttpRequest,
        rule: &Paginate,
        charge: &mut Charge,
    ) -> Result<Reply, CallError> {
        let Invocation { engine, arguments, callee_id, .. } = *self.invocation;
        set_page_size(&mut outgoing, rule);
        // The page's number or offset, where pages are counted.
        let mut position = None;
        if let NextPage::Number { parameter, start } | NextPage::Offset { parameter, start } = &rule.next {
            let as_input = rule.page_input.and_then(|input| arguments.input(input));
            let asked = as_input.and_then(|it| as_text(it).parse().ok()).or(page_number(&outgoing.url, parameter));
            position = asked.or(Some(u64::from(*start)));
            if asked.is_none() {
                outgoing = self.turn(&outgoing, rule, (*start).into())?;
            }
        }
        let (mut items, mut first, mut visited) = (Vec::new(), None, Vec::new());
        let (mut bytes, mut previous_body, mut misplaced) = (0, None, None);
        let mut last: Option<Reply> = None;
        loop {
            let reply = self.send(outgoing.clone()).await?;
            // Many servers refuse the number after their last page. A cursor or a link was their own, so there it is a fault.
            if position.is_some()
                && rule.all_or_nothing.is_none()
                && matches!(reply.status.as_u16(), 400 | 404 | 416 | 422)
                && let (Some(answer), Some(whole)) = (last.take(), first.as_mut())
            {
                let number = if matches!(rule.next, NextPage::Number { .. }) {
                    position.unwrap_or(0)
                } else {
                    visited.len() as u64 + 1
                };
                let notice = (reply.status != StatusCode::NOT_FOUND).then(|| {
                    format!("page {number} got {}, which was taken for the end; there may be more", reply.status)
                });
                return Ok(finish(answer, whole, items, rule, misplaced, notice));
            }
            bytes += reply.body.len();
            // A server that ignores the page's number sends the first page for ever.
            let is_repeat =
                previous_body.replace(reply.body.clone()).as_ref() == Some(&reply.body) && position.is_some();
            let mut answer = Reply::of_bytes(callee_id, reply)?;
            let page = match answer.charged_value(engine, charge).await? {
                None if first.is_none() && rule.all_or_nothing.is_none() => return Ok(answer),
                page => page.unwrap_or_default(),
            };
            if first.is_none() {
                misplaced = misplaced_items(&page, rule).map(|notice| (notice, page.clone()));
            }
            misplaced.take_if(|_| rule.items.select(&page).is_some());
            let found = if is_repeat { Vec::new() } else { self.items_of(&page, rule, answer.from_xml)? };
            let marker = Page { body: &page, headers: &answer.headers, count: found.len() }.next(rule, position);
            position = position.and(marker.as_ref().and_then(Value::as_u64));
            let next = marker.map(|marker| self.turn(&outgoing, rule, marker)).transpose()?;
            visited.push(outgoing);
            items.extend(found);
            let whole: &mut Value = first.get_or_insert_with(|| page.clone());
            // The first page's cursor or link would lead to items that the result holds already.
            if let NextPage::Cursor { from: PagePart::Body(path), .. } | NextPage::Link(PagePart::Body(path)) =
                &rule.next
                && let Some(slot) = path.find_mut(whole)
            {
                *slot = path.select(&page).unwrap_or_default();
            }
            let pages = visited.len();
            let cut_by = match (next, rule.all_or_nothing) {
                (_, Some(most)) if items.len() > most as usize => Some("they hold more than `maxItems`"),
                (_, Some(_)) if is_repeat => Some("the upstream sent one of them twice"),
                (None, _) => None,
                (Some(next), _) if visited.iter().any(|seen| is_same(seen, &next)) => {
                    Some("the upstream named one of them as the next")
                }
                (Some(_), _) if pages >= rule.max_pages as usize => Some("that is `maxPages`"),
                (Some(_), _) if bytes >= self.reply_limit().0 => Some("they fill the limit on a reply's size"),
                (Some(next), _) => {
                    (outgoing, last) = (next, Some(answer));
                    continue;
                }
            };
            if rule.all_or_nothing.is_some() {
                return self.whole_list(answer, items, pages, cut_by);
            }
            let notice =
                cut_by.map(|why| format!("only the first {pages} pages were fetched, since {why}; there may be more"));
            return Ok(finish(answer, whole, items, rule, misplaced, notice));
        }
    }

    fn whole_list(
        &self,
        mut answer: Reply,
        items: Vec<Value>,
        pages: usize,
        cut_by: Option<&str>,
    ) -> Result<Reply, CallError> {
        if let Some(why) = cut_by {
            let name = self.name();
            return Err(CallError::bad_reply(format!(
                "the list of `{name}` is not whole: it stopped at page {pages}, since {why}"
            )));
        }
        answer.outcome.status = StatusCode::OK;
        answer.replace(items.into());
        Ok(answer)
    }

    /// The request for the page that `marker` names.
    fn turn(&self, current: &HttpRequest, rule: &Paginate, marker: Value) -> Result<HttpRequest, CallError> {
        let mut next = current.clone();
        match (&rule.next, rule.page_input) {
            (NextPage::Link(_), _) => return self.linked(current, &as_text(&marker)),
            (NextPage::HeaderCursor { header, .. }, _) => {
                let unfit = |_| CallError::bad_reply(format!("the cursor of `{}` cannot go in a header", self.name()));
                next.headers.insert(header, as_text(&marker).parse().map_err(unfit)?);
            }
            (_, Some(input)) => {
                next = request::build(self, &self.invocation.arguments.with_input(input, marker))?;
                set_page_size(&mut next, rule);
            }
            (kind, None) => set_parameter(&mut next.url, kind.parameter().unwrap_or_default(), Some(&as_text(&marker))),
        }
        Ok(next)
    }

    fn items_of(&self, page: &Value, rule: &Paginate, from_xml: bool) -> Result<Vec<Value>, CallError> {
        let key = if rule.all_or_nothing.is_some() { "pagination" } else { "paginate" };
        match rule.items.select(page) {
            Some(Value::Array(items)) => Ok(items),
            None | Some(Value::Null) if rule.all_or_nothing.is_none() || page.is_null() => Ok(Vec::new()),
            Some(one) if from_xml => Ok(if one == "" { Vec::new() } else { vec![one] }),
            _ => Err(CallError::bad_reply(format!(
                "a page of `{}` has no array where `{key}.items` points",
                self.name()
            ))),
        }
    }

    fn linked(&self, current: &HttpRequest, link: &str) -> Result<HttpRequest, CallError> {
        let mut url =
            current.url.join(link).ok().filter(|url| crate::stack::stays(self, &current.url, url)).ok_or_else(
                || {
                    let name = self.name();
                    CallError::unreachable(format!(
                        "the next page of `{name}` is on another origin, where we do not follow"
                    ))
                },
            )?;
        add_key(&mut url, self);
        Ok(HttpRequest { url, ..current.clone() })
    }
}

fn set_page_size(request: &mut HttpRequest, rule: &Paginate) {
    if let Some((parameter, size)) = &rule.page_size {
        set_parameter(&mut request.url, parameter, Some(&size.to_string()));
    }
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
