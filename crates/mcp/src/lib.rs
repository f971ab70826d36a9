//! The connector for MCP servers as upstreams.
