//! Making, finding, pausing and ending sandboxes.

use std::time::{Duration, SystemTime};

use http::{Method, header::DATE};
use naftiko_e2b_wire::{
    StringMap,
    control::{self as wire, NewSandbox, SandboxInfo, State, Timeout, encode_metadata_filter},
    is_sandbox_id,
};
use reqwest::Response;
use serde_json::json;

use super::{
    Account,
    account::{Request, refusal, refusal_about},
    reply,
    retry::Repeat,
};
use crate::Error;

/// A running sandbox, as the control plane gave it.
pub struct Grant {
    pub access: wire::Sandbox,
    /// What was asked for in the end. It is less than the caller wanted if the account's plan allows no more.
    pub life: Duration,
}

impl Grant {
    pub(super) fn of_new(access: wire::Sandbox, life: Duration) -> Result<Self, Error> {
        if !is_sandbox_id(&access.sandbox_id) {
            return Err(Error::Broken("the new sandbox has an id that is not lower-case letters and digits".into()));
        }
        Ok(Self { access, life })
    }
}

impl Account {
    pub async fn create(&self, wanted: &NewSandbox, life: Duration) -> Result<Grant, Error> {
        let request = |life: Duration, is_v2| {
            let wanted = NewSandbox { timeout: Some(life.as_secs()), ..wanted.clone() };
            match is_v2 {
                true => Request::post("/v2/sandboxes", &wanted, Repeat::Keyed),
                // The old route leaves envd open unless it is told otherwise, and knows no idempotency key.
                false => {
                    Request::post("/sandboxes", &NewSandbox { secure: Some(true), ..wanted }, Repeat::IfTurnedAway)
                }
            }
        };
        let (answer, life) = self.within_plan(life, |life| self.by_either_route(move |v2| request(life, v2))).await?;
        let response = answer.map_err(|complaint| refusal(complaint, "cannot create a sandbox"))?;
        Grant::of_new(reply::json(response).await?, life)
    }

    /// Fetches a sandbox's tokens, resumes it if it is paused, and asks that it live for at least `life`.
    pub async fn connect(&self, id: &str, life: Duration) -> Result<Grant, Error> {
        let request = |life: Duration, is_v2| {
            let path = format!("{}/sandboxes/{id}/connect", if is_v2 { "/v2" } else { "" });
            Request::post(path, &Timeout { timeout: Some(life.as_secs()) }, Repeat::Safe)
        };
        let (answer, life) = self.within_plan(life, |life| self.by_either_route(move |v2| request(life, v2))).await?;
        let response = answer.map_err(|complaint| refusal_about(id, complaint, "cannot connect to the sandbox"))?;
        Ok(Grant { access: wire::Sandbox { sandbox_id: id.into(), ..reply::json(response).await? }, life })
    }

    pub async fn info(&self, id: &str) -> Result<SandboxInfo, Error> {
        reply::json(self.look_up(id).await?).await
    }

    /// How long the sandbox has left, by the control plane's own clock.
    pub async fn time_left(&self, id: &str) -> Result<Option<Duration>, Error> {
        let response = self.look_up(id).await?;
        let date = response.headers().get(DATE).and_then(|date| httpdate::parse_http_date(date.to_str().ok()?).ok());
        let end = humantime::parse_rfc3339(&reply::json::<SandboxInfo>(response).await?.end_at).ok();
        Ok(end.map(|end| end.duration_since(date.unwrap_or_else(SystemTime::now)).unwrap_or_default()))
    }

    /// The sandboxes, running or paused, that have all of `metadata`.
    pub async fn find(&self, metadata: &StringMap) -> Result<Vec<SandboxInfo>, Error> {
        let query = [("metadata".into(), encode_metadata_filter(metadata))];
        let mut found: Vec<SandboxInfo> = self.list("/v2/sandboxes", &query, "cannot list the sandboxes").await?;
        let matches = |info: &SandboxInfo| metadata.iter().all(|(key, value)| info.metadata.get(key) == Some(value));
        found.retain(|info| is_sandbox_id(&info.sandbox_id) && matches(info));
        Ok(found)
    }

    /// It is no error if the sandbox is paused already.
    pub async fn pause(&self, id: &str) -> Result<(), Error> {
        match self.send(&Request::post(format!("/sandboxes/{id}/pause"), &json!({}), Repeat::IfTurnedAway)).await? {
            Ok(_) => Ok(()),
            Err(complaint) if complaint.status == 409 && self.info(id).await?.state == State::Paused => Ok(()),
            Err(complaint) => Err(refusal_about(id, complaint, "cannot pause the sandbox")),
        }
    }

    pub async fn kill(&self, id: &str) -> Result<(), Error> {
        let answer = self.send(&Request::new(Method::DELETE, format!("/sandboxes/{id}"))).await?;
        answer.map(drop).map_err(|complaint| refusal_about(id, complaint, "cannot kill the sandbox"))
    }

    async fn look_up(&self, id: &str) -> Result<Response, Error> {
        let answer = self.send(&Request::new(Method::GET, format!("/sandboxes/{id}"))).await?;
        answer.map_err(|complaint| refusal_about(id, complaint, "cannot look up the sandbox"))
    }
}
