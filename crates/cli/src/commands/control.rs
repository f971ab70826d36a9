//! `health`, `status`, `metrics`, `traces` and `scripting`: questions for a running server's control adapter.

use std::time::Duration;

use naftiko_spec::{decode_text, yaml};
use regex_lite::Regex;
use reqwest::header::{HeaderName, HeaderValue};
use reqwest::{Method, StatusCode, Url};
use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::{output, runtime};

const DEFAULT_PORT: u16 = 9090;
const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Target {
    /// The control adapter's host
    #[arg(long, value_name = "HOST", env = "NAFTIKO_CONTROL_ADDRESS", default_value = "localhost")]
    address: String,
    /// Its port [default: the one in a capability file of the working folder, or 9090]
    #[arg(long, env = "NAFTIKO_CONTROL_PORT")]
    port: Option<u16>,
    /// A header for a guarded adapter, such as 'Authorization: Bearer TOKEN'
    #[arg(long, value_name = "NAME: VALUE", env = "NAFTIKO_CONTROL_HEADER", hide_env_values = true)]
    header: Option<String>,
}

#[derive(clap::Args)]
pub struct MetricsArgs {
    /// Print only the lines that match
    #[arg(long, value_name = "REGEX", value_parser = Regex::new)]
    filter: Option<Regex>,
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args)]
pub struct TracesArgs {
    /// The trace to show with its spans
    #[arg(conflicts_with_all = ["operation", "status"])]
    id: Option<String>,
    /// List only operations whose name contains this
    #[arg(long, value_name = "TEXT")]
    operation: Option<String>,
    /// List only traces that ended so
    #[arg(long, value_parser = ["OK", "ERROR"], ignore_case = true)]
    status: Option<String>,
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args)]
pub struct ScriptingArgs {
    /// Change a setting until the next reload, such as enabled=false or allowedLanguages=javascript,python
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_setting)]
    set: Vec<(String, Value)>,
    #[command(flatten)]
    target: Target,
}

pub fn health(target: Target) -> Result<()> {
    let report = target.ask_json(target.url(&["health", "ready"])?, None)?;
    output::print_json(&report)?;
    if report["status"] == "UP" { Ok(()) } else { Err(Error::Reported) }
}

pub fn status(target: Target) -> Result<()> {
    output::print_json(&target.ask_json(target.url(&["status"])?, None)?)
}

pub fn metrics(MetricsArgs { filter, target }: MetricsArgs) -> Result<()> {
    let text = target.ask(target.url(&["metrics"])?, None)?;
    let wanted = |line: &&str| filter.as_ref().is_none_or(|filter| filter.is_match(line.trim_end()));
    output::print(text.split_inclusive('\n').filter(wanted).collect::<String>())
}

pub fn traces(TracesArgs { id, operation, status, target }: TracesArgs) -> Result<()> {
    let mut url = target.url(&Vec::from_iter(["traces"].into_iter().chain(id.as_deref())))?;
    for (name, value) in [("operation", operation), ("status", status)] {
        if let Some(value) = value {
            url.query_pairs_mut().append_pair(name, &value);
        }
    }
    output::print_json(&target.ask_json(url, None)?)
}

pub fn scripting(ScriptingArgs { set, target }: ScriptingArgs) -> Result<()> {
    let changes = (!set.is_empty()).then(|| Map::from_iter(set));
    output::print_json(&target.ask_json(target.url(&["scripting"])?, changes)?)
}

fn parse_setting(text: &str) -> Result<(String, Value), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write NAME=VALUE")?;
    let value = match name {
        "allowedLanguages" => value.split(',').map(str::trim).filter(|language| !language.is_empty()).collect(),
        _ => serde_json::from_str(value).unwrap_or_else(|_| value.into()),
    };
    Ok((name.to_owned(), value))
}

impl Target {
    fn url(&self, segments: &[&str]) -> Result<Url> {
        let port = self.port.or_else(declared_port).unwrap_or(DEFAULT_PORT);
        let is_ipv6 = self.address.parse::<std::net::Ipv6Addr>().is_ok();
        let host = if is_ipv6 { format!("[{}]", self.address) } else { self.address.clone() };
        let bad_host =
            || Error::Usage(format!("`{}` is not a host: give --address a name or an address", self.address));
        let mut url =
            Url::parse(&format!("http://{host}:{port}")).ok().filter(|url| url.path() == "/").ok_or_else(bad_host)?;
        url.path_segments_mut().map_err(|()| bad_host())?.extend(segments);
        Ok(url)
    }

    fn ask_json(&self, url: Url, changes: Option<Map<String, Value>>) -> Result<Value> {
        let text = self.ask(url.clone(), changes)?;
        serde_json::from_str(&text).map_err(|_| format!("{url} is not a control adapter: check --port").into())
    }

    /// A GET, or a PUT of `changes`.
    fn ask(&self, url: Url, changes: Option<Map<String, Value>>) -> Result<String> {
        // The control adapter speaks plain HTTP, so no certificates are loaded.
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(TIMEOUT);
        let client = client.redirect(reqwest::redirect::Policy::none()).build().map_err(Error::failed)?;
        let mut request = client.request(if changes.is_some() { Method::PUT } else { Method::GET }, url.clone());
        if let Some(changes) = &changes {
            request = request.json(changes);
        }
        if let Some(header) = &self.header {
            let (name, value) = parse_header(header).ok_or(Error::Usage("write --header 'NAME: VALUE'".to_owned()))?;
            request = request.header(name, value);
        }
        let exchange = async {
            let reply = request.send().await?;
            Ok((reply.status(), reply.text().await?))
        };
        let (status, text) = runtime::block_on(async { Ok(exchange.await) })?.map_err(|_: reqwest::Error| {
            format!("nothing answers at {url}: check --address and --port, or give `serve` a --control-port")
        })?;
        let body: Value = serde_json::from_str(&text).unwrap_or_default();
        let cause = match status {
            _ if status.is_success() || body["status"] == "DEGRADED" => return Ok(text),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => "give its credential with --header",
            _ => body["error"].as_str().unwrap_or("check that --port is that of a control adapter"),
        };
        Err(format!("{url} answered {status}: {cause}").into())
    }
}

fn parse_header(text: &str) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = text.split_once(':')?;
    Some((name.trim().parse().ok()?, value.trim().parse().ok()?))
}

/// The port of the first control adapter in the working folder's YAML files.
fn declared_port() -> Option<u16> {
    let mut paths: Vec<_> = std::fs::read_dir(".").ok()?.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.is_file() && path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml"));
    paths.sort();
    paths.iter().find_map(|path| {
        let file = yaml::to_json(&decode_text(std::fs::read(path).ok()?).ok()?).ok()?;
        let control = file["capability"]["exposes"].as_array()?.iter().find(|adapter| adapter["type"] == "control")?;
        u16::try_from(control["port"].as_u64()?).ok()
    })
}
