//! `--claim` and `--header`: what a guard and an HTTP request would tell a served call.

use http::{HeaderMap, HeaderName, HeaderValue, header};
use naftiko_engine::{Arguments, Call, Caller, Entrance};
use naftiko_plan::Operation;
use naftiko_template::{MASK, Secret};

use super::arguments::{self, Argument};
use crate::error::{Error, Result};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "The caller")]
pub struct CallerFlags {
    /// A claim of the caller's, as name=text or name:=json. Repeatable
    #[arg(long = "claim", value_name = "CLAIM")]
    claims: Vec<Argument>,
    /// A header of the caller's, as 'Name: value', or @FILE with one on each line. Repeatable
    #[arg(long = "header", value_name = "HEADER")]
    headers: Vec<String>,
}

impl CallerFlags {
    pub fn call(&self, operation: &Operation) -> Result<Call> {
        Ok(described(self.claims()?, self.headers()?, operation))
    }

    pub fn masked_call(&self, operation: &Operation) -> Result<Call> {
        Ok(described(self.claims()?, masked(&self.headers()?, operation), operation))
    }

    fn claims(&self) -> Result<Arguments> {
        self.claims.iter().map(Argument::pair).collect()
    }

    fn headers(&self) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        for typed in &self.headers {
            let text = typed.strip_prefix('@').map_or_else(|| Ok(typed.clone()), arguments::read)?;
            for line in text.split(['\r', '\n']).filter(|line| !line.trim().is_empty()) {
                // The line is not quoted, since it may hold a key.
                let unreadable = || Error::Usage("write each --header as 'Name: value'".to_owned());
                let (name, value) = read_header(line).ok_or_else(unreadable)?;
                headers.append(name, value);
            }
        }
        Ok(headers)
    }
}

/// A token that is to be exchanged is taken out of the headers, as a guard would take it.
pub fn described(claims: Arguments, mut headers: HeaderMap, operation: &Operation) -> Call {
    let authorization = operation.caller_needs.token.then(|| headers.remove(header::AUTHORIZATION)).flatten();
    let token = authorization.and_then(|value| value.to_str().ok()?.split(' ').next_back().map(Secret::new));
    Call::new(Entrance::Command, headers, Caller::described(claims, token))
}

/// The headers of a dry run, which shows no secret and needs none.
pub fn masked(given: &HeaderMap, operation: &Operation) -> HeaderMap {
    let needs = &operation.caller_needs;
    let names = given.keys().chain(&needs.headers).cloned().chain(needs.token.then_some(header::AUTHORIZATION));
    names.map(|name| (name, HeaderValue::from_static(MASK))).collect()
}

fn read_header(line: &str) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = line.split_once(':')?;
    Some((name.trim().parse().ok()?, HeaderValue::from_bytes(value.trim().as_bytes()).ok()?))
}
