//! From an upstream as the file declares it to its part of the catalogue.

use apollo_compiler::validation::Valid;
use apollo_compiler::{Schema, ast};
use naftiko_plan::protocol::{Checker, Operations, Protocol, ProtocolInput, ProtocolOperation, ProtocolUpstream};
use naftiko_plan::{Checked, Signature, ValueType, all};
use naftiko_spec::model::{self, GraphqlOperation, PartialData, UpstreamKind};
use naftiko_spec::{Code, Text, suggest};
use serde_json::{Value, json};

use crate::definition::{Definition, Query};
use crate::document::Document;
use crate::inputs;

pub struct Compiler;

struct Api {
    schema: Option<Valid<Schema>>,
}

impl Protocol for Compiler {
    fn kind(&self) -> UpstreamKind {
        UpstreamKind::Graphql
    }

    fn upstream(&self, spec: &model::Upstream, checker: &mut Checker<'_>) -> Checked<ProtocolUpstream> {
        checker.report.required(spec.endpoint.as_ref(), "endpoint", "a GraphQL upstream", spec.span)?;
        let schema = spec.graphql_schema.as_ref().map(|location| read_schema(location, checker)).transpose()?;
        Ok(ProtocolUpstream {
            address: None,
            settings: Value::Null,
            secrets: Default::default(),
            uses_transport: true,
            operations: Box::new(Api { schema }),
        })
    }
}

/// The schema is the upstream's own, and many in use break a rule or leave out their directives. So it need only parse.
fn read_schema(location: &Text, checker: &mut Checker<'_>) -> Checked<Valid<Schema>> {
    let text = checker.read(location)?;
    let help = match text.trim_start().starts_with('{') {
        true => "name the schema in GraphQL's own language (SDL), and not the JSON of an introspection",
        false => "mend the schema, or export it from the server again",
    };
    let parsed = ast::Document::parse(text, &**location);
    let cause = match parsed.map(|parsed| parsed.to_schema().unwrap_or_else(|failure| failure.partial)) {
        Ok(schema) if schema.schema_definition.query.is_some() => return Ok(Valid::assume_valid(schema)),
        Ok(_) => "it has no `Query` type".to_owned(),
        Err(failure) => failure.errors.iter().next().map_or_else(String::new, |first| {
            format!("line {}: {}", first.line_column_range().map_or(1, |range| range.start.line), first.error)
        }),
    };
    checker.report.fail(Code::BadSchema, location.span, format!("`{location}` is no GraphQL schema: {cause}"), help)
}

impl Operations for Api {
    fn operation(&self, spec: &model::Upstream, index: usize, checker: &mut Checker<'_>) -> Checked<ProtocolOperation> {
        let spec = spec.graphql_operations.get(index).ok_or(Code::UnknownOperation)?;
        let (schema, wanted) = (self.schema.as_ref(), spec.operation_name.as_ref());
        let documents = all(texts(spec, checker)?.into_iter().map(|it| Document::check(it, wanted, schema, checker)))?;
        let inputs = inputs::of(spec, &documents, schema, checker)?;
        let mutates = documents.iter().any(|document| document.is_mutation);
        if mutates && spec.read_only == Some(true) {
            let message = format!("`{}` is marked `readOnly`, but it has a mutation", spec.name);
            return checker.report.fail(Code::NotReadOnly, spec.span, message, "remove `readOnly`");
        }
        let switch = spec.select.as_ref().map(|select| switch(&select.when, &inputs, checker)).transpose()?;
        let mut queries = documents.iter().map(|document| query(document, wanted, &inputs));
        let definition = Definition {
            query: queries.next().ok_or(Code::BadDocument)?,
            when_given: switch.zip(queries.next()),
            scalars: scalars(&inputs),
            allows_partial_data: spec.partial_data == Some(PartialData::Allow),
        };
        let writes = mutates || spec.read_only == Some(false);
        let signature = Signature { writes, surely_writes: writes, ..Signature::default() };
        Ok(ProtocolOperation { inputs, signature, definition: json!(definition), ..ProtocolOperation::default() })
    }
}

/// The one document, or those of `else` and `then`, in that order.
fn texts<'s>(spec: &'s GraphqlOperation, checker: &mut Checker<'_>) -> Checked<Vec<&'s Text>> {
    let (name, documents, report) = (&spec.name, &spec.documents.0, &mut *checker.report);
    let select = match (&spec.document, &spec.select, documents.is_empty()) {
        (Some(document), None, true) => return Ok(vec![document]),
        (None, Some(select), false) => select,
        _ => {
            let message = format!("`{name}` needs either a `document`, or `documents` with `select`");
            return report.fail(Code::MissingKey, spec.span, message, "write `document: |`, and the query below it");
        }
    };
    let chosen = all([&select.otherwise, &select.then].map(|wanted| {
        let found = documents.iter().find(|(key, _)| key.value == wanted.value).map(|(_, text)| text);
        found.map_or_else(
            || {
                let help = suggest(wanted, documents.iter().map(|(key, _)| &**key));
                report.fail(Code::BadDocument, wanted.span, format!("`documents` has no `{wanted}`"), help)
            },
            Ok,
        )
    }))?;
    for (key, _) in
        documents.iter().filter(|(key, _)| key.value != select.then.value && key.value != select.otherwise.value)
    {
        report.warn(Code::NoEffect, key.span, format!("`select` never picks `{key}`"), "remove it");
    }
    Ok(chosen)
}

/// The argument that `select` asks about.
fn switch(when: &Text, inputs: &[ProtocolInput], checker: &mut Checker<'_>) -> Checked<String> {
    let Some(input) = inputs.iter().find(|input| input.parameter.name == when.value) else {
        let help = suggest(when, inputs.iter().map(|input| &*input.parameter.name));
        return checker.report.fail(Code::UnknownInput, when.span, format!("there is no input `{when}`"), help);
    };
    if input.parameter.required || input.parameter.default_value().is_some() {
        let message = format!("`{when}` always has a value, so `else` is never picked");
        checker.report.warn(Code::NoEffect, when.span, message, "make it optional, with no `default`");
    }
    Ok(input.sent_as.to_string())
}

fn query(document: &Document, operation_name: Option<&Text>, inputs: &[ProtocolInput]) -> Query {
    let is_built = |name: &String| inputs.iter().any(|it| it.sent_as.split_once('.').is_some_and(|(it, _)| it == name));
    let required = document.variables.iter().filter(|variable| crate::document::is_required(variable));
    Query {
        document: document.text.to_string(),
        operation_name: operation_name.map(|name| name.to_string()),
        variables: document.variables.iter().map(|variable| variable.name.to_string()).collect(),
        objects: required.map(|variable| variable.name.to_string()).filter(is_built).collect(),
    }
}

fn scalars(inputs: &[ProtocolInput]) -> Value {
    let typed = inputs.iter().filter_map(|input| match input.parameter.kind? {
        ValueType::Array | ValueType::Object => None,
        kind => Some((input.sent_as.to_string(), json!({"type": [kind.name(), "null"]}))),
    });
    json!({"type": "object", "properties": typed.collect::<Value>()})
}
