//! Each way to make a call, with its answer brought to one form.

use std::process::Output;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value};

use super::file::Case;
use crate::support::{Folder, HttpMcp, Mcp, Server, StdioMcp, client};

const FILE: &str = "capability.yaml";
const MCP_PORT: u16 = 9090;
const REST_PORT: u16 = 8080;

pub enum Adapter {
    Http(HttpMcp),
    Stdio(StdioMcp),
    Rest(Server),
    Command,
}

pub struct Observed {
    pub failed: bool,
    pub body: Vec<u8>,
    pub status: Option<u16>,
    pub notice: String,
}

impl Adapter {
    pub fn all(folder: &Folder) -> Vec<Self> {
        if !folder.read(FILE).contains("type: mcp") {
            return vec![Adapter::Rest(folder.serve(&[FILE], &[REST_PORT]))];
        }
        let server = folder.serve(&[FILE, &format!("--expose=rest={REST_PORT}")], &[MCP_PORT, REST_PORT]);
        let stdio = folder.stdio(&[FILE]);
        vec![Adapter::Http(server.mcp(MCP_PORT)), Adapter::Stdio(stdio), Adapter::Rest(server), Adapter::Command]
    }

    pub fn name(&self) -> &'static str {
        match self {
            Adapter::Http(_) => "MCP over HTTP",
            Adapter::Stdio(_) => "MCP over stdio",
            Adapter::Rest(_) => "REST",
            Adapter::Command => "call",
        }
    }

    pub fn exposes(&self, case: &Case) -> bool {
        match self {
            _ if case.except.as_deref() == Some(self.name()) => false,
            Adapter::Rest(_) => true,
            Adapter::Http(_) => case.tool.is_some(),
            Adapter::Stdio(_) | Adapter::Command => case.tool.is_some() && case.headers.is_empty(),
        }
    }

    pub fn run(&mut self, folder: &Folder, case: &Case) -> Observed {
        match self {
            Adapter::Http(mcp) => {
                let standing = mcp.headers.len();
                mcp.headers.extend(case.headers.clone());
                let observed = over_mcp(mcp, case);
                mcp.headers.truncate(standing);
                observed
            }
            Adapter::Stdio(mcp) => over_mcp(mcp, case),
            Adapter::Rest(server) => over_rest(server, case),
            Adapter::Command => by_command(folder, case),
        }
    }
}

fn arguments(case: &Case) -> Map<String, Value> {
    case.arguments.as_deref().map(|text| serde_json::from_str(text).unwrap()).unwrap_or_default()
}

fn over_mcp(mcp: &mut impl Mcp, case: &Case) -> Observed {
    let result = mcp.call(case.tool.as_deref().unwrap(), arguments(case).into());
    let first = &result["content"][0];
    let body = match first["data"].as_str().or(first["resource"]["blob"].as_str()) {
        Some(encoded) => BASE64_STANDARD.decode(encoded).unwrap(),
        None => first["text"].as_str().unwrap_or_default().into(),
    };
    let notice = result["content"][1]["text"].as_str().unwrap_or_default().to_owned();
    Observed { failed: result["isError"] == true, body, notice, status: None }
}

fn over_rest(server: &Server, case: &Case) -> Observed {
    let route = case.route.clone().unwrap_or_else(|| format!("POST /tools/{}", case.tool.as_deref().unwrap()));
    let (method, path) = route.split_once(' ').unwrap();
    let mut request = client().request(method.parse().unwrap(), server.url(REST_PORT, path));
    if let Some(body) = &case.arguments {
        request = request.header("content-type", "application/json").body(body.clone());
    }
    let response =
        case.headers.iter().fold(request, |request, (name, value)| request.header(name, value)).send().unwrap();
    let notice = response.headers().get("naftiko-notice").map_or("", |notice| notice.to_str().unwrap()).to_owned();
    let status = response.status().as_u16();
    let mut body: Vec<u8> = response.bytes().unwrap().into();
    if let Some(detail) = serde_json::from_slice::<Value>(&body).unwrap_or_default()["detail"].as_str() {
        body = detail.into();
    }
    Observed { failed: status >= 400, body, status: Some(status), notice }
}

fn by_command(folder: &Folder, case: &Case) -> Observed {
    let words: Vec<String> = arguments(case).iter().map(|(name, value)| format!("{name}:={value}")).collect();
    let mut args = vec!["call", FILE, case.tool.as_deref().unwrap()];
    args.extend(words.iter().map(String::as_str));
    let Output { status, mut stdout, stderr } = folder.command(&args).output().unwrap();
    // JSON is printed as a line, and an empty result as `null`.
    if stdout == b"null\n" && case.result().is_none_or(|expected| expected != b"null") {
        stdout.clear();
    } else if serde_json::from_slice::<serde::de::IgnoredAny>(&stdout).is_ok() {
        stdout.pop_if(|last| *last == b'\n');
    }
    let notice = String::from_utf8_lossy(&stderr).into_owned();
    Observed { failed: !status.success(), body: if status.success() { stdout } else { stderr }, status: None, notice }
}
