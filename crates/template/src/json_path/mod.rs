//! JSONPath as Naftiko files write it: RFC 9535, plus Jayway's `$.`, loose dotted names, operators and functions.

mod function;
mod jayway;

use std::sync::Arc;

use serde_json::Value;

use crate::{ParseError, Scope};
use function::Function;

#[derive(Clone, Debug, Default)]
pub struct JsonPath {
    /// The plain keys that it starts with, which need no query engine.
    keys: Vec<Arc<str>>,
    rest: Option<Arc<serde_json_path::JsonPath>>,
    /// Whether it can match several nodes, and so always gives an array.
    indefinite: bool,
    function: Option<Function>,
    /// Whether the keys are followed by a selector of a list's elements.
    expects_list: bool,
    is_over_xml: bool,
}

const HELP: &str = "write a path such as `$.items[0].name`, `$.items[*].id` or `$.items[?(@.size > 1)]`";
const FUNCTIONS_HELP: &str = "a path may end in one of length(), keys(), first(), last(), min(), max(), sum() and avg(): do more in a script step";

impl JsonPath {
    pub fn parse(text: &str) -> Result<JsonPath, ParseError> {
        let broken = |cause: &str| {
            let calls_function = text.contains("()") || text.trim_end().ends_with(')');
            ParseError::new(
                format!("`{text}` is not a JSONPath: {cause}"),
                if calls_function { FUNCTIONS_HELP } else { HELP },
            )
        };
        let Some(body) = text.trim().strip_prefix('$') else { return broken("it does not start with `$`") };
        let (mut rest, function) = Function::split_off(if body == "." { "" } else { body });
        let mut path = JsonPath { function, ..JsonPath::default() };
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
                let (selector, plain, after) = match split_any_selector(rest) {
                    Ok(split) => split,
                    Err(cause) => return broken(&cause),
                };
                path.indefinite |= plain.contains(['*', '?', ':', ',']);
                path.expects_list |=
                    query.is_empty() && !path.keys.is_empty() && plain.contains(|c| !"[], ".contains(c));
                query += &selector;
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
        (self.rest.is_none() && self.function.is_none()).then(|| self.keys.iter().map(|key| &**key).collect())
    }

    pub fn is_root(&self) -> bool {
        self.keys.is_empty() && self.rest.is_none() && self.function.is_none()
    }

    pub fn first_key(&self) -> Option<&Arc<str>> {
        self.keys.first()
    }

    /// None where a definite path matches nothing.
    pub fn select(&self, root: &Value) -> Option<Value> {
        self.select_from(root, &self.keys, self.is_over_xml)
    }

    /// As [`select`](Self::select), for a tree from XML, which cannot tell a list of one from a single value.
    pub fn select_in_xml(&self, root: &Value) -> Option<Value> {
        self.select_from(root, &self.keys, true)
    }

    /// The same path, for a tree that is known beforehand to come from XML.
    pub fn over_xml(self) -> Self {
        JsonPath { is_over_xml: true, ..self }
    }

    pub fn select_in(&self, scope: &Scope) -> Option<Value> {
        match self.keys.split_first() {
            Some((first, keys)) => self.select_from(scope.get(&**first)?, keys, self.is_over_xml),
            None => self.select(&scope.clone().into()),
        }
    }

    /// The node itself, where the path is only plain keys.
    pub fn find_mut<'v>(&self, root: &'v mut Value) -> Option<&'v mut Value> {
        let plain = self.rest.is_none() && self.function.is_none();
        self.keys.iter().try_fold(root, |value, key| value.get_mut(&**key)).filter(|_| plain)
    }

    fn select_from(&self, start: &Value, keys: &[Arc<str>], from_xml: bool) -> Option<Value> {
        let step = |value, key: &Arc<str>| Value::get(value, &**key).or_else(|| value.get(key.parse::<usize>().ok()?));
        let start = keys.iter().try_fold(start, step)?;
        let is_lone = from_xml && self.expects_list && !start.is_array();
        let wrapped = is_lone.then(|| Value::Array(vec![start.clone()]));
        let start = wrapped.as_ref().unwrap_or(start);
        let found = match &self.rest {
            None => start,
            Some(query) if self.indefinite => {
                let all = query.query(start);
                return match self.function {
                    Some(function) => function.of_list(&all.all()),
                    None => Some(all.into_iter().cloned().collect()),
                };
            }
            Some(query) => query.query(start).first()?,
        };
        self.function.map_or_else(|| Some(found.clone()), |function| function.of_value(found))
    }
}

/// As `split_selector`, with a filter put into its standard form.
fn split_any_selector(text: &str) -> Result<(String, String, &str), String> {
    if !text.trim_start_matches(['[', ' ']).starts_with('?') {
        let (selector, plain, rest) = split_selector(text)?;
        return Ok((selector.to_owned(), plain, rest));
    }
    let (filter, rest) = jayway::split_filter(text)?;
    match split_selector(&filter)? {
        (_, plain, "") => Ok((filter, plain, rest)),
        _ => Err("its brackets do not pair up".into()),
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
            (None, '[' | '(') if depth >= jayway::DEEPEST => return Err(jayway::TOO_DEEP),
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
    Err(jayway::NEVER_CLOSED)
}
