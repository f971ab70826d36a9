//! The rules of `docs/inputs.md` and `docs/results.md`, written plainly and apart from the engine.
//!
//! It was written from the manual and shares no code with the engine.

mod encode;
mod inputs;
mod run;
mod scope;
mod secrets;
mod unspecified;
mod values;

pub use inputs::Slot;
pub use run::{Failure, Prediction, predict};
pub use unspecified::is_unspecified;

use crate::flow::Action;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LeftOut {
    UnknownName,
    ExposedSecret,
}

/// The inputs that a tool takes, or the reason why it is not served.
pub fn load(tool: &Action) -> Result<Vec<Slot>, LeftOut> {
    let slots = inputs::of(tool)?;
    if secrets::are_exposed(tool, &[]) {
        return Err(LeftOut::ExposedSecret);
    }
    Ok(slots.into_iter().filter(|slot| slot.is_input).collect())
}
