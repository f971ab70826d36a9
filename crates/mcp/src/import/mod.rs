//! `import mcp`: a capability that pins the tools of some servers.
//!
//! A server is asked through a small capability of its own, the probe. So it is reached just as it will be when served.

mod config;
mod draft;
mod tool;

use globset::GlobSet;
use naftiko_engine::{CallError, Engine};
use naftiko_openapi::{Names, identifier};
use rmcp::model::Tool;
use serde_json::{Map, Value, json};

pub use self::config::{Entry, read_config};
pub use self::draft::{Bound, Draft};
use crate::Mcp;

const PORT: u16 = 9090;

/// What a server says of itself.
pub struct Offer {
    title: Option<String>,
    instructions: Option<String>,
    tools: Vec<Tool>,
}

pub struct Imported {
    pub yaml: String,
    pub tools: usize,
    pub warnings: Vec<String>,
}

impl Offer {
    pub fn is_empty(&self) -> bool {
        self.tools.is_empty()
    }
}

impl Mcp {
    /// Asks the one server of a probe.
    pub async fn offer(&self, engine: &Engine) -> Result<Offer, CallError> {
        let own = self.in_use(engine).first().and_then(|(_, callee)| engine.own_call(*callee));
        let own = own.ok_or_else(|| CallError::internal("the probe names no server"))?;
        let invocation = own.invocation()?;
        let visit = self.visit(&invocation)?;
        let session = visit.server.session(&visit).await?;
        let listing = session.discover(&visit).await.map_err(|failure| failure.explain(&visit))?;
        let info = session.peer.peer_info();
        let server = info.as_ref().and_then(|info| info.server_info.as_ref());
        Ok(Offer {
            title: server
                .map(|it| it.title.clone().unwrap_or_else(|| it.name.clone()))
                .filter(|it| !it.trim().is_empty()),
            instructions: info.as_ref().and_then(|info| info.instructions.clone()).filter(|it| !it.trim().is_empty()),
            tools: listing.tools().cloned().collect(),
        })
    }
}

/// Some servers offer a tool that asks only to a client that takes questions.
pub fn probe(draft: &Draft, takes_questions: bool) -> Result<String, String> {
    let mut upstream = draft.upstream(true);
    upstream["discovery"] = "off".into();
    upstream["tools"] = json!({"list-tools": {"hints": {"readOnly": true}, "mayElicit": takes_questions}});
    let tools = json!({"probe": {"description": "Reaches the server.", "call": format!("{}.list-tools", draft.name)}});
    let adapter = json!({"type": "mcp", "namespace": format!("{}-probe", draft.name), "port": PORT, "tools": tools});
    file(json!({}), &[draft], vec![upstream], adapter)
}

pub fn capability(name: &str, servers: &[(Draft, Offer)], may_elicit: &GlobSet) -> Result<Imported, String> {
    let (mut consumes, mut exposed, mut warnings) = (Vec::new(), Map::new(), Vec::new());
    let mut names = Names::default();
    let has = |(_, offer): &&(Draft, Offer), name: &str| offer.tools.iter().any(|tool| tool.name == name);
    for (draft, offer) in servers {
        let mut tools = Map::new();
        for tool in &offer.tools {
            let (own, call) = (&*tool.name, format!("{}.{}", draft.name, tool.name));
            let mut losses = Vec::new();
            tools.insert(own.to_owned(), tool::declared(tool, may_elicit.is_match(own), &mut losses));
            warnings.extend(losses.into_iter().map(|loss| format!("`{call}` {loss}")));
            if draft.disabled_tools.iter().any(|name| name == own) {
                warnings
                    .push(format!("`{call}` is switched off in the configuration, so it is declared and not served"));
                continue;
            }
            let is_shared = servers.iter().filter(|server| has(server, own)).count() > 1;
            let shown = if is_shared { format!("{}-{own}", draft.name) } else { own.to_owned() };
            let title = tool.title.as_ref().or(tool.annotations.as_ref().and_then(|it| it.title.as_ref()));
            let entry = title.map_or_else(|| json!({"call": call}), |title| json!({"title": title, "call": call}));
            exposed.insert(names.claim(&identifier(&shown, "tool")), entry);
        }
        let mut upstream = draft.upstream(false);
        upstream["description"] = format!("The MCP server {}.", offer.title.as_ref().unwrap_or(&draft.name)).into();
        upstream["tools"] = tools.into();
        consumes.push(upstream);
    }
    let titles: Vec<&str> =
        servers.iter().map(|(draft, offer)| &**offer.title.as_ref().unwrap_or(&draft.name)).collect();
    let summary = format!("The tools of {}.", titles.join(", "));
    let advice = servers.iter().filter_map(|(_, offer)| offer.instructions.as_deref().map(str::trim));
    let description = std::iter::once(&*summary).chain(advice).collect::<Vec<_>>().join("\n\n");
    let mut namespaces = Names::default();
    servers.iter().for_each(|(draft, _)| drop(namespaces.claim(&draft.name)));
    let (tools, namespace) = (exposed.len(), namespaces.claim(&format!("{name}-tools")));
    let adapter =
        json!({"type": "mcp", "namespace": namespace, "port": PORT, "description": description, "tools": exposed});
    let drafts: Vec<&Draft> = servers.iter().map(|(draft, _)| draft).collect();
    Ok(Imported {
        yaml: file(json!({"title": name, "description": summary}), &drafts, consumes, adapter)?,
        tools,
        warnings,
    })
}

fn file(info: Value, drafts: &[&Draft], consumes: Vec<Value>, adapter: Value) -> Result<String, String> {
    let bound = drafts.iter().flat_map(|draft| &draft.variables);
    let keys: Map<String, Value> = bound.map(|it| (it.name.clone(), it.name.as_str().into())).collect();
    let mut capability = Map::new();
    if !keys.is_empty() {
        capability.insert("binds".to_owned(), json!([{"namespace": "env", "keys": keys}]));
    }
    capability.extend([("consumes".to_owned(), consumes.into()), ("exposes".to_owned(), json!([adapter]))]);
    naftiko_spec::to_yaml(&json!({"ikanos": "1.0.0-beta11", "info": info, "capability": capability}))
}
