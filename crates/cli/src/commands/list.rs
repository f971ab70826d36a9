//! `naftiko-rs list`: what capabilities offer, and what they ask of the operator.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use naftiko_plan::portable::{self, Listed, ToolNames};
use naftiko_plan::{Authorization, Callee, Catalogue, Credential, Operation, Route, Surface, Upstream};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::serve::ListingFlags;
use crate::error::{Error, Result};
use crate::load::{self, LoadFlags};
use crate::output::{one_line, print};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  naftiko-rs list builtin:code-interpreter-execute
  naftiko-rs list github --read-only --only '*issue*'
  naftiko-rs list weather.yaml --json | jq '.tools[].inputSchema'")]
pub struct Args {
    /// Files, folders or builtin:NAME
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Print JSON, with each tool's input schema
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    listing: ListingFlags,
    #[command(flatten)]
    load: LoadFlags,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Listing<'a> {
    tools: Vec<Entry<'a>>,
    resources: Vec<Entry<'a>>,
    prompts: Vec<Entry<'a>>,
    routes: Vec<Entry<'a>>,
    skills: Vec<Entry<'a>>,
    secrets: Vec<Secret>,
    left_out: Vec<LeftOut<'a>>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    name: &'a str,
    /// The name that MCP clients are shown, where that is another.
    #[serde(skip_serializing_if = "Option::is_none")]
    listed_as: Option<String>,
    /// As declared. None on stdio.
    port: Option<u16>,
    description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    uri: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    input_schema: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    authorization: Option<Value>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    needs_approval: bool,
    /// How a terminal shows it.
    #[serde(skip)]
    heading: String,
}

#[derive(Serialize)]
struct Secret {
    name: String,
    /// The bind file that holds it. None for an environment variable.
    file: Option<String>,
    set: bool,
    hosts: BTreeSet<String>,
}

#[derive(Serialize)]
struct LeftOut<'a> {
    name: &'a str,
    file: &'a str,
    code: &'a str,
}

pub fn run(args: Args) -> Result<()> {
    let loaded = load::describe(&args.paths, &args.load)?;
    let listing = Listing::of(&loaded.catalogue, &args);
    print(if args.json {
        serde_json::to_string_pretty(&listing).map_err(Error::failed)? + "\n"
    } else {
        listing.text()
    })
}

impl<'a> Entry<'a> {
    fn new(name: &'a str, description: Option<&str>, port: Option<u16>) -> Self {
        Entry {
            name,
            port,
            description: description.unwrap_or_default().to_owned(),
            heading: name.to_owned(),
            ..Entry::default()
        }
    }

    fn needing(mut self, rule: &Option<Arc<Authorization>>) -> Self {
        if let Some(rule) = rule {
            let claims: Map<_, _> = rule.claims.iter().map(|(name, values)| (name.clone(), json!(values))).collect();
            self.authorization = Some(json!({"scopes": rule.scopes, "claims": claims}));
            self.heading += &format!(" [{rule}]");
        }
        self
    }

    fn with_approval_of(mut self, operation: &Operation) -> Self {
        self.needs_approval = operation.approval.question().is_some();
        self.heading += if self.needs_approval { ", needs approval" } else { "" };
        self
    }

    fn route(route: &'a Route, port: Option<u16>) -> Self {
        let (operation, method) = (&route.operation, route.method.map_or("ANY", |method| method.name()));
        Entry {
            method: Some(method),
            path: Some(&route.path),
            file: Some(&operation.about.file),
            input_schema: Some(operation.input_schema()),
            heading: format!("{method} {}", route.path),
            ..Entry::new(&operation.name, operation.description.as_deref(), port)
        }
        .needing(&operation.authorization)
        .with_approval_of(operation)
    }

    fn tool(name: &'a str, tool: &'a Operation, names: &ToolNames, args: &Args, port: Option<u16>) -> Self {
        let inputs = tool.inputs.iter().map(|input| format!("{}{}", input.name, if input.required { "" } else { "?" }));
        let listed_as = Some(names.listed(name)).filter(|listed| *listed != name).map(str::to_owned);
        let alias = listed_as.as_ref().map(|listed| format!(", listed as {listed}")).unwrap_or_default();
        let mut entry = Entry {
            listed_as,
            file: Some(&tool.about.file),
            heading: format!("{name}({}){alias}", inputs.collect::<Vec<_>>().join(", ")),
            ..Entry::new(name, tool.description.as_deref(), port)
        };
        if args.json {
            let Listed { description, input_schema } = portable::listed(tool, args.listing.schemas());
            (entry.description, entry.input_schema) = (description.unwrap_or_default(), Some(input_schema));
        }
        entry.needing(&tool.authorization).with_approval_of(tool)
    }
}

impl<'a> Listing<'a> {
    fn of(catalogue: &'a Catalogue, args: &Args) -> Self {
        let mut listing = Listing { secrets: secrets(catalogue), ..Listing::default() };
        let left_out = catalogue.left_out.iter();
        listing.left_out.extend(left_out.map(|out| LeftOut {
            name: &out.name,
            file: &out.file,
            code: out.cause.name(),
        }));
        for listener in &catalogue.listeners {
            listing.add(&listener.surface, listener.port, args);
        }
        // An MCP listener has skills of its own, and repeats those of skill listeners.
        for listener in &catalogue.listeners {
            let Surface::Mcp(mcp) = &listener.surface else { continue };
            for skill in &mcp.all.skills {
                if listing.skills.iter().all(|known| *known.name != *skill.name) {
                    listing.skills.push(
                        Entry::new(&skill.name, Some(&skill.description), listener.port).needing(&skill.authorization),
                    );
                }
            }
        }
        listing
    }

    fn add(&mut self, surface: &'a Surface, port: Option<u16>, args: &Args) {
        match surface {
            Surface::Mcp(mcp) => {
                let names = ToolNames::new(mcp.all.tools.keys(), args.listing.max_tool_name);
                self.tools.extend(mcp.all.tools.iter().map(|(name, tool)| Entry::tool(name, tool, &names, args, port)));
                self.resources.extend(mcp.all.resources.iter().map(|resource| {
                    Entry {
                        uri: Some(&resource.uri),
                        heading: resource.uri.clone(),
                        ..Entry::new(&resource.name, resource.description.as_deref(), port)
                    }
                    .needing(&resource.authorization)
                }));
                let prompts = mcp.all.prompts.iter();
                self.prompts.extend(prompts.map(|prompt| {
                    Entry::new(&prompt.name, prompt.description.as_deref(), port).needing(&prompt.authorization)
                }));
            }
            Surface::Rest(rest) => self.routes.extend(rest.routes.iter().map(|route| Entry::route(route, port))),
            Surface::Skill(skills) => {
                self.skills.extend(skills.iter().map(|skill| {
                    Entry::new(&skill.name, Some(&skill.description), port).needing(&skill.authorization)
                }));
            }
            Surface::Control(_) => {}
        }
    }

    fn text(&self) -> String {
        let kinds = [
            ("MCP tools", &self.tools),
            ("MCP resources", &self.resources),
            ("MCP prompts", &self.prompts),
            ("REST routes", &self.routes),
            ("Skills", &self.skills),
        ];
        let mut sections = Vec::new();
        for (kind, entries) in kinds {
            for entries in entries.chunk_by(|a, b| a.port == b.port) {
                let place = entries[0].port.map_or_else(|| "stdio".to_owned(), |port| format!("port {port}"));
                let rows = entries.iter().map(|entry| (entry.heading.clone(), one_line(&entry.description, 80)));
                sections.push(section(&format!("{kind} on {place}"), rows.collect()));
            }
        }
        if !self.secrets.is_empty() {
            sections.push(section("Secrets, and where they go", self.secrets.iter().map(Secret::row).collect()));
        }
        sections.join("\n")
    }
}

impl Secret {
    fn row(&self) -> (String, String) {
        let origin = self.file.as_ref().map(|file| format!(" in {file}")).unwrap_or_default();
        let hosts: Vec<&str> = self.hosts.iter().map(String::as_str).collect();
        (format!("{}{origin} ({})", self.name, if self.set { "set" } else { "not set" }), hosts.join(", "))
    }
}

fn section(title: &str, rows: Vec<(String, String)>) -> String {
    let width = rows.iter().map(|(left, _)| left.chars().count()).filter(|width| *width <= 50).max().unwrap_or(0);
    let row = |(left, right): &(String, String)| format!("  {:<width$}  {right}", one_line(left, usize::MAX));
    rows.iter().map(row).fold(format!("{title}\n"), |text, row| text + row.trim_end() + "\n")
}

fn secrets(catalogue: &Catalogue) -> Vec<Secret> {
    let mut by_variable = BTreeMap::<_, BTreeSet<String>>::new();
    for (upstream, callee) in catalogue.operations().flat_map(|operation| catalogue.callees(operation)) {
        for variable in &upstream.variables {
            by_variable.entry(variable).or_default().extend(destinations(upstream, callee));
        }
    }
    let secrets = by_variable.into_iter();
    secrets
        .map(|(from, hosts)| Secret {
            name: from.name.to_string(),
            file: from.file.as_deref().map(str::to_owned),
            set: from.is_set,
            hosts,
        })
        .collect()
}

fn destinations(upstream: &Upstream, callee: &Callee) -> Vec<String> {
    // An upstream with no host of its own leaves that to its connector.
    let connector = callee.request.as_named().filter(|_| upstream.origin.is_empty());
    let mut places =
        vec![connector.map_or_else(|| upstream.origin.clone(), |it| format!("the {} connector", it.resource))];
    if let Some(Credential::OAuth(client)) = &upstream.credential {
        places.extend(url::Url::parse(&client.grant.token_url).map(|url| url.origin().ascii_serialization()));
    }
    places
}
