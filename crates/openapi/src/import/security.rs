//! Security schemes to `authentication` and binds.

use std::cmp::Reverse;
use std::collections::HashMap;

use indexmap::IndexSet;
use naftiko_spec::suggest;
use serde_json::{Value, json};

use super::document::{Document, Endpoint, elements, members, prose};
use crate::names::variable;

/// The environment variables that the capability reads.
pub struct Binds {
    pub prefix: String,
    pub variables: IndexSet<String>,
}

impl Binds {
    pub fn template(&mut self, purpose: &str) -> String {
        let name = variable(&format!("{} {purpose}", self.prefix));
        let template = format!("{{{{env.{name}}}}}");
        self.variables.insert(name);
        template
    }
}

/// Schemes that are all sent together, each with its scopes.
pub type Requirement<'a> = Vec<(&'a str, &'a Value)>;

pub struct Security<'a> {
    document: &'a Document,
    schemes: &'a Value,
    preferred: &'a [String],
    /// How many operations accept each scheme. Choosing the common ones keeps the number of secrets down.
    uses: HashMap<&'a str, usize>,
}

impl<'a> Security<'a> {
    pub fn new(
        document: &'a Document,
        endpoints: impl Iterator<Item = &'a Endpoint<'a>>,
        preferred: &'a [String],
    ) -> Result<Self, String> {
        let root = &document.root;
        let schemes = root.get("securityDefinitions").unwrap_or(&root["components"]["securitySchemes"]);
        if let Some(name) = preferred.iter().find(|name| *name != "none" && schemes.get(name).is_none()) {
            let known = members(schemes).map(|(name, _)| name).chain(["none"]).collect::<Vec<_>>();
            return Err(format!("there is no security scheme `{name}`; {}", suggest(name, known.iter().copied())));
        }
        let mut uses = HashMap::new();
        for (name, _) in endpoints.flat_map(|endpoint| alternatives(document, endpoint)).flatten() {
            *uses.entry(name).or_default() += 1;
        }
        Ok(Security { document, schemes, preferred, uses })
    }

    pub fn choose(&self, endpoint: &Endpoint<'a>) -> Result<Requirement<'a>, String> {
        let (usable, unusable): (Vec<_>, Vec<_>) = alternatives(self.document, endpoint).partition(|requirement| {
            let kinds: Option<Vec<Kind>> = requirement.iter().map(|(name, _)| self.kind(name)).collect();
            kinds.is_some_and(|kinds| kinds.iter().filter(|kind| !matches!(kind, Kind::Key { .. })).count() <= 1)
        });
        let rank = |requirement: &Requirement| {
            let names = || requirement.iter().map(|(name, _)| *name);
            let is_named =
                |wanted: &String| names().any(|name| name == wanted) || (wanted == "none" && requirement.is_empty());
            let preference = self.preferred.iter().position(is_named).unwrap_or(usize::MAX);
            let uses = names().filter_map(|name| self.uses.get(name)).min().copied();
            (preference, requirement.is_empty(), requirement.len(), Reverse(uses))
        };
        match (usable.into_iter().min_by_key(rank), unusable.first()) {
            (None, Some(requirement)) => {
                let names: Vec<&str> = requirement.iter().map(|(name, _)| *name).collect();
                Err(format!("its credential, because `{}` is not defined or not supported", names.join("` with `")))
            }
            (chosen, _) => Ok(chosen.unwrap_or_default()),
        }
    }

    /// Writes the credentials into an upstream. It has room for one; further keys become fixed parameters.
    pub fn apply(&self, names: &[&str], scopes: &IndexSet<&str>, upstream: &mut Value, binds: &mut Binds) {
        let mut kinds: Vec<_> = names.iter().filter_map(|name| Some((*name, self.kind(name)?))).collect();
        kinds.sort_by_key(|(_, kind)| matches!(kind, Kind::Key { .. }));
        let base = upstream["baseUri"].as_str().unwrap_or_default().to_owned();
        let mut fixed = Vec::new();
        for (index, (name, kind)) in kinds.into_iter().enumerate() {
            let mut secret = |part: &str| binds.template(&format!("{name} {part}"));
            upstream["authentication"] = match kind {
                Kind::Key { name, place } if index > 0 => {
                    fixed.push(json!({"name": name, "in": place, "value": secret("")}));
                    continue;
                }
                Kind::Key { name, place } => {
                    json!({"type": "apikey", "key": name, "value": secret(""), "placement": place})
                }
                Kind::Bearer => json!({"type": "bearer", "token": secret("")}),
                Kind::Password(kind) => {
                    json!({"type": kind, "username": secret("username"), "password": secret("password")})
                }
                Kind::ClientCredentials(token_url) => json!({
                    "type": "oauth2",
                    "flow": "client_credentials",
                    "tokenUrl": absolute(token_url, &base),
                    "clientId": secret("client id"),
                    "clientSecret": secret("client secret"),
                    "scopes": scopes.iter().collect::<Vec<_>>(),
                }),
            };
        }
        if !fixed.is_empty() {
            upstream["inputParameters"] = fixed.into();
        }
    }

    /// Whether this entry of `inputParameters` is where one of the schemes travels.
    pub fn carries(&self, names: &[&str], entry: &Value) -> bool {
        let sent_as = entry.get("sentAs").unwrap_or(&entry["name"]).as_str().unwrap_or_default();
        names.iter().filter_map(|name| self.kind(name)).any(|kind| match kind {
            Kind::Key { name, place } => entry["in"] == place && sent_as.eq_ignore_ascii_case(name),
            _ => entry["in"] == "header" && sent_as.eq_ignore_ascii_case("authorization"),
        })
    }

    fn kind(&self, name: &str) -> Option<Kind<'a>> {
        let scheme = self.document.resolve(self.schemes.get(name)?).ok()?;
        let token_url = prose(&scheme["flows"]["clientCredentials"]["tokenUrl"])
            .or_else(|| prose(&scheme["tokenUrl"]).filter(|_| scheme["flow"] == "application"))
            .filter(|url| !url.contains('{'));
        let word = scheme["scheme"].as_str().unwrap_or_default().to_ascii_lowercase();
        Some(match (scheme["type"].as_str()?, word.as_str()) {
            ("apiKey", _) => Kind::Key {
                name: prose(&scheme["name"]).filter(|name| !name.contains('{'))?,
                place: ["header", "query", "cookie"].into_iter().find(|place| scheme["in"] == *place)?,
            },
            ("basic", _) | ("http", "basic") => Kind::Password("basic"),
            ("http", "digest") => Kind::Password("digest"),
            ("http", "bearer") | ("openIdConnect", _) => Kind::Bearer,
            // Another word before the token: the variable holds the whole header.
            ("http", _) => Kind::Key { name: "Authorization", place: "header" },
            // The other flows need a person, who can bring the token that they end in.
            ("oauth2", _) => token_url.map_or(Kind::Bearer, Kind::ClientCredentials),
            _ => return None,
        })
    }
}

enum Kind<'a> {
    Key { name: &'a str, place: &'static str },
    Bearer,
    Password(&'static str),
    ClientCredentials(&'a str),
}

fn alternatives<'a>(
    document: &'a Document,
    endpoint: &Endpoint<'a>,
) -> impl Iterator<Item = Requirement<'a>> + use<'a> {
    let listed = endpoint.operation.get("security").unwrap_or(&document.root["security"]);
    elements(listed).map(|requirement| members(requirement).collect())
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
