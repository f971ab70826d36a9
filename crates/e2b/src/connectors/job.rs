//! One call to a connector, and how it comes by its sandbox.

use std::{sync::Arc, time::Duration};

use http::{HeaderMap, HeaderName, HeaderValue};
use naftiko_e2b_wire::{INTERPRETER_TEMPLATE, StringMap};
use naftiko_engine::{Call, Outcome};
use naftiko_plan::{Credential, Placement};
use serde_json::json;

use super::{Given, result::led_by, snapshots};
use crate::{
    Backend, Error, Public,
    client::Account,
    fleet::{Fleet, Lease, Life, Marks, Order, Source},
    output::Budget,
};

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
        self.given.timeout()?.map_or(Ok(self.usual_run_time()), |asked| self.within_max_run_time("timeout", asked))
    }

    fn usual_run_time(&self) -> Duration {
        self.timeout.unwrap_or(self.fleet.settings.run_time)
    }

    pub fn within_max_run_time(&self, argument: &'static str, asked: Duration) -> Result<Duration, Error> {
        let most = self.fleet.settings.max_run_time.max(self.usual_run_time());
        if asked > most {
            let problem =
                format!("is in seconds and may be at most {}, unless `--max-run-time` is raised", most.as_secs());
            return Err(Error::argument(argument, problem));
        }
        Ok(asked)
    }

    /// What a sandbox must be for this caller to use it.
    pub fn marks(&self) -> Marks {
        // Where no sandbox has a network, any of them will do for code that must have none.
        let caller = self.call.caller.as_ref().map(|caller| caller.name.as_str());
        Marks::new(caller, self.offline && self.backend.has_network)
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

    pub fn template(&self) -> Result<&str, Error> {
        let template = self.given.optional("template")?.unwrap_or(INTERPRETER_TEMPLATE);
        snapshots::admit(template, &self.marks()).map(|()| template)
    }

    pub fn order(&self, template: &str, life: Duration, variables: StringMap) -> Order {
        let is_public = self.fleet.settings.public == Some(Public::All) && !self.offline;
        Order {
            source: Source::Template { name: template.into(), variables, metadata: StringMap::new(), is_public },
            life,
            // It is closed even where there is no network now, since a saved sandbox may be given one later.
            marks: Marks { offline: self.offline, ..self.marks() },
            is_kept: self.backend.keeps_sandboxes,
        }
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
            None => {
                self.fleet.create(self.account()?, self.order(self.template()?, life.asked, StringMap::new())).await
            }
        }
    }

    /// For work of the control plane's, which fails on a sandbox that somebody has paused since we last saw it.
    pub async fn wake(&self, id: &str, work: Duration) -> Result<Lease, Error> {
        self.fleet.reuse(self.account()?, id, &self.marks(), Life { needed: None, ..self.fleet.life_for(work) }).await
    }

    /// Does `work` in the sandbox that the caller named, or else in a new one, whose id then leads the result.
    pub async fn in_sandbox(&self, work: impl AsyncFnOnce(&Lease) -> Result<Outcome, Error>) -> Result<Outcome, Error> {
        let limit = self.run_time()?;
        let lease = self.lease(limit).await?;
        let result = tokio::time::timeout(limit, work(&lease)).await.map_err(|_| Error::late(limit)).flatten();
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
}

/// Ends the lease, and puts `sandboxID` first in the result. `endsAt` follows if the sandbox cannot be extended.
pub async fn finish(lease: Lease, result: Result<Outcome, Error>) -> Result<Outcome, Error> {
    let mut first = json!({"sandboxID": lease.id});
    if let Some(end) = lease.early_end() {
        first["endsAt"] = humantime::format_rfc3339_seconds(end).to_string().into();
    }
    Ok(led_by(first, lease.settle(result).await?))
}
