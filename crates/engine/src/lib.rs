//! Runs one operation: checks its arguments, evaluates its flow, calls connectors, and shapes the result.
//!
//! This crate is internal to naftiko-rs: its interface may change in any release.

mod arguments;
mod call;
mod call_log;
mod claims;
mod clock;
mod connector;
mod cut;
mod engine;
mod error;
mod events;
mod flow;
pub mod formats;
mod frame;
mod journal;
mod json_text;
mod masking;
mod network;
mod next_page;
mod outcome;
mod output_schema;
mod own_call;
mod question;
mod reply;
mod reply_record;
mod requests;
pub mod script;
pub mod telemetry;
pub mod throttle;
mod transport;
mod writes;

pub use arguments::ArgumentCheck;
pub use call::*;
pub use clock::{Clock, Deadline};
pub use connector::*;
pub use cut::{outline, start_of};
pub use engine::{Engine, Limits, Settings};
pub use error::*;
pub use events::{Detail, Ending, Event, Subscriber, Subscribers, Unmet};
pub use frame::Frame;
pub use journal::{Journal, Keeper, Notes};
pub use json_text::parse as parse_json;
pub use masking::{mask_body, mask_header};
pub use network::Network;
pub use next_page::next_link;
pub use outcome::*;
pub use output_schema::conform;
pub use own_call::OwnCall;
pub use question::{Answer, Dialogue, Question};
pub use reply::Reply;
pub use requests::RequestCount;
pub use transport::*;
pub use writes::Write;
