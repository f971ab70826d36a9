//! A condition on a missing claim is false, so a step that stops those who lack a value lets through those with none.

use naftiko_spec::{Code, Span};

use crate::report::Report;
use crate::{Formula, Node, Operand};

pub fn warn_if_lenient(node: &Node, only_if: Option<&Formula>, span: Span, report: &mut Report) {
    let stops = |node: &Node| matches!(node.kind(), "fail" | "end");
    let condition = match node {
        Node::Choice(choice) if stops(&choice.then.node) => Some(&choice.condition),
        node => only_if.filter(|_| stops(node)),
    };
    let is_lenient = |formula: &&Formula| {
        let source = formula.cel.source();
        formula.operands.contains(&Operand::Auth) && source.contains(['!', '<', '>']) && !source.contains("has(")
    };
    if condition.filter(is_lenient).is_some() {
        let message = "a caller with no such claim is not stopped here, since the condition is then false";
        let help = "use `authorization: {claims: …}`, or begin with `!has(auth.claims.NAME) ||`";
        report.warn(Code::WeakRule, span, message, help);
    }
}
