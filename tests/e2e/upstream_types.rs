//! Upstreams that are not plain HTTP, against real servers.

#[cfg(feature = "graphql")]
mod graphql;
#[cfg(all(feature = "mcp-upstreams", feature = "sql", unix))]
mod joined;
#[cfg(all(feature = "mcp-upstreams", unix))]
mod mcp;
#[cfg(all(feature = "sql", target_os = "linux"))]
mod sql;
