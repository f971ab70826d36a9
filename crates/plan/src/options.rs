//! What compiling needs from outside.

use std::sync::Arc;

use globset::GlobSet;
use naftiko_spec::{Files, Sources, model};
use naftiko_template::Secret;

use crate::protocol::Protocol;
use crate::{AdapterKind, AllowedHosts, Hints, Input, McpView, ReplyFormat, Signature};

pub struct Options<'a> {
    pub sources: &'a Sources,
    pub files: &'a dyn Files,
    /// The value of an environment variable, if it counts as set.
    pub environment: &'a (dyn Fn(&str) -> Option<String> + Sync),
    pub purpose: Purpose,
    /// The operations that the connector of an upstream knows by name. HTTP has none, since the file describes each.
    pub offered: &'a (dyn Fn(&model::Upstream) -> Vec<OfferedOperation> + Sync),
    /// The upstream types that have a crate of their own.
    pub protocols: &'a [&'a dyn Protocol],
    /// Lets the wiring point an upstream somewhere else.
    pub stand_in: &'a (dyn Fn(&UpstreamFacts<'_>) -> Option<StandIn> + Sync),
    /// Says what is wrong with a reply's schema or selector.
    pub check_format: &'a (dyn Fn(&ReplyFormat) -> Result<(), String> + Sync),
    /// Says why a JavaScript file, given by its name and text, does not parse.
    pub check_javascript: &'a (dyn Fn(&str, &str) -> Result<(), String> + Sync),
    pub filter: Filter,
    pub fence: Fence,
    /// `--confirm destructive`
    pub confirms_destructive: bool,
    /// Adapters to derive from the MCP tools: REST or skill, each with its port.
    pub expose: Vec<(AdapterKind, u16)>,
    /// The port of a control adapter to add, unless a file has one there.
    pub control_port: Option<u16>,
    /// Tools to list in place of the files' own, on every MCP endpoint.
    pub built_in: Option<BuiltInTools<'a>>,
    /// The declared ports that `--port` moves, which an upstream may then use.
    pub moved_ports: Vec<u16>,
    /// All MCP adapters become one listener with no port and no guard, and the rest are dropped.
    pub stdio: bool,
    /// Whether to add the lint rules that only `--strict` reports.
    pub strict: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// `serve` and `call`: what lacks a secret or a base URL is left out.
    Run,
    /// `list`, `export`, `test` and `--dry-run`: each secret is `***`, and nothing is left out for want of one.
    /// An upstream with no usable base URL gets [`UNKNOWN_BASE_URI`].
    Describe,
    /// `validate`: as `Describe`, with the lint rules, and without reading any variable or bind file.
    Validate,
}

/// `.invalid` never resolves.
pub const UNKNOWN_BASE_URI: &str = "https://base-uri.invalid";

#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub only: Option<GlobSet>,
    pub exclude: Option<GlobSet>,
    pub read_only: bool,
}

/// Limits on a file that the operator did not write. With either, `location`s must stay in the file's folder.
#[derive(Clone, Debug, Default)]
pub struct Fence {
    pub variables: Option<GlobSet>,
    pub hosts: AllowedHosts,
    /// The commands that may be run. Without it, none may.
    pub commands: Option<GlobSet>,
}

/// An operation that a connector runs. A file names it without regard to case or punctuation.
#[derive(Clone, Debug, Default)]
pub struct OfferedOperation {
    pub resource: Arc<str>,
    pub name: Arc<str>,
    /// Its parameters are those that a file may declare. The required ones are inputs even if it does not.
    pub signature: Signature,
}

#[derive(Clone, Copy)]
pub struct BuiltInTools<'a> {
    /// That of the connector which runs them.
    pub protocol: &'static str,
    /// Otherwise they are the search and the call of a file's `toolSearch`, in that order, where there is one.
    pub replaces: bool,
    /// It is given the view with the files' own tools.
    pub tools: &'a (dyn Fn(&McpView) -> Vec<BuiltInTool> + Sync),
}

pub struct BuiltInTool {
    pub name: &'static str,
    pub description: String,
    pub hints: Hints,
    pub inputs: Vec<Input>,
    pub runs_code: bool,
}

pub struct UpstreamFacts<'a> {
    pub is_sdk: bool,
    pub host: Option<&'a str>,
    /// Whether `--base-uri` or an overlay set its `baseUri`.
    pub moved: bool,
    /// Whether it has `authentication`, with a value for every bind in it.
    pub credential_resolves: bool,
}

#[derive(Clone, Debug)]
pub struct StandIn {
    pub base_uri: String,
    /// A header to send in place of the file's credential.
    pub credential: Option<(String, Secret)>,
    /// See [`Upstream::notes`](crate::Upstream::notes).
    pub notes: Vec<(Arc<str>, Arc<str>)>,
}
