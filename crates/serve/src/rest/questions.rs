//! Routes that ask their caller. A question is a 202, whose `Location` takes the answer.

use super::{RestSite, reply};
use crate::body;
use crate::problem::Problem;
use crate::seal::Seal;
use axum::Json;
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use http::header::{ALLOW, CACHE_CONTROL, LOCATION};
use http::{HeaderValue, Method, StatusCode};
use naftiko_engine::{Arguments, Call, Journal, Notes};
use naftiko_plan::Route;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;

/// The path that Ikanos gives it.
pub(super) const ANSWERS: &str = "/_ikanos/executions/";
/// Proxies commonly refuse a head of over 8 KB, and some a reply's of over 4.
const LONGEST_STATE_IN_URL: usize = 3000;

#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct Answers {
    input_responses: BTreeMap<String, Value>,
    request_state: Option<String>,
}

/// Names a route in a `Location`, since the key of a state depends on its route.
pub(super) fn tag(route: &Route) -> String {
    let name = format!("{} {}", route.method.map_or("*", |method| method.name()), route.path);
    hex::encode(&Sha256::digest(name)[..8])
}

impl RestSite {
    /// Runs a route as far as its next question, or else to its end.
    pub(super) async fn round(
        &self,
        route: &Route,
        arguments: Arguments,
        notes: Notes,
        mut call: Call,
    ) -> Result<Response, Problem> {
        let (seal, journal) = (self.seal(route, &call)?, Journal::new(notes, None));
        call.journal = Some(journal.clone());
        loop {
            let ended = self.runner.invoke_route(route, arguments.clone(), &call).await;
            let questions = journal.waiting();
            if questions.is_empty() {
                return Ok(reply::reply(route, ended));
            }
            let notes = journal.notes().clone();
            match seal.close(notes, arguments.clone()) {
                Ok(state) => {
                    let requests = questions.iter().map(|it| (it.key.clone(), it.to_request()));
                    return Ok(self.accepted(route, requests.collect(), state));
                }
                Err(reason) => journal.notes().dialogue.give_up(&reason),
            }
        }
    }

    /// `handle` is the end of a `Location` that we gave.
    pub(super) async fn take_answers(
        &self,
        handle: &str,
        method: &Method,
        body: Body,
        call: Call,
    ) -> Result<Response, Problem> {
        if method != Method::POST {
            let problem = Problem::new(StatusCode::METHOD_NOT_ALLOWED, "POST the answers here, as `inputResponses`");
            return Err(problem.with_header(ALLOW, HeaderValue::from_static("POST")));
        }
        let gone = |why: &str| Problem::new(StatusCode::GONE, why);
        let text = body::json_text(body::read(body, self.limits()).await?, self.limits())?;
        let answers: Answers = serde_json::from_slice(&text).map_err(|error| {
            let form = r#"{"inputResponses": {KEY: {"action": "accept", "content": {…}}}}"#;
            Problem::bad_request(format!("the body is not of the form {form}: {error}"))
        })?;
        let (tag, rest) = handle.split_once(['.', '~']).unwrap_or((handle, ""));
        let route = self.asking.get(tag).ok_or_else(|| gone("no route asks this question; start again"))?;
        let state = match handle.contains('~') {
            true => answers.request_state.or_else(|| self.runner.lifecycle.seals.parked(rest)),
            false => Some(rest.to_owned()),
        };
        let state =
            state.ok_or_else(|| gone("this server has no such question; send its `requestState` with the answer"))?;
        let seal = self.seal(route, &call)?;
        let mut round = seal.open(&state).map_err(gone)?;
        round.notes.dialogue.take_responses(&answers.input_responses).map_err(Problem::bad_request)?;
        seal.spend(&round).map_err(gone)?;
        self.round(route, round.arguments, round.notes, call).await
    }

    fn seal(&self, route: &Route, call: &Call) -> Result<Seal, Problem> {
        Seal::new(&self.runner, &[&*route.operation], call, json!(["rest", tag(route)])).map_err(Problem::internal)
    }

    fn accepted(&self, route: &Route, requests: Map<String, Value>, state: String) -> Response {
        let public_url = self.runner.lifecycle.settings.public_url.as_ref();
        let base = public_url.map_or("", |url| url.as_str().trim_end_matches('/'));
        let mut location = format!("{base}{}{}", self.answers_path, tag(route));
        let mut reply = json!({"status": "input_required", "inputRequests": requests});
        if state.len() <= LONGEST_STATE_IN_URL {
            location = format!("{location}.{state}");
        } else {
            location = format!("{location}~{}", self.runner.lifecycle.seals.park(&state));
            reply["requestState"] = state.into();
        }
        let headers = [(LOCATION, location), (CACHE_CONTROL, "no-store".to_owned())];
        (StatusCode::ACCEPTED, headers, Json(reply)).into_response()
    }
}
