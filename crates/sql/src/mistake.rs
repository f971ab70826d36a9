//! What is wrong with a statement or a URL, before it has a place in a file.

#[derive(Debug)]
pub struct Mistake {
    pub message: String,
    pub help: String,
    /// The byte of the statement at which it starts, if it has a place of its own.
    pub start: Option<usize>,
}

impl Mistake {
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Mistake {
        Mistake { message: message.into(), help: help.into(), start: None }
    }

    pub fn at(self, start: usize) -> Mistake {
        Mistake { start: Some(start), ..self }
    }
}
