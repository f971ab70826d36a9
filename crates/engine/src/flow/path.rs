//! Which run of which step is meant.

use std::fmt;

/// It is written `loans[3]/get`, and no two runs of a step in one call have the same.
#[derive(Clone, Copy)]
pub(crate) struct StepPath<'p> {
    pub outer: Option<&'p StepPath<'p>>,
    pub last: Segment<'p>,
}

#[derive(Clone, Copy)]
pub(crate) enum Segment<'p> {
    Step(&'p str),
    /// An item or a poll, from 0.
    Turn(usize),
}

impl fmt::Display for StepPath<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.outer.iter().try_for_each(|outer| outer.fmt(f))?;
        match (self.outer.map(|outer| outer.last), self.last) {
            (_, Segment::Turn(number)) => write!(f, "[{number}]"),
            // The turn says it all, where its step has no name of its own.
            (Some(Segment::Turn(_)), Segment::Step("do")) => Ok(()),
            (Some(_), Segment::Step(name)) => write!(f, "/{name}"),
            (None, Segment::Step(name)) => f.write_str(name),
        }
    }
}
