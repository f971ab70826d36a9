//! `discovery: verify`: lists a server's tools, and logs where they differ from the file. The file stays what is served.

use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use jsonschema::Validator;
use naftiko_engine::CallError;
use naftiko_plan::Callee;
use rmcp::model::{ClientRequest, ListToolsRequest, PaginatedRequestParams, ServerResult, Tool};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::exchange::{Exchange, Failure, Heard, Visit};
use crate::held;
use crate::session::Session;
use crate::settings::{Compiled, ToolSettings};

const MAX_PAGES: usize = 200;
/// What each part of a fingerprint stands for.
const PARTS: [&str; 4] = ["description", "input schema", "output schema", "hints"];

/// By name, each with the validator of its results.
#[derive(Default)]
pub struct Listing(IndexMap<String, (Tool, OnceLock<Option<Validator>>)>);

impl Session {
    pub async fn known_tools(&self) -> Option<Arc<Listing>> {
        self.listing.lock().await.clone()
    }

    /// Lists the tools unless that is done, and the server has announced no change since.
    pub async fn discover_once(self: &Arc<Self>, visit: &Visit<'_>) -> Result<(), Failure> {
        let mut known = self.listing.lock().await;
        if known.is_none() || self.routes.tools_have_changed.load(Ordering::Relaxed) {
            *known = Some(match Box::pin(self.list_and_compare(visit)).await {
                // A server that will not list its tools may still run them.
                Err(Failure::Refused(error)) => {
                    say_once(visit, format!("`{}` does not list its tools: {}", visit.server.name, error.message));
                    Arc::default()
                }
                listed => listed?,
            });
        }
        Ok(())
    }

    pub async fn discover(self: &Arc<Self>, visit: &Visit<'_>) -> Result<Arc<Listing>, Failure> {
        let mut known = self.listing.lock().await;
        Ok(known.insert(self.list_and_compare(visit).await?).clone())
    }

    async fn list_and_compare(self: &Arc<Self>, visit: &Visit<'_>) -> Result<Arc<Listing>, Failure> {
        self.routes.tools_have_changed.store(false, Ordering::Relaxed);
        let listing = self.list(visit).await?;
        if visit.server.settings.verifies {
            listing.differences(visit).into_iter().for_each(|difference| say_once(visit, difference));
        }
        Ok(Arc::new(listing))
    }

    async fn list(self: &Arc<Self>, visit: &Visit<'_>) -> Result<Listing, Failure> {
        let (mut listing, mut cursor) = (Listing::default(), None);
        for _ in 0..MAX_PAGES {
            let request = ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
            let heard =
                Exchange::begin(self, ClientRequest::ListToolsRequest(request), false).await?.next(visit).await?;
            let Heard::Result(result) = heard else { break };
            let ServerResult::ListToolsResult(page) = *result else {
                return Err(Failure::Refused(rmcp::ErrorData::parse_error("its list breaks the protocol", None)));
            };
            listing.0.extend(page.tools.into_iter().map(|tool| (tool.name.to_string(), (tool, OnceLock::new()))));
            cursor = page.next_cursor.filter(|cursor| !cursor.is_empty());
            if cursor.is_none() {
                return Ok(listing);
            }
        }
        Err(CallError::bad_reply(format!("the list of the tools of `{}` has no end", visit.server.name)).into())
    }
}

fn say_once(visit: &Visit<'_>, difference: String) {
    let difference = visit.invocation.engine.secrets().redactor().mask(&difference).into_owned();
    if held(&visit.server.differences).insert(difference.clone()) {
        tracing::warn!("{difference}");
    }
}

/// A short hash for each of [`PARTS`].
pub fn fingerprint(tool: &Tool) -> String {
    let parts = [
        json!([tool.title, tool.description]),
        json!(tool.input_schema),
        json!(tool.output_schema),
        json!(tool.annotations),
    ];
    let hash = |mut part: Value| {
        part.sort_all_objects();
        hex::encode(&Sha256::digest(part.to_string())[..4])
    };
    parts.map(hash).join("-")
}

impl Listing {
    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.0.values().map(|(tool, _)| tool)
    }

    /// How a result breaks the schema that the server states for it.
    pub fn misfit(&self, callee: &Callee, structured: Option<&Value>) -> Option<String> {
        let (tool, validator) = self.0.get(&*callee.request.as_named()?.operation)?;
        let schema = tool.output_schema.as_ref()?;
        let Some(structured) = structured else { return Some("it has no structured content".to_owned()) };
        let validator = validator.get_or_init(|| jsonschema::validator_for(&json!(schema)).ok()).as_ref()?;
        validator.validate(structured).err().map(|fault| format!("{} at `{}`", fault.masked(), fault.instance_path()))
    }

    fn differences(&self, visit: &Visit<'_>) -> Vec<String> {
        let (invocation, server) = (visit.invocation, &visit.server.name);
        let callees = invocation.engine.catalogue().tables.callees.iter().map(|(_, callee)| callee);
        let own = callees.filter(|callee| callee.upstream == invocation.callee.upstream);
        let changed = |callee: &Callee| {
            let changes = self.changes(callee).filter(|changes| !changes.is_empty())?;
            Some(format!("`{}` differs upstream: {}", callee.name, changes.join("; ")))
        };
        let mut differences: Vec<String> = own.filter_map(changed).collect();
        if let Ok(Compiled { imported: Some(known), .. }) = Compiled::deserialize(&invocation.upstream.settings) {
            let others: Vec<_> =
                self.0.keys().filter(|name| !known.contains(name)).map(|it| format!("{it:?}")).collect();
            if !others.is_empty() {
                differences.push(format!("`{server}` has tools that the file does not name: {}", others.join(", ")));
            }
        }
        differences
    }

    fn changes(&self, callee: &Callee) -> Option<Vec<String>> {
        let named = callee.request.as_named()?;
        let Some((tool, _)) = self.0.get(&*named.operation) else {
            let near = naftiko_spec::closest(&named.operation, self.0.keys().map(String::as_str));
            let near = near.map(|name| format!(", but has `{name}`")).unwrap_or_default();
            return Some(vec![format!("the server has no such tool{near}")]);
        };
        let (schema, mut changes) = (&tool.input_schema, Vec::new());
        let sent = || named.arguments.iter().map(|(name, _)| &**name);
        let required = schema.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
        for name in required.filter(|name| sent().all(|sent| sent != *name)) {
            changes.push(format!("it requires `{name}`, which the file does not declare"));
        }
        let takes_others = schema.get("additionalProperties").is_some_and(|others| *others != false);
        if let Some(properties) = schema.get("properties").filter(|_| !takes_others) {
            changes
                .extend(sent().filter(|name| properties.get(name).is_none()).map(|it| format!("it takes no `{it}`")));
        }
        if let Some(pinned) = ToolSettings::deserialize(&named.definition).ok()?.fingerprint {
            let now = fingerprint(tool);
            let parts = PARTS.iter().zip(pinned.split('-').zip(now.split('-')));
            let parts: Vec<&str> = parts.filter(|(_, (pinned, now))| pinned != now).map(|(part, _)| *part).collect();
            changes
                .extend((!parts.is_empty()).then(|| format!("its {} changed since the import", parts.join(" and "))));
        }
        Some(changes)
    }
}
