//! What the catalogue keeps of an operation, and the request body that it makes of a call's arguments.

use naftiko_engine::{Arguments, CallError, conform};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

#[derive(Serialize, Deserialize)]
pub struct Definition {
    pub query: Query,
    /// An argument, and what is sent in place of `query` if it has a value.
    pub when_given: Option<(String, Query)>,
    /// A JSON Schema of the arguments whose type is a scalar.
    pub scalars: Value,
    pub allows_partial_data: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Query {
    pub document: String,
    pub operation_name: Option<String>,
    pub variables: Vec<String>,
    /// Required variables that are built from several inputs. With none of those given, each is an empty object.
    pub objects: Vec<String>,
}

impl Definition {
    /// `arguments` go by their place in the variables, such as `input.title`.
    pub fn body(&self, arguments: Arguments) -> Result<Value, CallError> {
        let chosen = self.when_given.as_ref().filter(|(argument, _)| arguments.contains_key(argument));
        let query = chosen.map_or(&self.query, |(_, query)| query);
        let mut variables: Value = query.objects.iter().map(|name| (name.clone(), json!({}))).collect();
        let mut arguments: Vec<_> = arguments.into_iter().collect();
        // A field is set after the object that holds it, so that a whole object cannot replace a fixed field.
        arguments.sort_by_key(|(path, _)| path.matches('.').count());
        for (path, value) in arguments {
            if query.variables.iter().any(|name| path.split('.').next() == Some(name)) {
                *place(&mut variables, &path)? = self.converted(&path, value);
            }
        }
        let mut body = json!({"query": query.document, "variables": variables});
        query.operation_name.iter().for_each(|name| body["operationName"] = json!(name));
        Ok(body)
    }

    /// A template or an earlier step may give `"7"` for an `Int`, which GraphQL refuses. What does not convert is left
    /// for the upstream to judge.
    fn converted(&self, path: &str, value: Value) -> Value {
        let mut holder = Value::Object(Map::from_iter([(path.to_owned(), value)]));
        conform(&mut holder, &self.scalars).ok();
        holder.get_mut(path).map(Value::take).unwrap_or_default()
    }
}

fn place<'v>(variables: &'v mut Value, path: &str) -> Result<&'v mut Value, CallError> {
    path.split('.').try_fold(variables, |holder, key| {
        if holder.is_null() {
            *holder = json!({});
        }
        let no_object =
            || CallError::bad_arguments(format!("`{path}` cannot be set, since what holds it is no object"));
        Ok(holder.as_object_mut().ok_or_else(no_object)?.entry(key).or_insert(Value::Null))
    })
}
