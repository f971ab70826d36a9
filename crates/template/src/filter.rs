//! The `| filter` part of a template, which minijinja evaluates.

use std::sync::{Arc, LazyLock};

use minijinja::value::ValueKind;
use minijinja::{Environment, ErrorKind, Expression, Value as Jinja};
use serde_json::Value;

use crate::ParseError;

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_fuel(Some(10_000));
    environment
});

#[derive(Clone)]
pub(crate) struct Filters {
    source: Arc<str>,
    expression: Arc<Expression<'static, 'static>>,
}

impl std::fmt::Debug for Filters {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.source)
    }
}

impl Filters {
    pub fn compile(source: &str) -> Result<Filters, ParseError> {
        const HELP: &str =
            "use minijinja's built-in filters with literal arguments, such as `default(\"x\")` or `upper`";
        let broken =
            |cause: &dyn std::fmt::Display| ParseError::new(format!("`|{source}` is not a filter: {cause}"), HELP);
        if source.len() > 512 {
            return broken(&"it is over 512 bytes long");
        }
        let expression = match ENVIRONMENT.compile_expression_owned(format!("value | {source}")) {
            Ok(expression) => expression,
            Err(error) => return broken(&error.detail().unwrap_or("it does not parse")),
        };
        if let Some(name) = expression.undeclared_variables(false).iter().filter(|name| *name != "value").min() {
            return broken(&format!("`{name}` needs quotes"));
        }
        // minijinja looks a filter up only when it runs, so each is tried here.
        let outside_quotes: String = source.split(['"', '\'']).step_by(2).collect();
        for name in outside_quotes.split('|').filter_map(|filter| filter.split('(').next()).map(str::trim) {
            let tried = ENVIRONMENT.empty_state().apply_filter(name, &[Jinja::from("")]);
            if tried.is_err_and(|error| error.kind() == ErrorKind::UnknownFilter) {
                return broken(&format!("there is no `{name}`"));
            }
        }
        Ok(Filters { source: source.into(), expression: Arc::new(expression) })
    }

    pub fn apply(&self, value: Option<&Value>) -> Result<Option<Value>, String> {
        let given = value.filter(|value| !value.is_null());
        // `default` is the one filter with work to do on nothing, and none to do on something.
        if !self.source.contains("default") && given.is_none() {
            return Ok(None);
        }
        if self.source.trim_start().starts_with("default") && !self.source.contains(['|', ',']) && given.is_some() {
            return Ok(given.cloned());
        }
        let context = Jinja::from_pairs([("value", given.map_or(Jinja::UNDEFINED, to_jinja))]);
        let result = self
            .expression
            .eval(context)
            .map_err(|error| format!("the filter `{}` failed: {error}", self.source.trim()))?;
        Ok((!result.is_undefined()).then(|| from_jinja(&result)))
    }
}

fn to_jinja(value: &Value) -> Jinja {
    match value {
        Value::Null => Jinja::from(()),
        Value::Bool(flag) => Jinja::from(*flag),
        Value::Number(number) => number.as_i128().map_or_else(|| Jinja::from(number.as_f64()), Jinja::from),
        Value::String(text) => Jinja::from(text.clone()),
        Value::Array(items) => items.iter().map(to_jinja).collect(),
        Value::Object(members) => Jinja::from_pairs(members.iter().map(|(key, value)| (key.clone(), to_jinja(value)))),
    }
}

fn from_jinja(value: &Jinja) -> Value {
    let members = || value.try_iter().into_iter().flatten();
    match value.kind() {
        ValueKind::Undefined | ValueKind::None => Value::Null,
        ValueKind::Bool => value.is_true().into(),
        ValueKind::Number => value.to_string().parse().map_or(Value::Null, Value::Number),
        ValueKind::Seq | ValueKind::Iterable => members().map(|item| from_jinja(&item)).collect(),
        ValueKind::Map => {
            members().map(|key| (key.to_string(), from_jinja(&value.get_item(&key).unwrap_or_default()))).collect()
        }
        _ => value.to_string().into(),
    }
}
