//! The ways in which messages reach a server, each as a transport for rmcp's client.

pub mod child;
pub mod courier;
pub mod event_stream;
pub mod routes;
pub mod streamable;
