//! `naftiko-rs import`: a capability from another description of an API.

#[cfg(feature = "mcp-upstreams")]
mod mcp;
mod openapi;

use crate::error::Result;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    format: Format,
}

#[derive(Debug, clap::Subcommand)]
enum Format {
    /// From Swagger 2.0 or OpenAPI 3, in JSON or YAML
    Openapi(openapi::OpenApi),
    /// From MCP servers, by a URL, a command or a client's configuration
    #[cfg(feature = "mcp-upstreams")]
    Mcp(mcp::Args),
}

pub fn run(args: Args) -> Result<()> {
    match args.format {
        Format::Openapi(args) => openapi::run(args),
        #[cfg(feature = "mcp-upstreams")]
        Format::Mcp(args) => crate::runtime::block_on(mcp::run(args)),
    }
}
