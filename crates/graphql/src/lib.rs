//! The connector for GraphQL upstreams.
