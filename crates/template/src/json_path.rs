//! JSONPath as Naftiko files write it: RFC 9535, plus Jayway's `$.`, loose dotted names and `.length()`.

use std::sync::Arc;

use serde_json::Value;

use crate::{ParseError, Scope};

#[derive(Clone, Debug, Default)]
pub struct JsonPath {
    /// The plain keys that it starts with, which need no query engine.
    keys: Vec<Arc<str>>,
    rest: Option<Arc<serde_json_path::JsonPath>>,
    /// Whether it can match several nodes, and so always gives an array.
    indefinite: bool,
    counts: bool,
    /// Whether the keys are followed by a selector of a list's elements.
    expects_list: bool,
    wraps_lone_value: bool,
}

const HELP: &str = "write a path such as `$.items[0].name`, `$.items[*].id` or `$.items[?(@.size > 1)]`";
/// What the Java engine's library adds to RFC 9535.
const JAYWAY_FORMS: [(&str, &str); 4] = [
    ("=~", "`=~` is Jayway's own: write `match(@.name, 'pattern')`"),
    (" in [", "`in` is Jayway's own: write `@.name == 'a' || @.name == 'b'`"),
    (".length() ", "inside a filter, write `length(@.name)`"),
    ("()", "of Jayway's functions only a final `.length()` works: compute the others in a script step"),
];

impl JsonPath {
    pub fn parse(text: &str) -> Result<JsonPath, ParseError> {
        let broken = |cause: &str| {
            let jayway = JAYWAY_FORMS.iter().find(|(mark, _)| text.contains(mark));
            ParseError::new(format!("`{text}` is not a JSONPath: {cause}"), jayway.map_or(HELP, |(_, help)| help))
        };
        let Some(body) = text.trim().strip_prefix('$') else { return broken("it does not start with `$`") };
        let counted = body.strip_suffix(".length()").or_else(|| body.strip_suffix(".size()"));
        let mut path = JsonPath { counts: counted.is_some(), ..JsonPath::default() };
        let mut rest = counted.unwrap_or(if body == "." { "" } else { body });
        let mut query = String::new();
        while !rest.is_empty() {
            if let Some(after) = rest.strip_prefix("..") {
                query += "..";
                path.indefinite = true;
                rest = after;
            } else if let Some(after) = rest.strip_prefix('.') {
                rest = after;
            } else if !rest.starts_with('[') {
                return broken("expected `.` or `[`");
            }
            if rest.starts_with('[') {
                let (selector, plain, after) = match split_selector(rest) {
                    Ok(split) => split,
                    Err(cause) => return broken(cause),
                };
                path.indefinite |= plain.contains(['*', '?', ':', ',']);
                path.expects_list |=
                    query.is_empty() && !path.keys.is_empty() && plain.contains(|c| !"[], ".contains(c));
                query += selector;
                rest = after;
                continue;
            }
            let (name, after) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
            rest = after;
            match name {
                "" => return broken("a name is missing after `.`"),
                "*" => (query, path.indefinite) = (query + "[*]", true),
                _ if name.contains([']', '(', ')', '{', '}']) => return broken("a name with brackets needs `['…']`"),
                _ if query.is_empty() => path.keys.push(name.into()),
                _ => query += &format!("[{}]", Value::from(name)),
            }
        }
        if !query.is_empty() {
            // `$` inside a filter means the whole document, so the keys cannot be walked first.
            if query.contains('$') {
                query = path.keys.drain(..).map(|key| format!("[{}]", Value::from(&*key))).collect::<String>() + &query;
            }
            match serde_json_path::JsonPath::parse(&format!("${query}")) {
                Ok(parsed) => path.rest = Some(Arc::new(parsed)),
                Err(error) => return broken(error.message()),
            }
        }
        Ok(path)
    }

    /// Its keys, if it is made of nothing else.
    pub fn keys(&self) -> Option<Vec<&str>> {
        (self.rest.is_none() && !self.counts).then(|| self.keys.iter().map(|key| &**key).collect())
    }

    pub fn is_root(&self) -> bool {
        self.keys.is_empty() && self.rest.is_none() && !self.counts
    }

    pub fn first_key(&self) -> Option<&Arc<str>> {
        self.keys.first()
    }

    /// None where a definite path matches nothing.
    pub fn select(&self, root: &Value) -> Option<Value> {
        self.select_from(root, &self.keys)
    }

    /// The same path for a tree from XML, which cannot tell a list of one from a single value.
    pub fn over_xml(self) -> Self {
        JsonPath { wraps_lone_value: self.expects_list, ..self }
    }

    pub fn select_in(&self, scope: &Scope) -> Option<Value> {
        match self.keys.split_first() {
            Some((first, keys)) => self.select_from(scope.get(&**first)?, keys),
            None => self.select(&scope.clone().into()),
        }
    }

    /// The node itself, where the path is only plain keys.
    pub fn find_mut<'v>(&self, root: &'v mut Value) -> Option<&'v mut Value> {
        let plain = self.rest.is_none() && !self.counts;
        self.keys.iter().try_fold(root, |value, key| value.get_mut(&**key)).filter(|_| plain)
    }

    fn select_from(&self, start: &Value, keys: &[Arc<str>]) -> Option<Value> {
        let step = |value, key: &Arc<str>| Value::get(value, &**key).or_else(|| value.get(key.parse::<usize>().ok()?));
        let start = keys.iter().try_fold(start, step)?;
        let wrapped = (self.wraps_lone_value && !start.is_array()).then(|| Value::Array(vec![start.clone()]));
        let start = wrapped.as_ref().unwrap_or(start);
        let found = match &self.rest {
            None => start,
            Some(query) if self.indefinite => {
                let all = query.query(start);
                return Some(if self.counts { all.len().into() } else { all.into_iter().cloned().collect() });
            }
            Some(query) => query.query(start).first()?,
        };
        match found {
            _ if !self.counts => Some(found.clone()),
            Value::Array(items) => Some(items.len().into()),
            Value::Object(members) => Some(members.len().into()),
            Value::String(text) => Some(text.chars().count().into()),
            _ => None,
        }
    }
}

/// Splits `[…]rest` into the selector, its text outside quotes, and the rest.
fn split_selector(text: &str) -> Result<(&str, String, &str), &'static str> {
    let (mut depth, mut quote, mut escaped, mut plain) = (0_usize, None, false, String::new());
    for (at, c) in text.char_indices() {
        match (quote, c) {
            (Some(open), _) if c == open && !escaped => quote = None,
            (Some(_), _) => {}
            (None, '\'' | '"') => quote = Some(c),
            // The query parser backtracks, so its time doubles with each level.
            (None, '[' | '(') if depth >= 8 => return Err("its brackets nest deeper than 8"),
            (None, '[' | '(') => depth += 1,
            (None, ']') if depth <= 1 => {
                let (selector, rest) = text.split_at(at + 1);
                return Ok((selector, plain, rest));
            }
            (None, ']' | ')') => depth = depth.saturating_sub(1),
            (None, _) => plain.push(c),
        }
        escaped = c == '\\' && !escaped;
    }
    Err("a `[` is never closed")
}
