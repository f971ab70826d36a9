//! Listing sandboxes, with filters and paging.

use std::{
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};

use axum::{
    Json,
    extract::{Query, State},
    response::{AppendHeaders, IntoResponse},
};
use naftiko_e2b_wire::{
    control::{self, decode_metadata_filter},
    header::NEXT_TOKEN,
};

use super::{describe::Details, fleet::Fleet, sandbox::Sandbox};
use crate::reply::Refusal;

pub const MAX_PAGE: usize = 100;

type Parameters = Query<Vec<(String, String)>>;

/// A place in the order. It stays meaningful when the sandbox that it came from is gone.
type Cursor = (u128, String);

#[derive(Default)]
struct Selection {
    metadata: naftiko_e2b_wire::StringMap,
    states: Vec<control::State>,
    template: Option<String>,
    started_after: Option<SystemTime>,
    oldest_first: bool,
    after: Option<Cursor>,
    limit: Option<usize>,
}

impl Selection {
    fn parse(parameters: Vec<(String, String)>) -> Result<Self, Refusal> {
        let mut selection = Self::default();
        for (name, value) in parameters.into_iter().filter(|(_, value)| !value.is_empty()) {
            let bad = |expected: &str| Refusal::bad_request(format!("`{name}` must be {expected}, not `{value}`"));
            match name.as_str() {
                "metadata" => selection.metadata = decode_metadata_filter(&value),
                "template" => selection.template = Some(value),
                "state" => {
                    for state in value.split(',') {
                        selection.states.push(match state {
                            "running" => control::State::Running,
                            "paused" => control::State::Paused,
                            _ => return Err(bad("running or paused")),
                        });
                    }
                }
                "startedAfter" => {
                    let time = chrono::DateTime::parse_from_rfc3339(&value).map_err(|_| bad("an RFC 3339 time"))?;
                    selection.started_after = Some(time.into());
                }
                "order" if value == "asc" || value == "desc" => selection.oldest_first = value == "asc",
                "order" => return Err(bad("asc or desc")),
                "limit" => {
                    let limit = value.parse().ok().filter(|limit| (1..=MAX_PAGE).contains(limit));
                    selection.limit = Some(limit.ok_or_else(|| bad("from 1 to 100"))?);
                }
                "nextToken" => {
                    let cursor = value.split_once('-').and_then(|(time, id)| Some((time.parse().ok()?, id.into())));
                    selection.after = Some(cursor.ok_or_else(|| bad("the X-Next-Token of an earlier page"))?);
                }
                _ => {}
            }
        }
        Ok(selection)
    }

    fn admits(&self, sandbox: &Sandbox) -> bool {
        let follows =
            |after: &Cursor| if self.oldest_first { cursor(sandbox) > *after } else { cursor(sandbox) < *after };
        self.metadata.iter().all(|(key, value)| sandbox.identity.metadata.get(key) == Some(value))
            && (self.states.is_empty() || self.states.contains(&sandbox.state()))
            && self.template.as_ref().is_none_or(|template| *template == sandbox.identity.template)
            && self.started_after.is_none_or(|time| sandbox.identity.started_at >= time)
            && self.after.as_ref().is_none_or(follows)
    }

    fn apply(&self, fleet: &Fleet) -> Vec<Arc<Sandbox>> {
        let mut sandboxes = fleet.all();
        sandboxes.retain(|sandbox| self.admits(sandbox));
        sandboxes.sort_by_cached_key(|sandbox| cursor(sandbox));
        if !self.oldest_first {
            sandboxes.reverse();
        }
        sandboxes
    }
}

fn cursor(sandbox: &Sandbox) -> Cursor {
    (sandbox.identity.started_at.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos(), sandbox.identity.id.clone())
}

fn describe(sandboxes: &[Arc<Sandbox>], fleet: &Fleet) -> Json<Vec<Details>> {
    Json(sandboxes.iter().map(|sandbox| Details::of(sandbox, fleet)).collect())
}

/// `GET /v2/sandboxes`.
pub async fn page(State(fleet): State<Arc<Fleet>>, Query(query): Parameters) -> Result<impl IntoResponse, Refusal> {
    let selection = Selection::parse(query)?;
    let sandboxes = selection.apply(&fleet);
    let (page, rest) = sandboxes.split_at(selection.limit.unwrap_or(MAX_PAGE).min(sandboxes.len()));
    let next = page.last().filter(|_| !rest.is_empty()).map(|last| cursor(last));
    Ok((AppendHeaders(next.map(|(time, id)| (NEXT_TOKEN, format!("{time}-{id}")))), describe(page, &fleet)))
}

/// `GET /sandboxes`, which has no pages and leaves paused sandboxes out.
pub async fn running(State(fleet): State<Arc<Fleet>>, Query(query): Parameters) -> Result<impl IntoResponse, Refusal> {
    let selection = Selection { states: vec![control::State::Running], ..Selection::parse(query)? };
    Ok(describe(&selection.apply(&fleet), &fleet))
}
