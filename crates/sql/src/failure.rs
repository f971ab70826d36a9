//! How a statement fails, whatever the database, and what the caller is told of it.

use std::error::Error;

use http::StatusCode;
use naftiko_engine::CallError;

#[derive(Debug)]
pub enum Failure {
    /// The database said no, and the connection is still good.
    Refused {
        state: String,
        message: String,
    },
    NoConnection(String),
    /// The connection turned out to be dead before the statement was begun, so another one may be tried.
    Stale(String),
    Lost(String),
    /// We stopped it ourselves, perhaps in the middle of its rows.
    Own(CallError),
}

impl Failure {
    pub fn refused(state: &str, message: impl Into<String>) -> Failure {
        Failure::Refused { state: state.to_owned(), message: message.into() }
    }

    pub fn bad_reply(message: impl Into<String>) -> Failure {
        Failure::Own(CallError::bad_reply(message))
    }

    /// For what happens on a connection before the statement runs.
    pub fn before_statement(self) -> Failure {
        if let Failure::Lost(cause) = self { Failure::Stale(cause) } else { self }
    }

    /// For what happens while connecting. A server that is merely full keeps its own status.
    pub fn while_connecting(self) -> Failure {
        match self {
            Failure::Refused { state, message } if status_of(&state) != StatusCode::SERVICE_UNAVAILABLE => {
                Failure::NoConnection(message)
            }
            Failure::Lost(cause) => Failure::NoConnection(cause),
            other => other,
        }
    }

    /// `callee` is the procedure's whole name, and `place` is where its database is.
    pub fn into_error(self, callee: &str, place: &str) -> CallError {
        match self {
            Failure::Refused { state, message } => {
                let said = format!("{message} (SQLSTATE {state})");
                CallError::reported(status_of(&state), format!("`{callee}` failed: "), said)
            }
            Failure::NoConnection(cause) => {
                let cure = match cause.contains("UnknownIssuer") {
                    true => "; name a private CA with `sslrootcert` or `--ca-file`",
                    false => "",
                };
                CallError::unreachable(format!("`{callee}`: cannot connect to {place}: {cause}{cure}"))
            }
            Failure::Stale(cause) | Failure::Lost(cause) => {
                CallError::unreachable(format!("`{callee}`: the connection to {place} was lost: {cause}"))
            }
            Failure::Own(mut error) => {
                error.message.insert_str(0, &format!("`{callee}`: "));
                error
            }
        }
    }
}

/// The HTTP status that stands for an SQLSTATE.
fn status_of(state: &str) -> StatusCode {
    match (state.get(..2), state) {
        (Some("22"), _) => StatusCode::BAD_REQUEST,
        (Some("23"), _) => StatusCode::CONFLICT,
        (_, "53300" | "08004") => StatusCode::SERVICE_UNAVAILABLE,
        (_, "57014" | "70100") => StatusCode::GATEWAY_TIMEOUT,
        _ => StatusCode::BAD_GATEWAY,
    }
}

/// The innermost error. The outer ones only say which layer it passed through.
pub fn cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&inner| inner.source()).last().unwrap_or(error).to_string()
}
