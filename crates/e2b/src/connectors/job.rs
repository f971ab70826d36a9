//! One call to a connector, and how it comes by its sandbox.

use std::{sync::Arc, time::Duration};

use http::{HeaderMap, HeaderName, HeaderValue};
use naftiko_e2b_wire::{INTERPRETER_TEMPLATE, StringMap};
use naftiko_engine::{Call, Outcome, Payload, Progress};
use naftiko_plan::{Credential, Placement};
use serde_json::{Map, Value};

use super::Given;
use crate::{
    Backend, Error, Unready,
    client::Account,
    fleet::{Fleet, Lease, Marks, Order},
    output::Budget,
};

const INSTALL_NOTE_INTERVAL: Duration = Duration::from_secs(5);

pub struct Job<'a> {
    pub fleet: &'a Arc<Fleet>,
    pub backend: Backend,
    pub given: Given,
    pub call: &'a Call,
    pub for_model: bool,
    /// The file's own time for this operation.
    pub timeout: Option<Duration>,
    /// Whether the sandbox must have no internet.
    pub offline: bool,
}

impl Job<'_> {
    pub fn budget(&self) -> Budget {
        let size = self.fleet.settings.result_size;
        Budget { text: if self.for_model { size } else { size.max(Budget::PROGRAM_TEXT) }, for_model: self.for_model }
    }

    /// The time that the work may take.
    pub fn run_time(&self) -> Result<Duration, Error> {
        let usual = self.timeout.unwrap_or(self.fleet.settings.run_time);
        let most = self.fleet.settings.max_run_time.max(usual);
        match self.given.timeout()? {
            Some(asked) if asked > most => Err(Error::argument(
                "timeout",
                format!("is in seconds and may be at most {}, unless `--max-run-time` is raised", most.as_secs()),
            )),
            asked => Ok(asked.unwrap_or(usual)),
        }
    }

    pub fn marks(&self) -> Marks {
        // No local sandbox has a network, so any of them will do for code that must have none.
        Marks::new(
            self.call.caller.as_ref().map(|caller| caller.name.as_str()),
            self.offline && self.backend.local.is_none(),
        )
    }

    pub fn account(&self) -> Result<Account, Error> {
        let mut account =
            Account { endpoints: self.backend.endpoints.clone(), headers: HeaderMap::new(), query: vec![] };
        match &self.backend.credential {
            None => {}
            Some(Credential::Key { name, placement: Placement::Query, value }) => {
                account.query.push((name.clone(), value.reveal().into()));
            }
            Some(Credential::Key { name, value, .. }) => {
                let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value.reveal().trim()).ok());
                let (name, mut value) = header.ok_or_else(|| {
                    Error::Host(format!(
                        "the key cannot be sent as `{name}`. Look for a line break or a stray character in it"
                    ))
                })?;
                value.set_sensitive(true);
                account.headers.insert(name, value);
            }
            Some(_) => return Err(Error::Host("E2B takes `apikey`, `bearer` or `basic` authentication".into())),
        }
        Ok(account)
    }

    pub fn order(&self, life: Duration, variables: StringMap) -> Result<Order, Error> {
        let template = self.given.optional("template")?.unwrap_or(INTERPRETER_TEMPLATE).into();
        Ok(Order { template, life, variables, marks: self.marks() })
    }

    /// E2B pastes variables into the code as quoted literals, with no escaping. The local service does not.
    pub fn kernel_variables(&self) -> Result<StringMap, Error> {
        let variables = self.given.variables()?;
        let breaks = |value: &str| value.contains(|c: char| matches!(c, '\'' | '"' | '\\') || c.is_control());
        match variables.iter().find(|(_, value)| self.backend.local.is_none() && breaks(value)) {
            Some((name, _)) => Err(Error::argument(
                "envs",
                format!(
                    "gives {name} a quote, a backslash or a line break, which E2B cannot pass to a kernel. \
                     Encode it as base64, or write it to a file"
                ),
            )),
            None => Ok(variables),
        }
    }

    /// The sandbox that the caller named, or else a new one, with a life that covers `work`.
    pub async fn lease(&self, work: Duration) -> Result<Lease, Error> {
        let life = self.fleet.life_for(work);
        match self.given.sandbox_id()? {
            Some(id) => self.fleet.reuse(self.account()?, id, &self.marks(), life).await,
            None => self.fleet.create(self.account()?, self.order(life.asked, StringMap::new())?).await,
        }
    }

    /// Does `work` in the sandbox that the caller named, or else in a new one, whose id then leads the result.
    pub async fn in_sandbox(&self, work: impl AsyncFnOnce(&Lease) -> Result<Outcome, Error>) -> Result<Outcome, Error> {
        let limit = self.run_time()?;
        let lease = self.lease(limit).await?;
        let late = |_| Error::TooSlow(format!("the sandbox did not finish within {} s", limit.as_secs_f64()));
        let result = tokio::time::timeout(limit, work(&lease)).await.map_err(late).flatten();
        finish(lease, result).await
    }

    /// As `in_sandbox`, for work that would make no sense in a new sandbox.
    pub async fn in_existing_sandbox(
        &self,
        work: impl AsyncFnOnce(&Lease) -> Result<Outcome, Error>,
    ) -> Result<Outcome, Error> {
        self.given.existing_sandbox_id()?;
        self.in_sandbox(work).await
    }

    /// Waits for a local kernel's install, so that it does not count against the run's time.
    pub async fn prepare(&self, language: &str) -> Result<(), Error> {
        let Some(local) = &self.backend.local else { return Ok(()) };
        let mut ready = local.prepare(language);
        let began = std::time::Instant::now();
        loop {
            if let Ok(result) = tokio::time::timeout(INSTALL_NOTE_INTERVAL, &mut ready).await {
                return result.map_err(|why| match why {
                    Unready::Language(message) => Error::Refused { status: 400, message },
                    Unready::Machine(message) => Error::Host(message),
                });
            }
            if let Some(progress) = &self.call.progress {
                let note =
                    format!("Installing the {language} kernel, which happens once ({} s)", began.elapsed().as_secs());
                progress.try_send(Progress::Status(note)).ok();
            }
        }
    }
}

/// Ends the lease, and puts `sandboxID` first in the result.
pub async fn finish(lease: Lease, result: Result<Outcome, Error>) -> Result<Outcome, Error> {
    let id = lease.id.clone();
    let mut outcome = lease.settle(result).await?;
    if let Payload::Json(Value::Object(members)) = &mut outcome.payload {
        *members = Map::from_iter([("sandboxID".into(), id.into())].into_iter().chain(std::mem::take(members)));
    }
    Ok(outcome)
}
