//! The conversation with the editor, over standard input and output.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::buffer::Buffer;
use crate::check::{Checked, Finding, check};
use crate::position::{Position, Range};
use crate::workspace::{Workspace, identity, path_of};
use crate::{Settings, completion, hover};

/// A position that the editor asks about.
pub struct Target<'a> {
    pub workspace: &'a Workspace<'a>,
    pub file: &'a Path,
    pub buffer: &'a Buffer,
    /// The capability that gives its names their meaning: itself, or one that imports it.
    pub root: &'a Buffer,
    pub position: Position,
}

struct Server<'a> {
    connection: &'a Connection,
    workspace: Workspace<'a>,
    /// Each open capability.
    checked: BTreeMap<PathBuf, Checked>,
    /// The files that have changed since those checks.
    changed: BTreeSet<PathBuf>,
    /// What the editor shows, by address.
    shown: BTreeMap<String, Vec<Finding>>,
}

/// Serves until the editor says `exit`. The error is a whole message.
pub fn serve(settings: Settings<'_>) -> Result<(), String> {
    let (connection, threads) = Connection::stdio();
    let workspace = Workspace { settings, buffers: BTreeMap::new() };
    let (checked, changed, shown) = Default::default();
    let result = Server { connection: &connection, workspace, checked, changed, shown }.run();
    // After a message that breaks the protocol, the reading thread may wait for the next for ever.
    let is_reading = result.is_err() && connection.receiver.try_recv().is_err_and(|cause| cause.is_empty());
    drop(connection);
    if !is_reading {
        threads.join().map_err(|cause| format!("cannot talk to the editor: {cause}"))?;
    }
    result
}

impl Server<'_> {
    fn run(&mut self) -> Result<(), String> {
        self.initialize()
            .map_err(|cause| format!("an editor should start this command, and none greeted it: {cause}"))?;
        loop {
            // Edits that are already waiting are taken first, so that a burst of keys costs one check.
            let waiting = self.connection.receiver.try_recv().ok();
            if waiting.is_none() {
                self.publish();
            }
            match waiting.or_else(|| self.connection.receiver.recv().ok()) {
                Some(Message::Request(request)) => {
                    if self.connection.handle_shutdown(&request).map_err(|cause| cause.to_string())? {
                        return Ok(());
                    }
                    self.publish();
                    self.send(self.answer(request));
                }
                Some(Message::Notification(Notification { method, params })) if method != "exit" => {
                    self.note(&method, params)
                }
                Some(Message::Response(_)) => {}
                _ => return Err("the editor left without asking for a shutdown".to_owned()),
            }
        }
    }

    fn initialize(&self) -> Result<(), lsp_server::ProtocolError> {
        let (id, hello) = self.connection.initialize_start()?;
        let capabilities = json!({
            "textDocumentSync": {"openClose": true, "change": 1, "save": true},
            "completionProvider": {"triggerCharacters": [".", "{", "$"]},
            "hoverProvider": true,
            "definitionProvider": true,
            "codeActionProvider": {"codeActionKinds": ["quickfix"]},
        });
        let about = json!({"name": "naftiko-rs", "version": env!("CARGO_PKG_VERSION")});
        self.connection.initialize_finish(id, json!({"capabilities": capabilities, "serverInfo": about}))?;
        if hello["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true {
            let watchers = json!({"watchers": [{"globPattern": "**/*.{yaml,yml,json,js,py,md,proto,avsc}"}]});
            let watch =
                json!({"id": "files", "method": "workspace/didChangeWatchedFiles", "registerOptions": watchers});
            self.send(Request::new(
                1.into(),
                "client/registerCapability".to_owned(),
                json!({"registrations": [watch]}),
            ));
        }
        Ok(())
    }

    /// If the editor has gone, the next read says so.
    fn send(&self, message: impl Into<Message>) {
        self.connection.sender.send(message.into()).ok();
    }

    fn note(&mut self, method: &str, mut params: Value) {
        if method == "workspace/didChangeWatchedFiles" {
            let uris = params["changes"].as_array().into_iter().flatten().filter_map(|change| change["uri"].as_str());
            return self.changed.extend(uris.map(|uri| identity(&path_of(uri))));
        }
        let Some(uri) = params["textDocument"]["uri"].as_str().map(str::to_owned) else { return };
        let (path, version) = (path_of(&uri), params["textDocument"]["version"].as_i64().unwrap_or_default());
        let file = identity(&path);
        let text = match method {
            "textDocument/didOpen" => params.pointer_mut("/textDocument/text"),
            "textDocument/didChange" => {
                params["contentChanges"].as_array_mut().and_then(|all| all.last_mut()?.get_mut("text"))
            }
            _ => None,
        };
        if let Some(Value::String(text)) = text.map(Value::take) {
            self.workspace.buffers.insert(file.clone(), Buffer::new(uri, path, version, text));
        } else if method == "textDocument/didClose" {
            self.workspace.buffers.remove(&file);
        }
        self.changed.insert(file);
    }

    /// Checks what has changed, and sends the diagnostics of each file for which they may differ.
    fn publish(&mut self) {
        let (changed, buffers) = (std::mem::take(&mut self.changed), &self.workspace.buffers);
        if changed.is_empty() {
            return;
        }
        self.checked
            .retain(|file, checked| !changed.contains(file) && checked.read.iter().all(|it| !changed.contains(it)));
        for (file, buffer) in buffers {
            if !self.checked.contains_key(file) && buffer.is_capability() {
                self.checked.insert(file.clone(), check(&self.workspace, file, buffer));
            }
        }
        let mut current: BTreeMap<String, Vec<Finding>> = BTreeMap::new();
        let roots = self.checked.iter().filter(|(file, _)| self.root_of(file) == Some(file));
        for (file, findings) in roots.flat_map(|(_, checked)| &checked.findings) {
            let Some(uri) = self.workspace.uri(file) else { continue };
            current.entry(uri).or_default().extend(findings.iter().cloned());
        }
        let imported = buffers.iter().filter(|(file, _)| self.root_of(file).is_some());
        imported.for_each(|(_, buffer)| _ = current.entry(buffer.uri.clone()).or_default());
        for findings in current.values_mut() {
            // A mistake in a file that several others import is kept once.
            findings.sort_by(|a, b| (a.range, a.code, &a.message).cmp(&(b.range, b.code, &b.message)));
            findings.dedup();
        }
        for uri in current.keys().chain(self.shown.keys().filter(|uri| !current.contains_key(*uri))) {
            let open = buffers.iter().find(|(_, buffer)| buffer.uri == *uri);
            if current.get(uri) != self.shown.get(uri) || open.is_some_and(|(file, _)| changed.contains(file)) {
                let diagnostics: Vec<Value> = current.get(uri).into_iter().flatten().map(Finding::to_json).collect();
                let mut params = json!({"uri": uri, "diagnostics": diagnostics});
                open.iter().for_each(|(_, buffer)| params["version"] = buffer.version.into());
                self.send(Notification::new("textDocument/publishDiagnostics".to_owned(), params));
            }
        }
        self.shown = current;
    }

    /// The open capability in whose light `file` is read. None for a file that is not ours.
    fn root_of(&self, file: &Path) -> Option<&PathBuf> {
        let own = self.checked.get_key_value(file);
        let imports = |(_, other): &(&PathBuf, &Checked)| !other.is_library && other.loaded.contains(file);
        let importer = || self.checked.iter().find(imports);
        own.filter(|(_, checked)| !checked.is_library).or_else(importer).or(own).map(|(root, _)| root)
    }

    fn answer(&self, Request { id, method, params }: Request) -> Response {
        let uri = params["textDocument"]["uri"].as_str().unwrap_or_default();
        let at_position = |feature: fn(&Target<'_>) -> Option<Value>| {
            let position = Position::deserialize(&params["position"])?;
            let (file, workspace) = (&identity(&path_of(uri)), &self.workspace);
            let buffers =
                workspace.buffers.get(file).zip(self.root_of(file).and_then(|root| workspace.buffers.get(root)));
            Ok(buffers.and_then(|(buffer, root)| feature(&Target { workspace, file, buffer, root, position })))
        };
        let result: serde_json::Result<Option<Value>> = match method.as_str() {
            "textDocument/completion" => at_position(completion::complete),
            "textDocument/hover" => at_position(hover::hover),
            "textDocument/definition" => at_position(hover::definition),
            "textDocument/codeAction" => Range::deserialize(&params["range"]).map(|range| Some(self.fixes(uri, range))),
            _ => return Response::new_err(id, ErrorCode::MethodNotFound as i32, format!("{method} is not supported")),
        };
        match result {
            Ok(result) => Response::new_ok(id, result),
            Err(cause) => Response::new_err(id, ErrorCode::InvalidParams as i32, cause.to_string()),
        }
    }

    /// Those on the lines of `range`, since few people put the cursor on the very word.
    fn fixes(&self, uri: &str, range: Range) -> Value {
        let is_near = |it: &&Finding| it.range.start.line <= range.end.line && range.start.line <= it.range.end.line;
        let actions = self.shown.get(uri).into_iter().flatten().filter(is_near).filter_map(|finding| {
            let fix = finding.fix.as_ref()?;
            let edits: Vec<Value> = fix.edits.iter().map(|(range, text)| json!({"range": range, "newText": text})).collect();
            let (diagnostics, edit) = ([finding.to_json()], json!({"changes": {uri: edits}}));
            Some(json!({"title": fix.title, "kind": "quickfix", "isPreferred": true, "diagnostics": diagnostics, "edit": edit}))
        });
        actions.collect()
    }
}
