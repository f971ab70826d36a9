//! Security schemes to `authentication`.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use indexmap::IndexSet;
use naftiko_plan::describes_a_token;
use naftiko_spec::suggest;
use serde_json::{Value, json};

use super::aws;
use super::binds::Binds;
use super::document::{Document, Endpoint};
use super::parameter::Parameter;
use super::part::Part;
use super::schema::Schemas;

/// What `--security` takes beside the document's own schemes. Some, such as GitHub's, define none.
const BUILT_IN: [&str; 3] = ["none", "bearer", "basic"];

/// Schemes that are all sent together.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Credential<'a> {
    pub schemes: Vec<&'a str>,
    /// Those to ask for, where we get the token. An operation that needs others has a token of its own, since a
    /// server refuses the whole request for one scope that the client lacks.
    scopes: BTreeSet<&'a str>,
}

pub struct Security<'a> {
    schemes: Part<'a>,
    preferred: &'a [String],
    /// How many operations accept each scheme. Choosing the common ones keeps the number of secrets down.
    uses: HashMap<&'a str, usize>,
}

enum Kind<'a> {
    Key {
        name: &'a str,
        place: &'static str,
    },
    Bearer,
    Password(&'static str),
    /// Each with its token endpoint.
    ClientCredentials(&'a str),
    RefreshToken(&'a str),
    AwsSignature,
    Certificate,
}

impl Kind<'_> {
    /// Whether it can be sent beside the one scheme that `authentication` has room for.
    fn can_stand_beside(&self) -> bool {
        matches!(self, Kind::Key { .. } | Kind::Certificate)
    }
}

impl<'a> Security<'a> {
    pub fn new(
        document: &'a Document,
        endpoints: impl Iterator<Item = &'a Endpoint<'a>>,
        preferred: &'a [String],
    ) -> Result<Self, String> {
        let root = document.root();
        let schemes = Some(root.get("securityDefinitions")).filter(|it| it.exists());
        let schemes = schemes.unwrap_or_else(|| root.get("components").get("securitySchemes"));
        if let Some(name) = preferred.iter().find(|it| !BUILT_IN.contains(&it.as_str()) && !schemes.get(it).exists()) {
            let known = schemes.members().map(|(name, _)| name).chain(BUILT_IN).collect::<Vec<_>>();
            return Err(format!("there is no security scheme `{name}`; {}", suggest(name, known.iter().copied())));
        }
        let mut uses = HashMap::new();
        for (name, _) in
            endpoints.flat_map(|endpoint| endpoint.inherited("security").elements()).flat_map(Part::members)
        {
            *uses.entry(name).or_default() += 1;
        }
        Ok(Security { schemes, preferred, uses })
    }

    pub fn choose(&self, endpoint: &Endpoint<'a>) -> Credential<'a> {
        let listed = endpoint.inherited("security");
        // A scheme that the user names and the document never demands is for every operation that is not called open.
        let imposed = self.preferred.first().filter(|name| *name != "none" && !self.uses.contains_key(name.as_str()));
        let is_called_open = endpoint.operation.get("security").exists() && listed.elements().next().is_none();
        if let Some(name) = imposed.filter(|name| self.kind(name).is_some() && !is_called_open) {
            return Credential { schemes: vec![name], ..Credential::default() };
        }
        let (usable, unusable): (Vec<_>, Vec<_>) = listed.elements().map(|it| self.credential(it)).partition(|it| {
            let kinds: Option<Vec<Kind>> = it.schemes.iter().map(|name| self.kind(name)).collect();
            kinds.is_some_and(|kinds| kinds.iter().filter(|kind| !kind.can_stand_beside()).count() <= 1)
        });
        let rank = |Credential { schemes, scopes }: &Credential| {
            let is_named =
                |wanted: &String| schemes.contains(&wanted.as_str()) || (wanted == "none" && schemes.is_empty());
            let preference = self.preferred.iter().position(is_named).unwrap_or(usize::MAX);
            let uses = schemes.iter().filter_map(|name| self.uses.get(name)).min().copied();
            let first = usable.iter().position(|other| other.schemes == *schemes);
            (preference, schemes.is_empty(), schemes.len(), Reverse(uses), first, scopes.len())
        };
        let best = usable.iter().min_by_key(|credential| rank(credential));
        if let (None, Some(Credential { schemes, .. })) = (best, unusable.first()) {
            let names = schemes.join("` with `");
            listed.document.lose(format!("its credential, because `{names}` is not defined or not supported"));
        }
        best.cloned().unwrap_or_default()
    }

    fn credential(&self, requirement: Part<'a>) -> Credential<'a> {
        let is_ours_to_fetch = |name: &str| matches!(self.kind(name), Some(Kind::ClientCredentials(_)));
        // Google demands two OAuth flows at once, and means one token from either.
        let is_token = |name: &str| {
            matches!(self.kind(name), Some(Kind::Bearer | Kind::ClientCredentials(_) | Kind::RefreshToken(_)))
        };
        let mut schemes: Vec<&str> = requirement.members().map(|(name, _)| name).collect();
        let token = schemes.iter().copied().find(|name| is_token(name));
        schemes.retain(|name| !is_token(name) || Some(*name) == token);
        let fetched = requirement.members().filter(|(name, _)| Some(*name) == token && is_ours_to_fetch(name));
        Credential { schemes, scopes: fetched.flat_map(|(_, scopes)| scopes.texts()).collect() }
    }

    /// A sentence on which schemes were chosen, unless there was nothing to choose.
    pub fn account<'c>(&self, chosen: impl Iterator<Item = &'c Credential<'c>>) -> Option<String> {
        let used: IndexSet<&str> = chosen.flat_map(|credential| credential.schemes.iter().copied()).collect();
        let others: Vec<&str> = self.schemes.members().map(|(name, _)| name).filter(|it| !used.contains(it)).collect();
        let list =
            |names: &mut dyn Iterator<Item = &str>| names.map(|it| self.in_words(it)).collect::<Vec<_>>().join(", ");
        let start = match used.is_empty() {
            true => "It sends no credential".to_owned(),
            false => format!("It signs in with {}", list(&mut used.iter().copied())),
        };
        if !used.is_empty() && self.preferred.iter().any(|name| name == "none") {
            let cure = "to send none at all, remove `authentication` from the file";
            Some(format!("{start} where the document demands it, despite --security none; {cure}."))
        } else if !others.is_empty() {
            Some(format!("{start}. The document also has {}; pick one with --security.", list(&mut others.into_iter())))
        } else if used.is_empty() && self.preferred.is_empty() {
            Some(format!("{start}, as the document names none. If the API wants one, add --security bearer or basic."))
        } else {
            None
        }
    }

    fn in_words(&self, name: &str) -> String {
        match self.kind(name) {
            Some(Kind::Key { name: key, place }) => format!("`{name}` ({place} {key})"),
            Some(Kind::Bearer) => format!("`{name}` (bearer token)"),
            Some(Kind::Password(kind)) => format!("`{name}` ({kind})"),
            Some(Kind::ClientCredentials(_)) => format!("`{name}` (client credentials)"),
            Some(Kind::RefreshToken(_)) => format!("`{name}` (refresh token)"),
            Some(Kind::AwsSignature) => format!("`{name}` (AWS signature)"),
            Some(Kind::Certificate) => format!("`{name}` (client certificate)"),
            None => format!("`{name}` (not supported)"),
        }
    }

    /// Writes the credentials into an upstream. It has room for one; further keys become fixed parameters.
    pub fn apply(&self, credential: &Credential<'_>, upstream: &mut Value, binds: &mut Binds) {
        let mut kinds: Vec<_> = credential.schemes.iter().filter_map(|name| Some((*name, self.kind(name)?))).collect();
        kinds.sort_by_key(|(_, kind)| (kind.can_stand_beside(), matches!(kind, Kind::Certificate)));
        let base = upstream["baseUri"].as_str().unwrap_or_default().to_owned();
        let mut fixed = Vec::new();
        for (index, (scheme, kind)) in kinds.into_iter().enumerate() {
            let part = |part: &str| format!("{scheme} {part}");
            upstream["authentication"] = match kind {
                Kind::Key { name, place } if index > 0 => {
                    fixed.push(json!({"name": name, "in": place, "value": binds.template(scheme)}));
                    continue;
                }
                Kind::Key { name, place } => {
                    json!({"type": "apikey", "key": name, "value": binds.template(scheme), "placement": place})
                }
                Kind::Bearer => json!({"type": "bearer", "token": binds.template(scheme)}),
                Kind::Password(kind) => {
                    // Some APIs take their key as the user's name.
                    let about = self.schemes.get(scheme).get("description").text().unwrap_or_default().to_lowercase();
                    let username = match ["key", "token", "secret"].iter().any(|word| about.contains(word)) {
                        true => binds.template(&part("username")),
                        false => binds.public_template(&part("username")),
                    };
                    json!({"type": kind, "username": username, "password": binds.template(&part("password"))})
                }
                Kind::ClientCredentials(token_url) => json!({
                    "type": "oauth2",
                    "flow": "client_credentials",
                    "tokenUrl": absolute(token_url, &base),
                    "clientId": binds.public_template(&part("client id")),
                    "clientSecret": binds.template(&part("client secret")),
                    "scopes": credential.scopes,
                }),
                Kind::RefreshToken(token_url) => json!({
                    "type": "oauth2",
                    "flow": "refresh_token",
                    "tokenUrl": absolute(token_url, &base),
                    "clientId": binds.public_template(&part("client id")),
                    "clientSecret": binds.template(&part("client secret")),
                    "refreshToken": binds.template(&part("refresh token")),
                    "tokenFile": binds.public_template("token file"),
                }),
                Kind::AwsSignature => aws::authentication(self.schemes.document, &base, binds),
                Kind::Certificate => {
                    upstream["clientCertificate"] = json!({
                        "certificateFile": binds.public_template(&part("certificate file")),
                        "keyFile": binds.public_template(&part("key file")),
                    });
                    continue;
                }
            };
        }
        if !fixed.is_empty() {
            upstream["inputParameters"] = fixed.into();
        }
    }

    /// Whether the parameter is where one of the schemes travels, or is taken for that.
    pub fn carries(&self, credential: &Credential<'_>, parameter: &Parameter, schemas: &Schemas<'_>) -> bool {
        let is_named = |name: &str| parameter.place != "path" && parameter.name.eq_ignore_ascii_case(name);
        let kinds = || credential.schemes.iter().filter_map(|name| self.kind(name));
        if kinds().all(|kind| matches!(kind, Kind::Certificate)) {
            return false;
        }
        if aws::PARAMETERS.into_iter().any(is_named) && kinds().any(|kind| matches!(kind, Kind::AwsSignature)) {
            return true;
        }
        let places = kinds().map(|kind| match kind {
            Kind::Key { name, place } => (name, place),
            _ => ("authorization", "header"),
        });
        let named: Vec<&str> = places.filter(|(name, _)| is_named(name)).map(|(_, place)| place).collect();
        if named.contains(&parameter.place) {
            return true;
        }
        // A capability never lets a caller give what reads like its credential over again.
        let about = parameter.schema.and_then(|id| schemas.description(id)).unwrap_or_default();
        let is_alike = !named.is_empty()
            || is_named("authorization")
            || (is_named("token") && (parameter.place == "header" || describes_a_token(about)));
        if is_alike {
            self.schemes
                .document
                .lose(format!("the parameter `{}`, which the credential stands in for", parameter.name));
        }
        is_alike
    }

    fn kind(&self, name: &str) -> Option<Kind<'a>> {
        let scheme = self.schemes.get(name);
        let text = |key: &str| scheme.get(key).text();
        let token_url = (scheme.get("flows").get("clientCredentials").get("tokenUrl").text())
            .or_else(|| text("tokenUrl").filter(|_| text("flow") == Some("application")))
            .filter(|url| !url.contains('{'));
        let refresh_url = scheme.get("flows").members().find_map(|(_, flow)| flow.get("refreshUrl").text());
        let refresh_url = refresh_url.filter(|url| !url.is_empty() && !url.contains('{'));
        let is_built_in = !scheme.exists() && self.preferred.iter().any(|wanted| wanted == name);
        let (kind, word) =
            if is_built_in { ("http", name) } else { (text("type")?, text("scheme").unwrap_or_default()) };
        Some(match (kind, word.to_ascii_lowercase().as_str()) {
            ("apiKey", _) if aws::is_signature(scheme) => Kind::AwsSignature,
            ("http", "aws4-hmac-sha256") => Kind::AwsSignature,
            ("mutualTLS", _) => Kind::Certificate,
            ("apiKey", _) => Kind::Key {
                name: text("name").filter(|name| !name.contains('{'))?,
                place: ["header", "query", "cookie"].into_iter().find(|place| text("in") == Some(place))?,
            },
            ("basic", _) | ("http", "basic") => Kind::Password("basic"),
            ("http", "digest") => Kind::Password("digest"),
            ("http", "bearer") | ("openIdConnect", _) => Kind::Bearer,
            // Another word before the token: the variable holds the whole header.
            ("http", _) => Kind::Key { name: "Authorization", place: "header" },
            // The other flows need a person, who can bring the token that they end in.
            ("oauth2", _) => {
                token_url.map(Kind::ClientCredentials).or(refresh_url.map(Kind::RefreshToken)).unwrap_or(Kind::Bearer)
            }
            _ => return None,
        })
    }
}

fn absolute(reference: &str, base: &str) -> String {
    match url::Url::parse(&format!("{base}/")).and_then(|base| base.join(reference)) {
        Ok(url) => url.into(),
        Err(_) if reference.contains("://") => reference.to_owned(),
        Err(_) => {
            let origin = if reference.starts_with('/') { base.split('/').next().unwrap_or(base) } else { base };
            format!("{origin}/{}", reference.trim_start_matches('/'))
        }
    }
}
