//! Reads from one page of a list whether another follows, and what names it.

use http::{HeaderMap, header};
use naftiko_engine::next_link;
use naftiko_plan::{NextPage, PagePart, Paginate};
use naftiko_template::as_text;
use serde_json::Value;

pub struct Page<'p> {
    pub body: &'p Value,
    pub headers: &'p HeaderMap,
    /// How many items it holds.
    pub count: usize,
}

impl Page<'_> {
    /// The cursor, link, number or offset of the next page. `position` is this one's number or offset.
    pub fn next(&self, rule: &Paginate, position: Option<u64>) -> Option<Value> {
        let (next, done) = match &rule.next {
            NextPage::Cursor { from, .. } | NextPage::HeaderCursor { from, .. } => return self.part(from),
            NextPage::Link(PagePart::Header(name)) => {
                let links = self.headers.get_all(name).iter().map(|link| (header::LINK, link.clone())).collect();
                return next_link(&links).map(Value::from);
            }
            NextPage::Link(from) => return self.part(from).filter(Value::is_string),
            NextPage::Number { start, .. } => {
                let next = position?.saturating_add(1);
                (next, next.saturating_sub((*start).min(1).into()))
            }
            NextPage::Offset { start, .. } => {
                let next = position?.saturating_add(self.count as u64);
                (next, next.saturating_sub((*start == 1).into()))
            }
        };
        let total = rule.total.as_ref().and_then(|total| as_text(&self.part(total)?).trim().parse::<u64>().ok());
        // A server may send fewer items than it was asked for, so a short page is the end only if there is no total.
        let has_more = match (total, &rule.page_size) {
            (Some(total), _) => done < total,
            (None, Some((_, size))) => self.count >= *size as usize,
            (None, None) => true,
        };
        (has_more && self.count > 0).then(|| next.into())
    }

    /// A number, or text that is not empty.
    fn part(&self, part: &PagePart) -> Option<Value> {
        let found = match part {
            PagePart::Header(name) => String::from_utf8_lossy(self.headers.get(name)?.as_bytes()).into(),
            PagePart::Body(path) => match path.select(self.body)? {
                // As from `$.data[*].id`, where the last item's id is the cursor.
                Value::Array(mut found) => found.pop()?,
                found => found,
            },
        };
        (found.is_number() || found.as_str().is_some_and(|text| !text.is_empty())).then_some(found)
    }
}
