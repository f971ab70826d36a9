//! The steps that decide which other steps run, and how often.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;
use naftiko_template::Cel;

use crate::{Expr, Step, StepId};

/// A CEL expression, with what each of its variables stands for.
#[derive(Clone, PartialEq)]
pub struct Formula {
    pub cel: Cel,
    /// One for each of [`Cel::variables`].
    pub operands: Vec<Operand>,
    /// The turns that its macros may take in all.
    pub max_turns: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Value(Expr),
    /// `outcome`: an object with these keys, less the steps that did not run.
    Outcomes(Vec<(Arc<str>, StepId)>),
    /// `auth`: the claims of the caller's token.
    Auth,
}

/// How a step went, as conditions read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepOutcome {
    Success,
    NotFound,
    Throttled,
    Unreachable,
    Failure,
}

/// A step that runs several times.
#[derive(Clone, Debug, PartialEq)]
pub struct Turn {
    pub step: Box<Step>,
    /// The ids that each turn has for itself: the step's, those of the steps in it, and an item's.
    pub ids: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ForEach {
    pub items: Formula,
    pub limit: Option<Formula>,
    /// The item is read like the result of a step with this id.
    pub item: StepId,
    pub concurrency: usize,
    pub turn: Turn,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Repeat {
    pub turn: Turn,
    /// It is evaluated at the end of each turn, and within it.
    pub until: Formula,
    pub every: Duration,
    pub timeout: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub condition: Formula,
    pub then: Box<Step>,
    pub otherwise: Option<Box<Step>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fail {
    pub message: Expr,
    pub status: StatusCode,
}

impl StepOutcome {
    pub const ALL: [StepOutcome; 5] =
        [Self::Success, Self::NotFound, Self::Throttled, Self::Unreachable, Self::Failure];

    pub fn word(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::NotFound => "not-found",
            Self::Throttled => "throttled",
            Self::Unreachable => "unreachable",
            Self::Failure => "failure",
        }
    }
}

impl Formula {
    pub fn reads_a_step(&self) -> bool {
        self.operands.iter().any(|operand| matches!(operand, Operand::Value(value) if value.reads_a_step()))
    }

    pub(crate) fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.operands.iter_mut().filter_map(|operand| if let Operand::Value(it) = operand { Some(it) } else { None })
    }
}

impl fmt::Debug for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.cel)?;
        self.cel.variables().iter().zip(&self.operands).try_for_each(|(variable, operand)| match operand {
            Operand::Value(value) => write!(f, " {}={value:?}", variable.name),
            Operand::Outcomes(steps) => {
                steps.iter().try_for_each(|(key, id)| write!(f, " outcome.{key}=step[{}]", id.0))
            }
            Operand::Auth => Ok(()),
        })
    }
}
