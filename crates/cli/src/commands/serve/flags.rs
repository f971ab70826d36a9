//! The flags of `serve` that say where and how much it listens.

use std::time::Duration;

use naftiko_plan::AdapterKind;
use naftiko_serve::{Limits, Settings};
use url::Url;

use crate::values::{period, positive, size};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Listening")]
pub struct ListenFlags {
    /// Serve all MCP tools on stdin and stdout, and open no listener
    #[arg(long, conflicts_with = "expose")]
    pub stdio: bool,
    /// Move a listener. 0 picks a free port. Repeatable
    #[arg(long = "port", value_name = "DECLARED=ACTUAL", value_parser = port_move)]
    ports: Vec<(u16, u16)>,
    /// The address to listen on [default: the file's `address`, or else loopback]
    #[arg(long, value_name = "ADDR")]
    host: Option<String>,
    /// The URL that callers use, behind a proxy
    #[arg(long, value_name = "URL", value_parser = public_url)]
    public_url: Option<Url>,
    /// Derive an adapter from the MCP tools: rest=PORT or skill=PORT. Repeatable
    #[arg(long, value_name = "TYPE=PORT", value_parser = derived_adapter)]
    pub expose: Vec<(AdapterKind, u16)>,
    /// Answer /health/live, /health/ready and /metrics on this port, with no guard
    #[arg(long, value_name = "PORT")]
    pub control_port: Option<u16>,
    /// Keep no MCP session, so that any replica can answer any request
    #[arg(long)]
    pub stateless: bool,
    /// Let a listener beyond loopback run code although it has no `authentication`
    #[arg(long)]
    pub allow_unauthenticated: bool,
    #[command(flatten)]
    pub limits: LimitFlags,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitFlags {
    /// The memory for request bodies, replies and what is built from them, over all calls
    /// [default: half of the container's limit, or a quarter of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub max_memory: Option<usize>,
    /// The largest request body, or line on stdin [default: 16MiB]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    max_request_size: Option<usize>,
    /// The deepest nesting of JSON in a request or a reply, up to 128
    #[arg(long, value_name = "N", default_value_t = Limits::default().json_depth)]
    #[arg(value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=128))]
    pub max_json_depth: usize,
    /// The most calls in flight, over all listeners
    #[arg(long, value_name = "N", value_parser = positive, default_value_t = naftiko_engine::Limits::default().max_calls_in_flight)]
    pub max_calls: usize,
    /// The most MCP sessions on one listener
    #[arg(long, value_name = "N", value_parser = positive, default_value_t = Limits::default().sessions)]
    max_sessions: usize,
    /// The most open connections on one listener
    #[arg(long, value_name = "N", value_parser = positive, default_value_t = Limits::default().connections)]
    max_connections: usize,
    /// How long a caller may take to send a head or a body, or to read more of a reply [default: 75s]
    #[arg(long, value_name = "TIME", value_parser = period)]
    idle_timeout: Option<Duration>,
    /// How long calls in flight may take to finish after a request to stop
    #[arg(long, value_name = "TIME", value_parser = period, default_value = "25s")]
    pub grace_period: Duration,
}

impl ListenFlags {
    pub fn moved_ports(&self) -> Vec<u16> {
        self.ports.iter().filter(|(declared, actual)| declared != actual).map(|(declared, _)| *declared).collect()
    }

    pub fn settings(&self) -> Settings {
        let (given, usual) = (&self.limits, Limits::default());
        Settings {
            host: self.host.clone(),
            port_moves: self.ports.iter().copied().collect(),
            public_url: self.public_url.clone(),
            stateless: self.stateless,
            mcp: Default::default(),
            waits: Default::default(),
            limits: Limits {
                request_bytes: given.max_request_size.unwrap_or(usual.request_bytes),
                json_depth: given.max_json_depth,
                sessions: given.max_sessions,
                connections: given.max_connections,
                idle_timeout: given.idle_timeout.unwrap_or(usual.idle_timeout),
            },
        }
    }
}

fn port_move(text: &str) -> Result<(u16, u16), &'static str> {
    let ports = text.split_once('=').and_then(|(from, to)| from.parse().ok().zip(to.parse().ok()));
    ports.ok_or("write the port in the file and then the one to use, as in 9090=9191")
}

fn derived_adapter(text: &str) -> Result<(AdapterKind, u16), &'static str> {
    match text.split_once('=').map(|(kind, port)| (kind, port.parse())) {
        Some(("rest", Ok(port))) => Ok((AdapterKind::Rest, port)),
        Some(("skill", Ok(port))) => Ok((AdapterKind::Skill, port)),
        _ => Err("write rest=PORT or skill=PORT"),
    }
}

fn public_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or("write a whole URL, such as https://tools.example.org")
}
