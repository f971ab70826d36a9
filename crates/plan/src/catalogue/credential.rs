//! What an upstream is shown, to learn who we are.

use std::path::PathBuf;

use crate::{ClientAuth, Placement, SecretName};

/// The catalogue has its secrets by name. [`Credential::map`] puts their values in.
#[derive(Clone, Debug, PartialEq)]
pub enum Credential<S = SecretName> {
    /// An API key, or a whole `Authorization` header for bearer and basic.
    Key {
        name: String,
        placement: Placement,
        value: S,
    },
    Digest {
        username: S,
        password: S,
    },
    OAuth(Box<OAuthClient<S>>),
    AwsSigV4(Box<AwsKey<S>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct OAuthClient<S> {
    pub id: S,
    /// A public client has none.
    pub secret: Option<S>,
    pub flow: TokenFlow<S>,
    pub grant: TokenGrant,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TokenFlow<S> {
    ClientCredentials,
    /// `file` keeps the tokens that replace `token`. It is there only if the catalogue is to be run.
    Refresh {
        token: S,
        file: Option<PathBuf>,
    },
    /// Of the caller's token, by RFC 8693.
    Exchange {
        subject_token_type: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct TokenGrant {
    pub token_url: String,
    pub scopes: Vec<String>,
    pub audience: Option<String>,
    pub resource: Option<String>,
    /// Without it: basic, then the body if that is refused.
    pub client_auth: Option<ClientAuth>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AwsKey<S> {
    pub id: S,
    pub secret: S,
    pub session_token: Option<S>,
    pub region: String,
    pub service: String,
    pub unsigned_payload: bool,
}

/// How connections to an upstream are made.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Connection {
    /// Our certificate and its key, as PEM.
    pub certificate: Option<SecretName>,
    /// Without it, HTTP/2 is used where TLS agrees on it.
    pub http2: Option<bool>,
}

impl<S> Credential<S> {
    pub fn map<T>(&self, change: impl Fn(&S) -> T) -> Credential<T> {
        match self {
            Credential::Key { name, placement, value } => {
                Credential::Key { name: name.clone(), placement: *placement, value: change(value) }
            }
            Credential::Digest { username, password } => {
                Credential::Digest { username: change(username), password: change(password) }
            }
            Credential::OAuth(client) => Credential::OAuth(Box::new(client.map(change))),
            Credential::AwsSigV4(key) => Credential::AwsSigV4(Box::new(AwsKey {
                id: change(&key.id),
                secret: change(&key.secret),
                session_token: key.session_token.as_ref().map(change),
                region: key.region.clone(),
                service: key.service.clone(),
                unsigned_payload: key.unsigned_payload,
            })),
        }
    }

    pub fn exchanges_callers_token(&self) -> bool {
        matches!(self, Credential::OAuth(client) if matches!(client.flow, TokenFlow::Exchange { .. }))
    }
}

impl<S> OAuthClient<S> {
    pub fn map<T>(&self, change: impl Fn(&S) -> T) -> OAuthClient<T> {
        let flow = match &self.flow {
            TokenFlow::ClientCredentials => TokenFlow::ClientCredentials,
            TokenFlow::Refresh { token, file } => TokenFlow::Refresh { token: change(token), file: file.clone() },
            TokenFlow::Exchange { subject_token_type } => {
                TokenFlow::Exchange { subject_token_type: subject_token_type.clone() }
            }
        };
        OAuthClient { id: change(&self.id), secret: self.secret.as_ref().map(change), flow, grant: self.grant.clone() }
    }
}

impl<S> AwsKey<S> {
    /// S3 and its variants sign a path as it is, where other services escape it once more.
    pub fn is_s3(&self) -> bool {
        matches!(&*self.service, "s3" | "s3-outposts" | "s3-object-lambda" | "s3express")
    }
}
