//! E2B's metrics routes. No history is kept, so a series is the present sample, or empty.

use std::time::{SystemTime, UNIX_EPOCH};

use axum::{
    Json,
    extract::{Query, State, rejection::QueryRejection},
};
use naftiko_e2b_wire::StringMap;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    control::{Named, Shared},
    sandbox::Sandbox,
};
use crate::{Error, agent, reply::Refusal};

/// E2B samples this often, so a range that ended less long ago still asks for the present.
const SAMPLE_SECONDS: u64 = 5;

/// In seconds since 1970.
#[derive(Deserialize)]
pub struct Range {
    start: Option<u64>,
    end: Option<u64>,
}

pub async fn series(
    Named(sandbox): Named,
    range: Result<Query<Range>, QueryRejection>,
) -> Result<Json<Vec<Value>>, Refusal> {
    let Query(range) = range.map_err(Refusal::bad_request)?;
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let last = range.end.map_or(u64::MAX, |end| end.saturating_add(SAMPLE_SECONDS));
    if !(range.start.unwrap_or(0)..=last).contains(&now) {
        return Ok(Json(Vec::new()));
    }
    Ok(Json(sample(&sandbox).await?.into_iter().collect()))
}

pub async fn latest(State(fleet): Shared, Query(query): Query<StringMap>) -> Result<Json<Value>, Refusal> {
    let ids = query.get("sandbox_ids").ok_or_else(|| Refusal::bad_request("`sandbox_ids` is required"))?;
    let mut samples = Map::new();
    for sandbox in ids.split(',').filter_map(|id| fleet.get(id)) {
        samples.extend(sample(&sandbox).await?.map(|sample| (sandbox.identity.id.clone(), sample)));
    }
    Ok(Json(json!({ "sandboxes": samples })))
}

/// A sandbox that is only saved files has none.
async fn sample(sandbox: &Sandbox) -> Result<Option<Value>, Error> {
    let Some(jail) = sandbox.present_jail() else { return Ok(None) };
    serde_json::from_slice(&jail.ask(agent::MEASURE, &()).await?).map_err(Error::jail)
}
