//! `storedProcedure`, and the positions of its parameters.

use naftiko_plan::Checked;
use naftiko_plan::protocol::Checker;
use naftiko_spec::model::SqlProcedure;
use naftiko_spec::{Code, Text};

use crate::address::Dialect;
use crate::procedure::{Action, Position};

/// It can stand in a statement as it is.
pub fn is_plain_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_$".contains(c))
}

pub fn compile(
    name: &Text,
    spec: &SqlProcedure,
    dialect: Option<Dialect>,
    checker: &mut Checker<'_>,
) -> Checked<Action> {
    let report = &mut *checker.report;
    if dialect == Some(Dialect::Sqlite) {
        return report.fail(Code::Unsupported, name.span, "SQLite has no stored procedures", "write a `statement`");
    } else if !name.split('.').all(is_plain_name) {
        let help = "write its name alone, such as `billing.close_month`, with no brackets or quotes";
        return report.fail(Code::InvalidValue, name.span, format!("`{name}` is not the name of a procedure"), help);
    } else if spec.read_only.is_none() {
        let message = "a `storedProcedure` needs `readOnly`, since nothing here can tell what it does";
        return report.fail(Code::MissingKey, name.span, message, "add `readOnly: true` or `readOnly: false`");
    }

    let ins = spec.inputs.iter().enumerate().map(|(at, input)| (&input.name, input.position, Some(at)));
    let outs = spec.out_parameters.0.iter().map(|(name, out)| (name, out.position, None));
    let mut positions = vec![Position::default(); spec.inputs.len() + spec.out_parameters.0.len()];
    let help = "number the parameters from 1 with no gap; an INOUT one has the same `position` in both lists";
    for (parameter, position, input) in ins.chain(outs) {
        let Some(position) = position else {
            return report.fail(Code::MissingKey, parameter.span, format!("`{parameter}` needs a `position`"), help);
        };
        match ((position as usize).checked_sub(1).and_then(|at| positions.get_mut(at)), input) {
            (Some(Position { input: free @ None, .. }), Some(_)) => *free = input,
            (Some(Position { out: free @ None, .. }), None) => *free = Some(parameter.to_string()),
            _ => {
                let message = format!("`{parameter}` cannot have the `position` {position}");
                return report.fail(Code::InvalidValue, parameter.span, message, help);
            }
        }
    }
    let is_free = |position: &Position| position.input.is_none() && position.out.is_none();
    while positions.pop_if(|position| is_free(position)).is_some() {}
    match positions.iter().position(is_free) {
        Some(gap) => {
            report.fail(Code::InvalidValue, name.span, format!("no parameter has the `position` {}", gap + 1), help)
        }
        None => Ok(Action::Stored { name: name.to_string(), positions }),
    }
}
