//! Credentials, sent upstream or demanded of callers.

use crate::Text;
use crate::key::{Form, extension, key, recent};
use crate::record::{choice, record};

choice! {
    AuthKind else Unsupported {
        Bearer = "bearer",
        ApiKey = "apikey",
        Basic = "basic",
        Digest = "digest",
        OAuth2 = "oauth2",
        AwsSigV4 = "awsSigV4",
        None = "none",
    }
}

choice! { Placement { Header = "header", Query = "query", Body = "body", Cookie = "cookie", } }
choice! { TokenValidation { Jwks = "jwks", Introspection = "introspection", } }
choice! { ClientAuth { Basic = "basic", Body = "body", } }
choice! {
    Grant {
        ClientCredentials = "client_credentials",
        RefreshToken = "refresh_token",
        TokenExchange = "token_exchange",
    }
}

const OAUTH: &[&str] = &["oauth2"];
const AWS: &[&str] = &["awsSigV4"];
const OFFICIAL_TYPES: Form = Form::OneOf(&["bearer", "apikey", "basic", "digest", "oauth2", "awsSigV4"]);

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
        /// The grant used upstream. The default is `client_credentials`, or `refresh_token` beside `refreshToken`.
        flow: Option<Grant> = extension("flow").only(OAUTH),
        /// Our client id at the authorization server.
        client_id: Option<Text> = extension("clientId").only(OAUTH),
        /// Our client secret at the authorization server.
        client_secret: Option<Text> = extension("clientSecret").only(OAUTH),
        /// How the client id and secret are sent. The default is `basic`, then `body` if that is refused.
        client_auth: Option<ClientAuth> = extension("clientAuth").only(OAUTH),
        /// The refresh token to start from.
        refresh_token: Option<Text> = extension("refreshToken").only(OAUTH),
        /// A file in which to keep the refresh token when the server replaces it.
        token_file: Option<Text> = extension("tokenFile").only(OAUTH),
        /// What the caller's token is called in an exchange. The default is the URN of an access token.
        subject_token_type: Option<Text> = extension("subjectTokenType").only(OAUTH),
        /// The id of the AWS key.
        access_key_id: Option<Text> = recent("accessKeyId").only(AWS).demanded(),
        /// The AWS key itself.
        secret_access_key: Option<Text> = recent("secretAccessKey").only(AWS).demanded(),
        /// The token that goes with a temporary key.
        session_token: Option<Text> = recent("sessionToken").only(AWS),
        /// The region to sign for, such as `eu-west-1`.
        region: Option<Text> = recent("region").only(AWS).demanded(),
        /// The service to sign for. The default is `s3`.
        service: Option<Text> = recent("service").only(AWS),
        /// For S3: whether the body is left out of the signature.
        unsigned_payload: Option<bool> = recent("unsignedPayload").only(AWS),
    }
}

record! {
    /// The certificate that an upstream is shown over TLS. Its fields are templates over binds.
    ClientCertificate("`clientCertificate`") {
        /// A PEM file with the certificate, and after it any that lead to the CA.
        certificate_file: Option<Text> = key("certificateFile"),
        /// A PEM file with its private key, unless the first has that too.
        key_file: Option<Text> = key("keyFile"),
        /// The PEM text itself, in place of `certificateFile`.
        certificate: Option<Text> = key("certificate"),
        /// The PEM text itself, in place of `keyFile`.
        key: Option<Text> = key("key"),
    }
}
