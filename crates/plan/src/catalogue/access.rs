//! Who may call: what a listener demands of its callers.

use serde_json::{Map, Value};

use crate::{Placement, SecretName, TokenValidation};

/// What callers must present. The catalogue has its secrets by name, and [`Guard::map`] puts their values in.
#[derive(Clone, Debug, PartialEq)]
pub enum Guard<S = SecretName> {
    Bearer(Vec<AcceptedKey<S>>),
    ApiKey {
        name: String,
        placement: Placement,
        keys: Vec<AcceptedKey<S>>,
    },
    Basic {
        username: S,
        password: S,
    },
    /// `client` is our id and secret, for introspection.
    OAuth {
        settings: Box<OAuthGuard>,
        client: Option<(S, S)>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct OAuthGuard {
    pub issuer: String,
    pub resource: String,
    /// `audience`, or else `resource`.
    pub audience: String,
    pub scopes: Vec<String>,
    pub validation: TokenValidation,
    pub token_endpoint: Option<String>,
}

/// A token or key that a guard takes.
#[derive(Clone, Debug, PartialEq)]
pub struct AcceptedKey<S = SecretName> {
    pub secret: S,
    /// None if all callers share it.
    pub caller: Option<NamedCaller>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NamedCaller {
    pub name: String,
    /// With its name as `sub` and its scopes as `scope`, as a token would have them.
    pub claims: Map<String, Value>,
}

impl<S> Guard<S> {
    /// Whether those who pass it have a name and claims.
    pub fn tells_callers_apart(&self) -> bool {
        match self {
            Guard::Bearer(keys) | Guard::ApiKey { keys, .. } => keys.iter().any(|key| key.caller.is_some()),
            Guard::Basic { .. } => false,
            Guard::OAuth { .. } => true,
        }
    }

    pub fn map<T>(&self, change: impl Fn(&S) -> T) -> Guard<T> {
        let key = |key: &AcceptedKey<S>| AcceptedKey { secret: change(&key.secret), caller: key.caller.clone() };
        match self {
            Guard::Bearer(keys) => Guard::Bearer(keys.iter().map(key).collect()),
            Guard::ApiKey { name, placement, keys } => {
                Guard::ApiKey { name: name.clone(), placement: *placement, keys: keys.iter().map(key).collect() }
            }
            Guard::Basic { username, password } => {
                Guard::Basic { username: change(username), password: change(password) }
            }
            Guard::OAuth { settings, client } => Guard::OAuth {
                settings: settings.clone(),
                client: client.as_ref().map(|(id, secret)| (change(id), change(secret))),
            },
        }
    }
}
