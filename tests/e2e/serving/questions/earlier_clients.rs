//! Clients that are asked while their request stays open, and the official client of both revisions.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use super::{Library, MCP, accept, withdrawn};
use crate::support::{HttpMcp, Run, Server, assert_contains, repository, text};

#[test]
fn the_official_python_client_answers_in_both_revisions_and_transports() {
    let library = Library::new();
    let server = library.serve(&["--task-store=memory"]);
    let mut python = std::process::Command::new(repository("target/test-tools/venv/bin/python"));
    python.arg(repository("tests/clients/questions_mcp.py")).current_dir(library.folder.root());
    python.args([&server.url(MCP, "/mcp"), env!("CARGO_BIN_EXE_naftiko-rs")]);
    Run::of(python).exits(0).says("4 connections checked");
    let questions = ["POST /holds/yes", "DELETE /books/yes", "POST /holds/no"];
    let task = ["POST /holds/later", "DELETE /books/later"];
    assert_eq!(library.writes(), [&questions[..], &task, &questions].concat().repeat(2));
}

fn session(server: &Server) -> HttpMcp {
    let mut mcp = server.mcp(MCP);
    mcp.headers.retain(|(name, _)| name != "mcp-session-id");
    let client = json!({"name": "e2e", "version": "1"});
    let greeting = json!({"protocolVersion": "2025-11-25", "capabilities": {"elicitation": {}}, "clientInfo": client});
    crate::support::Mcp::request(&mut mcp, "initialize", greeting);
    mcp
}

/// The messages on the stream of a call.
fn withdraw(mcp: &HttpMcp, id: &str) -> impl Iterator<Item = Value> + use<> {
    let params = json!({"name": "withdraw", "arguments": {"id": id}});
    let response = mcp.post(&json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}));
    let lines = BufReader::new(response).lines().map(Result::unwrap);
    lines.filter_map(|line| serde_json::from_str(line.trim_start_matches("data:")).ok())
}

#[test]
fn each_answer_reaches_its_own_call_and_holds_no_slot() {
    let library = Library::new();
    let server = library.serve(&["--max-calls=1"]);
    let (mcp, stranger) = (session(&server), session(&server));
    let mut calls = ["a", "b", "c"].map(|id| {
        let mut messages = withdraw(&mcp, id);
        (messages.next().unwrap()["id"].take(), messages)
    });
    stranger.post(&json!({"jsonrpc": "2.0", "id": calls[0].0, "result": accept()}));
    let mut answer = |index: usize, key: &str, value: Value| {
        let (id, messages) = &mut calls[index];
        assert_eq!(mcp.post(&json!({"jsonrpc": "2.0", "id": id, key: value})).status(), 202);
        let result = messages.next().unwrap()["result"].take();
        assert_eq!(messages.next(), None);
        result
    };
    assert_eq!(answer(1, "result", accept())["structuredContent"], withdrawn());
    assert_contains(&text(&answer(0, "result", json!({"action": "accept", "content": {}}))), "`reason` is required");
    assert_contains(&text(&answer(2, "error", json!({"code": -1, "message": "no screen"}))), "no screen");
    assert_eq!(library.writes(), ["POST /holds/a", "POST /holds/b", "POST /holds/c", "DELETE /books/b"]);
}

#[test]
fn a_question_with_no_answer_is_taken_back() {
    let library = Library::new();
    let server = library.serve(&["--question-timeout=50ms"]);
    let messages: Vec<_> = withdraw(&session(&server), "7").collect();
    assert_eq!(messages[1]["params"]["requestId"], messages[0]["id"], "{messages:?}");
    assert_contains(&text(&messages[2]["result"]), "no answer came within 50ms");
    assert_eq!(library.writes(), super::HELD);
}

#[test]
fn an_open_question_does_not_hold_up_a_stop() {
    let library = Library::new();
    let mut server = library.serve(&["--grace-period=1h"]);
    let mut messages = withdraw(&session(&server), "7");
    assert_eq!(messages.next().unwrap()["method"], "elicitation/create");
    assert_eq!(server.stop(), Some(0));
    assert_contains(&text(&messages.last().unwrap()["result"]), "the server stopped before the answer came");
}
