//! Fetches every page of a list. The result is the first page, with all the items in it.

use http::{HeaderMap, header};
use naftiko_plan::{NextPage, Paginate};
use naftiko_template::as_text;
use serde_json::Value;
use url::Url;

use super::Exchange;
use crate::answer::Answer;
use crate::request::url::{add_key, set_parameter};
use crate::{CallError, HttpRequest};

impl<'a> Exchange<'a> {
    pub async fn all_pages(&self, mut outgoing: HttpRequest, rule: &Paginate) -> Result<Answer<'a>, CallError> {
        if let NextPage::Number { parameter, start } = &rule.next
            && page_number(&outgoing.url, parameter).is_none()
        {
            set_parameter(&mut outgoing.url, parameter, Some(&start.to_string()));
        }
        let (mut items, mut first, mut visited) = (Vec::new(), None, Vec::new());
        let (mut bytes, mut previous_body) = (0, None);
        loop {
            let reply = self.send(outgoing.clone()).await?;
            bytes += reply.body.len();
            // A server that ignores the page's number sends the first page for ever.
            let is_repeat = previous_body.replace(reply.body.clone()).as_ref() == Some(&reply.body)
                && matches!(rule.next, NextPage::Number { .. });
            let mut answer = Answer::of_reply(self.request, reply, self.engine.limits.max_json_depth)?;
            let page = match answer.value()? {
                None if first.is_none() => return Ok(answer),
                page => page.unwrap_or_default(),
            };
            let found = if is_repeat { Vec::new() } else { self.items_of(&page, rule, answer.from_xml)? };
            visited.push(outgoing.url.clone());
            let next = self.next_url(&outgoing.url, &rule.next, &page, &answer.headers, found.is_empty())?;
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
                Some(next) if visited.contains(&next) => Some("the upstream named one of them as the next"),
                Some(_) if pages >= rule.max_pages as usize => Some("that is `maxPages`"),
                Some(_) if bytes >= self.max_reply_bytes => Some("they fill the limit on a reply's size"),
                Some(next) => {
                    outgoing.url = next;
                    continue;
                }
            };
            answer.outcome.notice =
                cut_by.map(|why| format!("only the first {pages} pages were fetched, since {why}; there may be more"));
            match rule.items.find_mut(whole) {
                Some(slot) => *slot = items.into(),
                None if items.is_empty() => {}
                None => *whole = items.into(),
            }
            answer.replace(whole.take());
            return Ok(answer);
        }
    }

    fn items_of(&self, page: &Value, rule: &Paginate, from_xml: bool) -> Result<Vec<Value>, CallError> {
        match rule.items.select(page) {
            Some(Value::Array(items)) => Ok(items),
            None | Some(Value::Null) => Ok(Vec::new()),
            Some(one) if from_xml => Ok(if one == "" { Vec::new() } else { vec![one] }),
            Some(_) => Err(CallError::Unreachable(format!(
                "a page of `{}` has no array where `paginate.items` points",
                self.request.name
            ))),
        }
    }

    fn next_url(
        &self,
        current: &Url,
        rule: &NextPage,
        page: &Value,
        headers: &HeaderMap,
        is_empty: bool,
    ) -> Result<Option<Url>, CallError> {
        let (parameter, value) = match rule {
            NextPage::Link => return next_link(headers).map(|link| self.linked(current, link)).transpose(),
            NextPage::Number { parameter, .. } => {
                let number = page_number(current, parameter).filter(|_| !is_empty);
                (parameter, number.map(|number| number.saturating_add(1).to_string()))
            }
            NextPage::BodyCursor { parameter, cursor } => {
                let cursor = cursor.select(page).filter(|cursor| cursor.is_string() || cursor.is_number());
                (parameter, cursor.map(|cursor| as_text(&cursor).into_owned()))
            }
            NextPage::HeaderCursor { parameter, header } => {
                (parameter, headers.get(header).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned()))
            }
        };
        Ok(value.filter(|value| !value.is_empty()).map(|value| {
            let mut next = current.clone();
            set_parameter(&mut next, parameter, Some(&value));
            next
        }))
    }

    fn linked(&self, current: &Url, link: &str) -> Result<Url, CallError> {
        let mut next = current.join(link).ok().filter(|next| next.origin() == current.origin()).ok_or_else(|| {
            let name = &self.request.name;
            CallError::Unreachable(format!("the next page of `{name}` is on another origin, where we do not follow"))
        })?;
        add_key(&mut next, &self.request.upstream);
        Ok(next)
    }
}

fn page_number(url: &Url, parameter: &str) -> Option<u64> {
    url.query_pairs().find(|(name, _)| name == parameter)?.1.parse().ok()
}

/// The target of `<…>; rel="next"`. A target may hold commas and semicolons, so the brackets decide.
fn next_link(headers: &HeaderMap) -> Option<&str> {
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
