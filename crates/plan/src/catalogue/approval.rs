//! Whether a person must agree before a call begins.

use std::sync::Arc;

use naftiko_template::Template;

use crate::{Expr, Operation};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Approval {
    #[default]
    Unstated,
    /// `confirm: false`, which also holds against `--confirm` and against a tool that makes the same write.
    Waived,
    Needed(Arc<ApprovalQuestion>),
}

#[derive(Debug, PartialEq)]
pub struct ApprovalQuestion {
    /// What an answer calls it.
    pub key: &'static str,
    /// It reads the operation's inputs. None where the file words no question.
    pub message: Option<Template<Expr>>,
}

impl Approval {
    pub fn question(&self) -> Option<&ApprovalQuestion> {
        if let Approval::Needed(question) = self { Some(question) } else { None }
    }
}

impl Operation {
    /// For one that [`asks`](Operation::asks): the words that follow its name in a message.
    pub fn why_it_asks(&self) -> &'static str {
        if self.approval.question().is_some() { "needs a person's approval" } else { "asks questions" }
    }
}
