//! End-to-end tests, as modules of one binary because linking is slow.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "a test fails by panicking")]

pub mod support;
