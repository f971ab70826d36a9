//! The variables that an operation uses. Without a schema the library does not look into arguments.

use std::collections::HashSet;

use apollo_compiler::ast::{Argument, DirectiveList, Document, OperationDefinition, Selection, Value};
use apollo_compiler::{Name, Node};

/// Those of the fragments that it spreads are among them.
pub fn used<'d>(operation: &'d OperationDefinition, document: &'d Document) -> Vec<&'d Name> {
    let (mut selections, mut spread) = (Vec::from_iter(&operation.selection_set), HashSet::new());
    let mut values: Vec<&Value> = arguments(&operation.directives).map(|it| &*it.value).collect();
    while let Some(selection) = selections.pop() {
        let (own, directives, inner): (&[Node<Argument>], _, &[Selection]) = match selection {
            Selection::Field(field) => (&field.arguments, &field.directives, &field.selection_set),
            Selection::InlineFragment(fragment) => (&[], &fragment.directives, &fragment.selection_set),
            Selection::FragmentSpread(named) => {
                let mut fragments = document.definitions.iter().filter_map(|it| it.as_fragment_definition());
                let fragment = fragments.find(|it| it.name == named.fragment_name).filter(|it| spread.insert(&it.name));
                (&[], &named.directives, fragment.map_or(&[], |it| &it.selection_set))
            }
        };
        values.extend(own.iter().chain(arguments(directives)).map(|it| &*it.value));
        selections.extend(inner);
    }
    let mut used = Vec::new();
    while let Some(value) = values.pop() {
        match value {
            Value::Variable(name) => used.push(name),
            Value::List(items) => values.extend(items.iter().map(|item| &**item)),
            Value::Object(fields) => values.extend(fields.iter().map(|(_, field)| &**field)),
            _ => {}
        }
    }
    used
}

fn arguments(directives: &DirectiveList) -> impl Iterator<Item = &Node<Argument>> {
    directives.iter().flat_map(|directive| &directive.arguments)
}
