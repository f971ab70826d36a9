//! Follows a path through the text of a large value. It finds what it would find in the tree, and builds a tree only
//! of each value that a filter tests, or of one to which a union or a filter that reads `$` applies.

use std::borrow::Cow;

use serde_json::Value;

use super::JsonPath;
use super::function::{Function, Numbers};
use super::segments::Segment;
use crate::{RawJson, TreeMaker};

type Visit<'v, E> = &'v mut dyn FnMut(RawJson<'_>) -> Result<(), E>;

/// What one segment picks from a value.
enum Pick<'p> {
    Key(&'p str),
    Index(i64),
    All,
    /// Forwards, from a start to an end, in steps.
    Slice(Option<i64>, Option<i64>, usize),
    Filter(serde_json_path::JsonPath),
    Descendants,
    InTree(Cow<'p, serde_json_path::JsonPath>),
}

impl JsonPath {
    /// Whether its value is the list of its matches.
    pub fn gives_list(&self) -> bool {
        self.is_indefinite && self.function.is_none()
    }

    /// Whether it has a `..`, outside any filter.
    pub fn descends(&self) -> bool {
        self.query.as_ref().is_some_and(|query| query.segments.contains(&Segment::Descendants))
    }

    /// As [`starts_in`](Self::starts_in).
    pub fn starts_in_text(&self, root: RawJson<'_>) -> bool {
        self.start_in_text(root).is_some()
    }

    /// Visits its matches in order, before any function.
    pub fn each_in_text<M: TreeMaker>(
        &self,
        root: RawJson<'_>,
        from_xml: bool,
        maker: &M,
        visit: Visit<'_, M::Error>,
    ) -> Result<(), M::Error> {
        match self.start_in_text(root) {
            Some(one) if (from_xml || self.is_over_xml) && self.expects_list && !one.is_array() => {
                walk(&self.picks(), RawJson::new(&format!("[{}]", one.as_str())), maker, visit)
            }
            Some(start) => walk(&self.picks(), start, maker, visit),
            None => Ok(()),
        }
    }

    /// As [`find`](Self::find), for a path that does not [give a list](Self::gives_list). The value is JSON.
    pub fn one_in_text<'t, M: TreeMaker>(
        &self,
        root: RawJson<'t>,
        from_xml: bool,
        maker: &M,
    ) -> Result<Option<Cow<'t, str>>, M::Error> {
        let mut found = None;
        match (self.function, &self.query) {
            (None, None) => return Ok(self.start_in_text(root).map(|found| found.as_str().into())),
            (Some(function), _) if self.is_indefinite => {
                found = of_list(function, |visit| self.each_in_text(root, from_xml, maker, visit))?;
            }
            (function, _) => self.each_in_text(root, from_xml, maker, &mut |only| {
                found = function.map_or_else(|| Ok(Some(only.as_str().to_owned())), |it| of_value(it, only, maker))?;
                Ok(())
            })?,
        }
        Ok(found.map(Cow::Owned))
    }

    fn start_in_text<'t>(&self, root: RawJson<'t>) -> Option<RawJson<'t>> {
        self.keys.iter().try_fold(root, |json, key| json.member(key).or_else(|| json.elements().nth(key.parse().ok()?)))
    }

    fn picks(&self) -> Vec<Pick<'_>> {
        let Some(query) = self.query.as_deref() else { return Vec::new() };
        let each: Option<Vec<Pick<'_>>> = query.segments.iter().map(Pick::of).collect();
        each.unwrap_or_else(|| vec![Pick::InTree(Cow::Borrowed(&query.parsed))])
    }
}

impl<'p> Pick<'p> {
    /// None for a segment that cannot be taken apart from the rest.
    fn of(segment: &'p Segment) -> Option<Self> {
        let inside = |text: &'p str| text.trim_matches(['[', ']']).trim_ascii();
        let alone = |text: &str| serde_json_path::JsonPath::parse(&format!("${text}")).ok();
        Some(match segment {
            Segment::Key(name) => Pick::Key(name),
            Segment::Index(text) => Pick::Index(inside(text).parse().ok()?),
            Segment::Members => Pick::All,
            Segment::Descendants => Pick::Descendants,
            Segment::Several { reads_root: true, .. } => return None,
            Segment::Several { text, .. } if inside(text) == "*" => Pick::All,
            Segment::Several { text, is_union: false, .. } if inside(text).starts_with('?') => {
                Pick::Filter(alone(text)?)
            }
            Segment::Several { text, .. } => {
                Pick::slice(inside(text)).or_else(|| Some(Pick::InTree(Cow::Owned(alone(text)?))))?
            }
        })
    }

    fn slice(text: &str) -> Option<Self> {
        let number = |part: &str| if part.is_empty() { Some(None) } else { part.parse::<i64>().ok().map(Some) };
        let numbers: Option<Vec<_>> = text.split(':').map(|part| number(part.trim_ascii())).collect();
        match numbers?[..] {
            [start, end] | [start, end, None] => Some(Pick::Slice(start, end, 1)),
            [start, end, Some(step @ 1..)] => Some(Pick::Slice(start, end, usize::try_from(step).ok()?)),
            _ => None,
        }
    }
}

fn walk<M: TreeMaker>(
    picks: &[Pick<'_>],
    json: RawJson<'_>,
    maker: &M,
    visit: Visit<'_, M::Error>,
) -> Result<(), M::Error> {
    maker.check()?;
    let Some((pick, rest)) = picks.split_first() else { return visit(json) };
    // Counted from the end, it may lie before the start.
    let position = |index: i64| if index < 0 { json.elements().count() as i64 + index } else { index };
    let mut go_on = |found: RawJson<'_>| walk(rest, found, maker, visit);
    match pick {
        Pick::Key(name) => json.member(name).map_or(Ok(()), go_on),
        Pick::Index(index) => {
            usize::try_from(position(*index)).ok().and_then(|at| json.elements().nth(at)).map_or(Ok(()), go_on)
        }
        Pick::All => json.distinct_children().try_for_each(|(_, child)| go_on(child)),
        Pick::Slice(start, end, step) => {
            let bound = |index: i64| usize::try_from(position(index)).unwrap_or(0);
            let within = json.elements().take(end.map_or(usize::MAX, bound)).skip(start.map_or(0, bound));
            within.step_by(*step).try_for_each(go_on)
        }
        Pick::Filter(filter) => json.distinct_children().try_for_each(|(_, child)| {
            maker.check()?;
            let passes = maker.with_tree(child, |child| Ok(!filter.query(&Value::Array(vec![child])).is_empty()))?;
            if passes { go_on(child) } else { Ok(()) }
        }),
        Pick::Descendants => {
            go_on(json)?;
            json.distinct_children().try_for_each(|(_, child)| walk(picks, child, maker, visit))
        }
        Pick::InTree(query) => maker.with_tree(json, |tree| {
            query.query(&tree).into_iter().try_for_each(|found| go_on(RawJson::new(&found.to_string())))
        }),
    }
}

fn of_value<M: TreeMaker>(function: Function, json: RawJson<'_>, maker: &M) -> Result<Option<String>, M::Error> {
    if json.is_array() {
        return of_list(function, |visit| json.elements().try_for_each(|it| maker.check().and_then(|()| visit(it))));
    }
    match function {
        Function::Length if json.is_object() => Ok(Some(json.distinct_children().count().to_string())),
        Function::Keys if json.is_object() => Ok(Some(format!(
            "[{}]",
            json.distinct_children().map(|(key, _)| key.as_str()).collect::<Vec<_>>().join(",")
        ))),
        _ if json.is_object() => Ok(None),
        _ => maker.with_tree(json, |scalar| Ok(function.of_value(&scalar).map(|found| found.to_string()))),
    }
}

fn of_list<E>(function: Function, each: impl FnOnce(Visit<'_, E>) -> Result<(), E>) -> Result<Option<String>, E> {
    let (mut count, mut kept, mut numbers) = (0, None, Numbers::default());
    each(&mut |item| {
        let text = item.as_str();
        count += 1;
        match function {
            Function::First if count > 1 => {}
            Function::First | Function::Last => kept = Some(text.to_owned()),
            Function::Length | Function::Keys => {}
            _ if !text.starts_with(|c: char| c == '-' || c.is_ascii_digit()) => {}
            _ => serde_json::from_str::<Value>(text).iter().for_each(|number| numbers.add(number)),
        }
        Ok(())
    })?;
    Ok(kept.or_else(|| function.of_numbers(numbers, count).map(|found| found.to_string())))
}
