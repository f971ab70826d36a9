//! Whether a regular expression compiles everywhere: in JavaScript's Unicode mode, and in engines that cannot backtrack.

use regex_syntax::ast::{
    self, AssertionKind, Ast, ClassSetBinaryOp, ClassSetItem, GroupKind, HexLiteralKind, Literal, LiteralKind,
    SpecialLiteralKind, Visitor,
};

/// The parser refuses look-around and back-references itself. What it takes beyond JavaScript is refused here.
pub(super) fn is_portable(pattern: &str) -> bool {
    // Some clients only search for the opening of a look-around, and so find one inside brackets too.
    let seems_special = pattern.split("(?").skip(1).any(|rest| !rest.starts_with(':'));
    !seems_special
        && ast::parse::Parser::new().parse(pattern).is_ok_and(|tree| ast::visit(&tree, CommonSyntax(pattern)).is_ok())
}

struct CommonSyntax<'p>(&'p str);

impl Visitor for CommonSyntax<'_> {
    type Output = ();
    type Err = ();

    fn finish(self) -> Result<(), ()> {
        Ok(())
    }

    fn visit_pre(&mut self, node: &Ast) -> Result<(), ()> {
        use AssertionKind::{EndLine, NotWordBoundary, StartLine, WordBoundary};
        let is_common = match node {
            Ast::Flags(_) | Ast::ClassUnicode(_) => false,
            Ast::Literal(literal) => is_common_literal(literal, false),
            Ast::Assertion(it) => matches!(it.kind, StartLine | EndLine | WordBoundary | NotWordBoundary),
            Ast::Group(group) => match &group.kind {
                GroupKind::CaptureIndex(_) => true,
                GroupKind::NonCapturing(flags) => flags.items.is_empty(),
                GroupKind::CaptureName { .. } => false,
            },
            Ast::Repetition(it) => {
                let operator = self.0.get(it.op.span.start.offset..it.op.span.end.offset).unwrap_or_default();
                !matches!(*it.ast, Ast::Repetition(_) | Ast::Assertion(_)) && !operator.contains(char::is_whitespace)
            }
            _ => true,
        };
        is_common.then_some(()).ok_or(())
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), ()> {
        let is_common = match item {
            ClassSetItem::Literal(literal) => {
                // JavaScript reads a dash between two items as a range, which `\w` cannot begin or end.
                let (before, after) = self.0.split_at(literal.span.start.offset);
                let is_at_edge = before.ends_with('[') || before.ends_with("[^") || after.starts_with("-]");
                is_common_literal(literal, true) && (is_at_edge || !after.starts_with('-'))
            }
            ClassSetItem::Range(range) => is_common_literal(&range.start, true) && is_common_literal(&range.end, true),
            ClassSetItem::Perl(_) | ClassSetItem::Union(_) => true,
            _ => false,
        };
        is_common.then_some(()).ok_or(())
    }

    fn visit_class_set_binary_op_pre(&mut self, _: &ClassSetBinaryOp) -> Result<(), ()> {
        Err(())
    }
}

fn is_common_literal(literal: &Literal, in_class: bool) -> bool {
    match &literal.kind {
        LiteralKind::Verbatim => literal.c != ']' && (in_class || !"{}".contains(literal.c)),
        LiteralKind::Meta | LiteralKind::Superfluous => {
            r"^$\.*+?()[]{}|/".contains(literal.c) || (in_class && literal.c == '-')
        }
        LiteralKind::HexFixed(kind) => *kind == HexLiteralKind::X,
        LiteralKind::Special(kind) => !matches!(kind, SpecialLiteralKind::Bell | SpecialLiteralKind::Space),
        LiteralKind::Octal | LiteralKind::HexBrace(_) => false,
    }
}
