//! Seeded properties of generated tools, run through the real binary. `README.md` beside this file explains them.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "a test fails by panicking")]

mod capability;
mod check;
mod control;
mod flow;
mod generate;
mod model;
mod observe;
mod shrink;
mod upstream;

mod properties {
    mod agreement;
    mod control;
    mod required;
    mod secrecy;
}

#[path = "../e2e"]
pub mod e2e {
    pub mod support;
}

use e2e::support;
