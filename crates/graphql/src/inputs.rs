//! Matches an operation's inputs with the variables of its documents.

use std::sync::Arc;

use apollo_compiler::Schema;
use apollo_compiler::ast::{Type, VariableDefinition};
use apollo_compiler::validation::Valid;
use naftiko_plan::protocol::{Checker, ProtocolInput};
use naftiko_plan::{Checked, Parameter, all};
use naftiko_spec::model::GraphqlOperation;
use naftiko_spec::{Code, Text, suggest};

use crate::document::{Document, is_required};
use crate::types::json_schema;

/// Without `inputParameters` each variable is an input. With them, so is each required variable that they leave out.
pub fn of(
    spec: &GraphqlOperation,
    documents: &[Document],
    schema: Option<&Valid<Schema>>,
    checker: &mut Checker<'_>,
) -> Checked<Vec<ProtocolInput>> {
    let mut inputs = checker.inputs(&spec.inputs, false)?;
    for variable in variables(documents).filter(|variable| spec.inputs.is_empty() || is_required(variable)) {
        if !inputs.iter().any(|input| input.sent_as.split('.').next() == Some(variable.name.as_str())) {
            let sent_as = Text::new(&variable.name, spec.span);
            inputs.push(ProtocolInput { parameter: Parameter::named(&sent_as.value), sent_as, fixed: None });
        }
    }
    for (index, ProtocolInput { sent_as, .. }) in inputs.iter().enumerate() {
        if inputs.iter().take(index).any(|earlier| earlier.sent_as.value == sent_as.value) {
            let message = format!("two inputs are sent as `{sent_as}`");
            return checker.report.fail(Code::DuplicateName, sent_as.span, message, "change the `wireName` of one");
        }
    }
    let is_switch =
        |input: &ProtocolInput| spec.select.as_ref().is_some_and(|it| it.when.value == input.parameter.name);
    all(inputs.iter_mut().map(|input| {
        let places: Vec<_> = documents.iter().map(|it| find(&input.sent_as, it, schema.map(|it| &**it))).collect();
        let is_needed = places.iter().all(|place| place.as_ref().is_ok_and(|place| place.is_required));
        match places.into_iter().reduce(Result::or) {
            Some(Ok(place)) => complete(&mut input.parameter, &place, is_needed, schema.map(|it| &**it)),
            Some(Err(_)) if is_switch(input) => {}
            Some(Err((message, help))) => {
                return checker.report.fail(Code::BadDocument, input.sent_as.span, message, help);
            }
            None => {}
        }
        Ok(())
    }))?;
    Ok(inputs)
}

fn variables(documents: &[Document]) -> impl Iterator<Item = &VariableDefinition> {
    documents.iter().flat_map(|document| &document.variables).map(|variable| &**variable)
}

/// A variable, or a field inside one.
struct Place<'p> {
    /// None for a field whose type the schema does not tell.
    kind: Option<&'p Type>,
    description: Option<&'p str>,
    is_required: bool,
}

/// The error is a message and its help.
fn find<'p>(path: &str, document: &'p Document, schema: Option<&'p Schema>) -> Result<Place<'p>, (String, String)> {
    let mut keys = path.split('.');
    let name = keys.next().unwrap_or(path);
    let Some(variable) = document.variables.iter().find(|variable| variable.name.as_str() == name) else {
        let help = suggest(name, document.variables.iter().map(|variable| variable.name.as_str()));
        return Err((format!("the document has no variable `${name}`, so this input would not be sent"), help));
    };
    let whole = Place { kind: Some(&variable.ty), description: None, is_required: is_required(variable) };
    keys.try_fold(whole, |holder, key| {
        // A custom scalar, such as JSON, may hold anything.
        let known =
            holder.kind.zip(schema).and_then(|(kind, schema)| Some((kind, schema.types.get(kind.inner_named_type())?)));
        let Some((kind, known)) = known.filter(|(_, known)| !known.is_scalar() || known.is_built_in()) else {
            return Ok(Place { kind: None, description: None, is_required: false });
        };
        let fields = known.as_input_object().filter(|_| !kind.is_list()).map(|object| &object.fields);
        let Some(field) = fields.and_then(|fields| fields.get(key)) else {
            let help = fields.map(|fields| suggest(key, fields.keys().map(|name| name.as_str())));
            return Err((format!("`{kind}` has no field `{key}`"), help.unwrap_or_else(|| "send it whole".to_owned())));
        };
        let is_required = holder.is_required && field.is_required();
        Ok(Place { kind: Some(&field.ty), description: field.description.as_deref(), is_required })
    })
}

/// Adds what the document and the schema say, wherever the file is silent.
fn complete(parameter: &mut Parameter, place: &Place<'_>, is_needed: bool, schema: Option<&Schema>) {
    parameter.is_essential |= is_needed;
    parameter.required |= is_needed && parameter.default_value().is_none();
    parameter.description = parameter.description.take().or(place.description.map(Arc::from));
    let says_its_type = parameter.kind.is_some()
        || parameter.shared.is_some()
        || parameter.keywords.iter().flat_map(|keywords| keywords.keys()).any(|key| key != "default");
    if let Some(kind) = place.kind.filter(|_| !says_its_type) {
        let mut found = json_schema(kind, schema);
        parameter.default_value().into_iter().for_each(|default| found["default"] = default.clone());
        let found = Parameter::from_schema(&parameter.name, found, false);
        (parameter.kind, parameter.keywords) = (found.kind, found.keywords);
    }
}
