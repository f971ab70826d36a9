//! Finds each input of a route in a request.

use super::coerce::{from_brackets, from_list, from_repeated};
use super::content::{Content, Form, Pairs};
use crate::pattern::decode;
use crate::problem::Problem;
use http::HeaderMap;
use naftiko_engine::Arguments;
use naftiko_plan::{Input, InputSource, Operation, ValueType};
use naftiko_template::look_up;
use serde_json::{Map, Value};

pub(super) struct Received<'r> {
    pub variables: &'r [(&'r str, &'r str)],
    pub query: Pairs,
    pub headers: &'r HeaderMap,
    pub content: Content,
}

pub(super) fn reads_body(operation: &Operation) -> bool {
    let mut sources = operation.inputs.iter().flat_map(|input| &input.sources);
    sources
        .any(|source| matches!(source, InputSource::BodyField(_) | InputSource::BodyPath(_) | InputSource::WholeBody))
}

/// Text that is not UTF-8 is refused, where the usual parser would alter it in silence.
pub(super) fn parse_query(query: Option<&str>) -> Result<Pairs, Problem> {
    let Some(query) = query else { return Ok(Pairs::new()) };
    decode(query).ok_or_else(|| Problem::bad_request("the query is not percent-encoded UTF-8"))?;
    Ok(form_urlencoded::parse(query.as_bytes()).into_owned().collect())
}

impl Received<'_> {
    pub fn arguments(&self, operation: &Operation) -> Result<Arguments, Problem> {
        let is_field = |source: &InputSource| !matches!(source, InputSource::BodyPath(_) | InputSource::WholeBody);
        if matches!(self.content, Content::Value(Value::Array(_)))
            && operation.inputs.iter().flat_map(|input| &input.sources).all(is_field)
        {
            return Err(Problem::bad_request("the request body must be a JSON object, and an array came"));
        }
        let mut arguments = Arguments::new();
        for input in &operation.inputs {
            for source in &input.sources {
                if let Some(value) = self.find(input, source)? {
                    arguments.insert(input.name.to_string(), value);
                    break;
                }
            }
        }
        Ok(arguments)
    }

    fn find(&self, input: &Input, source: &InputSource) -> Result<Option<Value>, Problem> {
        let not_text = |name: &str| Problem::bad_request(format!("`{name}` is not UTF-8 text"));
        Ok(match (source, &self.content) {
            (InputSource::RouteVariable(name), _) => {
                match self.variables.iter().find(|(variable, _)| **variable == **name) {
                    Some((_, text)) => Some(from_list(input, &decode(text).ok_or_else(|| not_text(name))?)),
                    None => None,
                }
            }
            (InputSource::Query(name), _) => from_pairs(input, name, &self.query),
            (InputSource::Header(name), _) => match self.headers.get(&**name) {
                Some(value) => Some(from_list(input, str::from_utf8(value.as_bytes()).map_err(|_| not_text(name))?)),
                None => None,
            },
            (InputSource::Cookie(name), _) => crate::guard::cookies(self.headers)
                .find(|(cookie, _)| **cookie == **name)
                .map(|(_, text)| from_list(input, &decode(text).unwrap_or(text.into()))),
            (_, Content::None) => None,
            (InputSource::BodyField(name), Content::Value(body)) => {
                body.as_object().and_then(|members| look_up(members, name)).cloned()
            }
            (InputSource::BodyField(name), Content::Form(form)) => {
                from_pairs(input, name, &form.fields).or_else(|| uploaded(input, name, form))
            }
            (InputSource::BodyPath(path), Content::Value(body)) => path.select(body),
            (InputSource::BodyPath(path), Content::Form(form)) => match path.select(&as_object(form)) {
                Some(Value::String(text)) => from_repeated(input, [text.as_str()].into_iter()),
                other => other,
            },
            (InputSource::WholeBody, Content::Value(body)) => Some(body.clone()),
            (InputSource::WholeBody, Content::Form(form)) => Some(as_object(form)),
        })
    }
}

fn from_pairs(input: &Input, name: &str, pairs: &Pairs) -> Option<Value> {
    let pairs = || pairs.iter().map(|(key, text)| (key.as_str(), text.as_str()));
    let named = pairs().filter(|(key, _)| *key == name || key.strip_suffix("[]") == Some(name));
    from_repeated(input, named.map(|(_, text)| text)).or_else(|| from_brackets(input, name, pairs()))
}

fn uploaded(input: &Input, name: &str, form: &Form) -> Option<Value> {
    let mut files: Vec<_> = form.files.iter().filter(|(key, _)| key == name).map(|(_, file)| file.clone()).collect();
    match files.len() {
        0 => None,
        1 if input.kind != Some(ValueType::Array) => files.pop(),
        // Where one is wanted, the schema refuses them, so that none is dropped in silence.
        _ => Some(files.into()),
    }
}

/// A repeated key becomes an array.
fn as_object(form: &Form) -> Value {
    let mut object = Map::new();
    let fields = form.fields.iter().map(|(key, text)| (key.clone(), Value::from(text.as_str())));
    for (key, value) in fields.chain(form.files.iter().cloned()) {
        match object.get_mut(&key) {
            Some(Value::Array(items)) => items.push(value),
            Some(first) => *first = vec![first.take(), value].into(),
            None => object.extend([(key, value)]),
        }
    }
    object.into()
}
