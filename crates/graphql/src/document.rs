//! Checks one GraphQL document, against the schema if there is one, and reports each mistake where it stands.

use apollo_compiler::ast::{self, OperationDefinition, VariableDefinition};
use apollo_compiler::diagnostic::ToCliReport;
use apollo_compiler::validation::{DiagnosticList, Valid};
use apollo_compiler::{Node, Schema};
use naftiko_plan::protocol::Checker;
use naftiko_plan::{Checked, all};
use naftiko_spec::{Code, Text, closest, suggest};

use crate::variables;

const USE_A_VARIABLE: &str = "declare a variable, as in `query ($id: ID!)`, and write `$id` here";

pub struct Document {
    pub text: Text,
    pub is_mutation: bool,
    /// Those of the operation that is run.
    pub variables: Vec<Node<VariableDefinition>>,
}

pub fn is_required(variable: &VariableDefinition) -> bool {
    variable.ty.is_non_null() && variable.default_value.is_none()
}

impl Document {
    pub fn check(
        text: &Text,
        operation_name: Option<&Text>,
        schema: Option<&Valid<Schema>>,
        checker: &mut Checker<'_>,
    ) -> Checked<Document> {
        let parsed = ast::Document::parse(&**text, "document");
        if let Some(at) = text.find("{{") {
            // It parses only inside a string, where it may be meant.
            let code = if parsed.is_ok() { Code::ForeignTemplate } else { Code::BadDocument };
            let (span, message) =
                (checker.span_within(text, at), "a document is sent as it stands, and `{{…}}` is not filled in");
            checker.report.warn(code, span, message, USE_A_VARIABLE);
            parsed.as_ref().map_err(|_| code)?;
        }
        // One slip of syntax brings a train of errors, and only the first says anything.
        let parsed = parsed.map_err(|failure| report(&failure.errors, 1, text, None, checker))?;
        let validated = match schema {
            Some(schema) => parsed.to_executable_validate(schema).map(drop).map_err(|failure| failure.errors),
            None => parsed.validate_standalone_executable(),
        };
        validated.map_err(|errors| report(&errors, usize::MAX, text, schema, checker))?;
        let operation = choose(&parsed, text, operation_name, checker)?;
        if operation.operation_type.is_subscription() {
            let message = "subscriptions are not supported, since a call has one result";
            return checker.report.fail(Code::Unsupported, text.span, message, "poll a query, with a `repeat` step");
        }
        let declared = || operation.variables.iter().map(|variable| variable.name.as_str());
        all(variables::used(operation, &parsed)
            .into_iter()
            .filter(|name| !declared().any(|it| it == name.as_str()))
            .map(|name| {
                let span = name.location().map_or(text.span, |it| checker.span_within(text, it.offset()));
                let help = closest(name, declared()).map_or_else(
                    || format!("declare it with its type, as in `query (${name}: String)`"),
                    |meant| format!("did you mean `{meant}`?"),
                );
                checker.report.fail::<()>(Code::BadDocument, span, format!("variable `${name}` is not defined"), help)
            }))?;
        let is_mutation = operation.operation_type.is_mutation();
        Ok(Document { text: text.clone(), is_mutation, variables: operation.variables.clone() })
    }
}

fn choose<'d>(
    parsed: &'d ast::Document,
    text: &Text,
    wanted: Option<&Text>,
    checker: &mut Checker<'_>,
) -> Checked<&'d OperationDefinition> {
    let operations: Vec<_> = parsed.definitions.iter().filter_map(|it| it.as_operation_definition()).collect();
    let names = operations.iter().filter_map(|it| it.name.as_deref());
    let (span, message, help) = match (wanted, operations.as_slice()) {
        (None, &[only]) => return Ok(only),
        (None, all) => (
            text.span,
            format!("the document has {} operations, and a call runs one", all.len()),
            "name it with `operationName`".to_owned(),
        ),
        (Some(wanted), all) => match all.iter().copied().find(|it| it.name.as_deref() == Some(&**wanted)) {
            Some(found) => return Ok(found),
            None => (wanted.span, format!("the document has no operation `{wanted}`"), suggest(wanted, names)),
        },
    };
    checker.report.fail(Code::BadDocument, span, message, help)
}

fn report(
    errors: &DiagnosticList,
    most: usize,
    text: &Text,
    schema: Option<&Valid<Schema>>,
    checker: &mut Checker<'_>,
) -> Code {
    let located = errors.iter().map(|found| (found.error.to_string(), found.error.location()));
    let mut located: Vec<_> = located.take(most).collect();
    // An unknown field is dropped with all that is in it, which then seems to be missing or unused.
    if located.iter().any(|(message, _)| unknown_field(message).is_some()) {
        located.retain(|(message, _)| unknown_field(message).is_some());
    }
    for (message, location) in located {
        let span = location.map_or(text.span, |it| checker.span_within(text, it.offset()));
        let help = schema.and_then(|schema| suggest_field(&message, schema));
        let usual =
            if schema.is_some() { "mend the document, or fetch the `schema` again" } else { "mend the document" };
        checker.report.warn(Code::BadDocument, span, message, help.unwrap_or_else(|| usual.to_owned()));
    }
    Code::BadDocument
}

/// The type and the field. The library gives them in its message alone.
fn unknown_field(message: &str) -> Option<(&str, &str)> {
    message.strip_prefix("type `")?.strip_suffix('`')?.split_once("` does not have a field `")
}

fn suggest_field(message: &str, schema: &Schema) -> Option<String> {
    let (owner, field) = unknown_field(message)?;
    let fields =
        schema.get_object(owner).map(|it| &it.fields).or_else(|| Some(&schema.get_interface(owner)?.fields))?;
    Some(suggest(field, fields.keys().map(|name| name.as_str())))
}
