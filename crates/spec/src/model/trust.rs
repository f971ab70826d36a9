//! How an MCP adapter learns which agent is calling.

use crate::Text;
use crate::key::key;
use crate::record::{choice, record};

choice! { TrustMode { None = "none", Verify = "verify", Forwarded = "forwarded", } }

record! {
    /// Names the calling agent in logs and traces. It allows nothing.
    Trust("`trust`") {
        /// `verify` takes the name from the OAuth token, and `forwarded` from a header that a gateway sets.
        mode: Option<TrustMode> = key("mode").required(),
        /// With `forwarded`: the header that holds the name.
        header: Option<Text> = key("agentIdentityHeader"),
        /// With `forwarded`: the gateway's networks, such as `10.20.0.0/16`. Any other peer gets 403.
        networks: Vec<Text> = key("trustedNetworks").filled(),
    }
}
