//! Credentials, sent upstream or demanded of callers.

use crate::Text;
use crate::key::{Form, extension, key};
use crate::record::{choice, record};

choice! {
    AuthKind else Unsupported {
        Bearer = "bearer",
        ApiKey = "apikey",
        Basic = "basic",
        Digest = "digest",
        OAuth2 = "oauth2",
        None = "none",
    }
}

choice! { Placement { Header = "header", Query = "query", Body = "body", Cookie = "cookie", } }
choice! { TokenValidation { Jwks = "jwks", Introspection = "introspection", } }
choice! { ClientAuth { Basic = "basic", Body = "body", } }
choice! { Grant { ClientCredentials = "client_credentials", } }

const OAUTH: &[&str] = &["oauth2"];
const OFFICIAL_TYPES: Form = Form::OneOf(&["bearer", "apikey", "basic", "digest", "oauth2"]);

record! {
    /// A credential. Its fields are templates over binds.
    Authentication("`authentication`", types = AuthKind::WORDS) {
        /// The scheme.
        kind: Option<AuthKind> = key("type").role("authentication").required().form(OFFICIAL_TYPES),
        /// A note for people.
        description: Option<Text> = extension("description"),
        /// The bearer token.
        token: Option<Text> = key("token").only(&["bearer"]),
        /// The name of the header or parameter that carries the key.
        key: Option<Text> = key("key").only(&["apikey"]),
        /// The key itself. For `bearer` it stands for `token`.
        value: Option<Text> = key("value").only(&["apikey", "bearer"]).official_in(&["apikey"]),
        /// Where the key travels. The default is `header`.
        placement: Option<Placement> =
            key("placement").only(&["apikey", "bearer"]).official_in(&["apikey"]).form(Form::OneOf(&["header", "query"])),
        /// On an adapter: callers who each have a token or key of their own, in place of one for all.
        callers: Vec<super::NamedCaller> = extension("callers").only(&["apikey", "bearer"]).keyed().or_list(),
        /// The user name.
        username: Option<Text> = key("username").only(&["basic", "digest"]),
        /// The password. Upstream it may be empty.
        password: Option<Text> = key("password").only(&["basic", "digest"]),
        /// The issuer of callers' tokens.
        authorization_server: Option<Text> = key("authorizationServerUri").only(OAUTH).demanded(),
        /// This server's own URI, which tokens must name as their audience.
        resource: Option<Text> = key("resource").only(OAUTH).demanded(),
        /// The scopes to demand of callers, or to ask for upstream.
        scopes: Vec<Text> = key("scopes").only(OAUTH),
        /// The audience, where it is not `resource`.
        audience: Option<Text> = key("audience").only(OAUTH),
        /// Where tokens are issued.
        token_endpoint: Option<Text> = key("tokenEndpoint").only(OAUTH),
        /// Another name for `tokenEndpoint`.
        token_url: Option<Text> = extension("tokenUrl").only(OAUTH),
        /// How callers' tokens are checked. The default is `jwks`.
        token_validation: Option<TokenValidation> = key("tokenValidation").only(OAUTH),
        /// The grant used upstream.
        flow: Option<Grant> = extension("flow").only(OAUTH),
        /// Our client id at the authorization server.
        client_id: Option<Text> = extension("clientId").only(OAUTH),
        /// Our client secret at the authorization server.
        client_secret: Option<Text> = extension("clientSecret").only(OAUTH),
        /// How the client id and secret are sent. The default is `basic`, then `body` if that is refused.
        client_auth: Option<ClientAuth> = extension("clientAuth").only(OAUTH),
    }
}
