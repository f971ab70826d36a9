//! The upstream types of this build.

use std::sync::Arc;

use naftiko_engine::Connector;
use naftiko_http::Http;
use naftiko_plan::Catalogue;
use naftiko_plan::protocol::Protocol;

pub const PROTOCOLS: &[&dyn Protocol] = &[
    #[cfg(feature = "graphql")]
    &naftiko_graphql::Compiler,
    #[cfg(feature = "sql")]
    &naftiko_sql::Compiler,
    #[cfg(feature = "mcp-upstreams")]
    &naftiko_mcp::Compiler,
];

/// The connectors that send everything through the engine's transport, so that tests and dry runs use them as they are.
pub fn over_transport(catalogue: &Catalogue, settings: naftiko_http::Settings) -> Vec<Arc<dyn Connector>> {
    let http = Arc::new(Http::new(catalogue, settings));
    vec![
        #[cfg(feature = "graphql")]
        Arc::new(naftiko_graphql::Graphql::new(catalogue, http.clone())),
        http,
    ]
}

pub fn for_cases(catalogue: &Catalogue) -> Vec<Arc<dyn Connector>> {
    over_transport(catalogue, Default::default())
}
