//! Upstreams that are not plain HTTP, against real servers.

#[cfg(feature = "graphql")]
mod graphql;
