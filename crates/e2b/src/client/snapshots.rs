//! Snapshots and forks.

use std::time::Duration;

use http::Method;
use naftiko_e2b_wire::snapshots::{Fork, ForkRequest, NewSnapshot, Snapshot};

use super::{
    Account, Grant,
    account::{Request, refusal, refusal_about},
    path_segment, reply,
    retry::Repeat,
};
use crate::Error;

impl Account {
    /// Returns the snapshot's id. The sandbox must be running.
    pub async fn snapshot(&self, id: &str, name: String) -> Result<String, Error> {
        let request = Request::post(format!("/sandboxes/{id}/snapshots"), &NewSnapshot { name }, Repeat::IfTurnedAway);
        let response = self.send(&request).await?.map_err(|it| refusal_about(id, it, "cannot take a snapshot"))?;
        Ok(reply::json::<Snapshot>(response).await?.snapshot_id)
    }

    /// The ids of all of the account's snapshots.
    pub async fn snapshots(&self) -> Result<Vec<String>, Error> {
        let all: Vec<Snapshot> = self.list("/snapshots", &[], "cannot list the snapshots").await?;
        Ok(all.into_iter().map(|snapshot| snapshot.snapshot_id).collect())
    }

    /// Says whether it was there.
    pub async fn delete_snapshot(&self, id: &str) -> Result<bool, Error> {
        match self.send(&Request::new(Method::DELETE, format!("/templates/{}", path_segment(id)))).await? {
            Ok(_) => Ok(true),
            Err(complaint) if complaint.status == 404 => Ok(false),
            Err(complaint) => Err(refusal(complaint, "cannot delete the snapshot")),
        }
    }

    /// Starts a copy of a running sandbox.
    pub async fn fork(&self, id: &str, life: Duration) -> Result<Grant, Error> {
        const CONTEXT: &str = "cannot fork the sandbox";
        let ask = |life: Duration| async move {
            let body = ForkRequest { timeout: life.as_secs(), count: 1 };
            self.send(&Request::post(format!("/sandboxes/{id}/fork"), &body, Repeat::IfTurnedAway)).await
        };
        let (answer, life) = self.within_plan(life, ask).await?;
        let response = answer.map_err(|complaint| refusal_about(id, complaint, CONTEXT))?;
        match reply::json::<Vec<Fork>>(response).await?.pop() {
            Some(Fork { error: Some(error), .. }) => Err(refusal(error.into(), CONTEXT)),
            Some(Fork { sandbox: Some(access), .. }) => Grant::of_new(access, life),
            _ => Err(Error::Broken(format!("{CONTEXT}: the reply names no new sandbox"))),
        }
    }
}
