//! Parses `{{…}}` templates, JSONPath and conditions once, and renders with the escaping that the destination needs.
//!
//! This crate is internal to naftiko-rs: its interface may change in any release.
#![allow(unexpected_cfgs, reason = "the macro that registers a JSONPath function names a system unknown to Rust")]

mod expression;
mod filter;
mod json_path;
mod json_template;
mod markers;
mod parse;
mod patterns;
mod raw_json;
mod redactor;
mod render;
mod secret;
mod tree;

pub use expression::{Cel, Variable};
pub use json_path::JsonPath;
pub use json_template::JsonTemplate;
pub use parse::ParseError;
pub use raw_json::{RawJson, TreeMaker};
pub use redactor::Redactor;
pub use render::{Escape, Values, as_text, descend, look_up, refuse_outside_xml};
pub use secret::{MASK, Secret};
pub use tree::{Mention, Name, Resolved, Template};
