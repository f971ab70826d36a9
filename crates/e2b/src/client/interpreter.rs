//! The code interpreter in a sandbox: runs and contexts.

use http::Method;
use naftiko_e2b_wire::{
    INTERPRETER_PORT, StringMap,
    interpreter::{Context, ExecuteRequest, NewContext},
};
use reqwest::Response;
use serde::de::IgnoredAny;

use super::{
    Sandbox,
    lines::{Line, Splitter},
    sandbox::Route,
};
use crate::Error;

const NO_BODY: Option<&()> = None;

/// Which kernel runs the code. One is always named, since E2B's unnamed default breaks once it has been restarted.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    Language(String),
    Context(String),
}

/// The output of a run. Dropping it closes the connection, which interrupts the code.
pub struct Events {
    response: Option<Response>,
    splitter: Splitter,
}

impl Events {
    /// `None` at the end of the body, whether or not the run ended.
    pub async fn next(&mut self) -> Result<Option<Line>, Error> {
        loop {
            if let Some(line) = self.splitter.pop() {
                return Ok(Some(line));
            }
            let Some(response) = &mut self.response else { return Ok(None) };
            match response.chunk().await? {
                Some(chunk) => self.splitter.push(&chunk),
                None => {
                    self.response = None;
                    self.splitter.end_line();
                }
            }
        }
    }

    /// Reads on to the end of the body in the background, so that the connection can be used again.
    pub fn release(mut self) {
        let rest = async move { while let Ok(Some(_)) = self.next().await {} };
        tokio::spawn(tokio::time::timeout(std::time::Duration::from_secs(1), rest));
    }
}

fn route<'a>(method: Method, path: &'a str, failure: &'a str) -> Route<'a> {
    Route { method, port: INTERPRETER_PORT, path, failure }
}

impl Sandbox {
    pub async fn execute(&self, code: &str, target: &Target, variables: &StringMap) -> Result<Events, Error> {
        let (language, context_id) = match target.clone() {
            Target::Language(name) => (Some(name), None),
            Target::Context(id) => (None, Some(id)),
        };
        let env_vars = (!variables.is_empty()).then(|| variables.clone());
        let body = ExecuteRequest { code: code.into(), context_id, language, env_vars };
        let route = route(Method::POST, "/execute", "cannot run the code");
        let response = self.send(route, |request| request.json(&body)).await?;
        Ok(Events { response: Some(response), splitter: Splitter::default() })
    }

    pub async fn create_context(&self, wanted: &NewContext) -> Result<Context, Error> {
        self.exchange(route(Method::POST, "/contexts", "cannot create the context"), Some(wanted)).await
    }

    pub async fn contexts(&self) -> Result<Vec<Context>, Error> {
        self.exchange(route(Method::GET, "/contexts", "cannot list the contexts"), NO_BODY).await
    }

    pub async fn restart_context(&self, id: &str) -> Result<(), Error> {
        let path = context_path(id)? + "/restart";
        self.exchange::<IgnoredAny>(route(Method::POST, &path, "cannot restart the context"), NO_BODY).await.map(drop)
    }

    pub async fn remove_context(&self, id: &str) -> Result<(), Error> {
        let path = context_path(id)?;
        self.exchange::<IgnoredAny>(route(Method::DELETE, &path, "cannot remove the context"), NO_BODY).await.map(drop)
    }
}

fn context_path(id: &str) -> Result<String, Error> {
    if matches!(id, "" | "." | "..") {
        return Err(Error::argument("contextID", "must be the id of a context"));
    }
    Ok(format!("/contexts/{}", super::path_segment(id)))
}
