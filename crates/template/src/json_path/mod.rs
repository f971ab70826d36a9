//! JSONPath as Naftiko files write it: RFC 9535, plus Jayway's `$.`, loose dotted names, operators and functions.

mod function;
mod jayway;
mod segments;
mod text;

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use crate::{ParseError, descend};
use function::Function;
use segments::Segment;

/// The default is `$`.
#[derive(Clone, Default, PartialEq)]
pub struct JsonPath {
    /// The plain keys that it starts with, which need no query engine.
    keys: Vec<Arc<str>>,
    query: Option<Arc<Query>>,
    /// Whether it can match several nodes, and so always gives an array.
    is_indefinite: bool,
    function: Option<Function>,
    /// Whether the keys are followed by a selector of a list's elements.
    expects_list: bool,
    is_over_xml: bool,
}

/// What follows a path's plain keys.
#[derive(PartialEq)]
struct Query {
    parsed: serde_json_path::JsonPath,
    segments: Vec<Segment>,
}

const HELP: &str = "write a path such as `$.items[0].name`, `$.items[*].id` or `$.items[?(@.size > 1)]`";
const FUNCTIONS_HELP: &str = "a path may end in one of length(), keys(), first(), last(), min(), max(), sum() and avg(): do more in a script step";

impl JsonPath {
    pub fn parse(text: &str) -> Result<JsonPath, ParseError> {
        JsonPath::read(text).or_else(|cause| {
            let help = if text.contains("()") || text.trim_end().ends_with(')') { FUNCTIONS_HELP } else { HELP };
            ParseError::new(format!("`{text}` is not a JSONPath: {cause}"), help)
        })
    }

    fn read(text: &str) -> Result<JsonPath, String> {
        let body = text.trim().strip_prefix('$').ok_or("it does not start with `$`")?;
        let (body, function) = Function::split_off(if body == "." { "" } else { body });
        let mut segments = segments::parse(body)?;
        // `$` inside a filter means the whole document, so the keys cannot be walked first.
        let reads_root = segments.iter().any(|segment| matches!(segment, Segment::Several { reads_root: true, .. }));
        let keys = segments.iter().map_while(|segment| match segment {
            Segment::Key(name) if !reads_root => Some(Arc::from(name.as_str())),
            _ => None,
        });
        let keys: Vec<Arc<str>> = keys.collect();
        let rest = segments.split_off(keys.len());
        let is_indefinite = rest.iter().any(|segment| !matches!(segment, Segment::Key(_) | Segment::Index(_)));
        let expects_list = !keys.is_empty()
            && matches!(rest.first(), Some(Segment::Index(_) | Segment::Several { picks_elements: true, .. }));
        let query = (!rest.is_empty()).then(|| {
            let parsed = serde_json_path::JsonPath::parse(&format!("${}", standard(&rest)));
            parsed.map(|parsed| Arc::new(Query { parsed, segments: rest })).map_err(|error| error.message().to_owned())
        });
        Ok(JsonPath { query: query.transpose()?, is_indefinite, expects_list, keys, function, is_over_xml: false })
    }

    /// The path that follows these keys down, and does nothing else.
    pub fn of_keys<'k>(keys: impl IntoIterator<Item = &'k str>) -> JsonPath {
        JsonPath { keys: keys.into_iter().map(Arc::from).collect(), ..JsonPath::default() }
    }

    /// Its keys, if it is made of nothing else.
    pub fn keys(&self) -> Option<Vec<&str>> {
        (self.query.is_none() && self.function.is_none()).then(|| self.keys.iter().map(|key| &**key).collect())
    }

    pub fn is_root(&self) -> bool {
        self.keys.is_empty() && self.query.is_none() && self.function.is_none()
    }

    /// Its first key, and the path that goes on from the value there.
    pub fn split_first(&self) -> Option<(&Arc<str>, JsonPath)> {
        let (first, rest) = self.keys.split_first()?;
        Some((first, JsonPath { keys: rest.to_vec(), ..self.clone() }))
    }

    /// The same path, for a tree from XML, which cannot tell a list of one from a single value.
    pub fn over_xml(self) -> Self {
        JsonPath { is_over_xml: true, ..self }
    }

    /// None where a definite path matches nothing. One that can match several nodes always gives an array.
    pub fn select(&self, root: &Value) -> Option<Value> {
        self.find(Some(root), false).map(Cow::into_owned)
    }

    /// As [`select`](Self::select), without a copy where none is needed. `from_xml` does what
    /// [`over_xml`](Self::over_xml) does.
    pub fn find<'v>(&self, root: Option<&'v Value>, from_xml: bool) -> Option<Cow<'v, Value>> {
        match root.and_then(|root| self.start_in(root)) {
            Some(one) if (from_xml || self.is_over_xml) && self.expects_list && !one.is_array() => {
                self.finish(&Value::Array(vec![one.clone()])).map(|found| Cow::Owned(found.into_owned()))
            }
            Some(start) => self.finish(start),
            None if self.is_indefinite => self.of_matches(Vec::new()),
            None => None,
        }
    }

    /// Whether the plain keys that it starts with lead anywhere.
    pub fn starts_in(&self, root: &Value) -> bool {
        self.start_in(root).is_some()
    }

    /// The node itself, where the path is only plain keys.
    pub fn find_mut<'v>(&self, root: &'v mut Value) -> Option<&'v mut Value> {
        self.keys()?.into_iter().try_fold(root, |value, key| value.get_mut(key))
    }

    fn start_in<'v>(&self, root: &'v Value) -> Option<&'v Value> {
        descend(root, self.keys.iter().map(|key| &**key))
    }

    fn finish<'v>(&self, start: &'v Value) -> Option<Cow<'v, Value>> {
        let found = match self.query.as_deref() {
            None => start,
            Some(query) if self.is_indefinite => return self.of_matches(query.parsed.query(start).all()),
            Some(query) => query.parsed.query(start).first()?,
        };
        self.function.map_or(Some(Cow::Borrowed(found)), |function| function.of_value(found).map(Cow::Owned))
    }

    fn of_matches<'v>(&self, matches: Vec<&Value>) -> Option<Cow<'v, Value>> {
        match self.function {
            Some(function) => function.of_list(&matches).map(Cow::Owned),
            None => Some(Cow::Owned(matches.into_iter().cloned().collect())),
        }
    }

    /// What follows the `$`.
    pub fn tail(&self) -> String {
        let key = |key: &Arc<str>| match key.is_empty() || key.contains(['.', '[', ']', '(', ')', '{', '}', '*']) {
            true => format!("[{}]", Value::from(&**key)),
            false => format!(".{key}"),
        };
        let query = self.query.as_deref().map(|query| standard(&query.segments)).unwrap_or_default();
        self.keys.iter().map(key).collect::<String>() + &query + self.function.map_or("", Function::suffix)
    }
}

fn standard(segments: &[Segment]) -> String {
    segments.iter().map(Segment::standard).collect()
}

impl fmt::Display for JsonPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "${}", self.tail())
    }
}

impl fmt::Debug for JsonPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}{}", if self.is_over_xml { " over XML" } else { "" })
    }
}
