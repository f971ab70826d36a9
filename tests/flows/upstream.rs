//! The upstream of a batch of flows. A reply depends only on the operation, and so never on a secret.

use std::collections::BTreeMap;
use std::fmt;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use crate::flow::{Flow, Operation, Place, Reply};
use crate::support::{self, Request, Upstream};

pub const FIXED_TEXT: &str = "fixed";

/// A lookup finds this owner. No argument holds it, so a lookup finds it only if the secret gets there.
pub const LISTED_SECRET: &str = "open-sesame";

/// The members have names from the pool, and hold a text, a list, an empty list, a null and nothing at all.
pub fn reply(operation: &Operation) -> Option<Value> {
    let id = |entry: &str| format!("{entry}{}", operation.number);
    match operation.reply {
        Reply::Record => Some(json!({"id": id("record"), "owner": ["ada", "nobody"], "tag": [], "page": null})),
        Reply::List => Some(json!([
            {"id": id("first"), "owner": "ada", "tag": [], "page": null},
            {"id": id("second"), "owner": "ada"},
            {"id": id("third"), "owner": 5, "team": "red"},
            {"id": id("fourth"), "owner": LISTED_SECRET},
        ])),
        Reply::EmptyList => Some(json!([])),
        Reply::NotFound => None,
    }
}

pub fn start(flows: &[Flow]) -> Upstream {
    let flows = flows.to_vec();
    Upstream::start(move |request| match reply(route(request, &flows).1) {
        Some(body) => support::Reply::json(body),
        None => support::Reply::json(json!({})).status(404),
    })
}

/// A request as the upstream reads it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Received {
    pub operation: usize,
    pub method: String,
    /// By the name of the placeholder.
    pub path: BTreeMap<String, String>,
    pub query: BTreeMap<String, Vec<String>>,
    pub headers: BTreeMap<String, String>,
    pub body: BTreeMap<String, Value>,
}

/// The requests so far, for each flow.
pub fn received(upstream: &Upstream, flows: &[Flow]) -> Vec<Vec<Received>> {
    let mut by_flow = vec![Vec::new(); flows.len()];
    for request in upstream.requests() {
        let (position, operation) = route(&request, flows);
        by_flow[position].push(read(&request, operation));
    }
    by_flow
}

/// The segments from `opFLOW-NUMBER` on. A bound address puts others before it.
fn segments(request: &Request) -> impl Iterator<Item = &str> {
    let is_operation =
        |segment: &str| segment.strip_prefix("op").is_some_and(|rest| rest.starts_with(char::is_numeric));
    request.path().split('/').skip_while(move |segment| !is_operation(segment))
}

fn route<'a>(request: &Request, flows: &'a [Flow]) -> (usize, &'a Operation) {
    let name = segments(request).next().unwrap_or_else(|| panic!("no operation is at {}", request.target));
    let (position, number) = name["op".len()..].split_once('-').unwrap();
    let (position, number): (usize, usize) = (position.parse().unwrap(), number.parse().unwrap());
    (position, flows[position].operations().find(|operation| operation.number == number).unwrap())
}

fn read(request: &Request, operation: &Operation) -> Received {
    let decode = |text: &str| percent_decode_str(text).decode_utf8().unwrap().into_owned();
    let in_path = operation.parameters.iter().filter(|parameter| parameter.place == Place::Path);
    let path = in_path.map(|parameter| parameter.name.clone()).zip(segments(request).skip(1).map(decode)).collect();

    let mut query = BTreeMap::<_, Vec<_>>::new();
    let url = reqwest::Url::parse(&format!("http://127.0.0.1{}", request.target)).unwrap();
    for (key, value) in url.query_pairs().filter(|(key, _)| key != "signature") {
        query.entry(key.into_owned()).or_default().push(value.into_owned());
    }

    let standard = ["host", "user-agent", "accept", "accept-encoding", "content-type", "content-length"];
    let names = request.headers.keys().map(|name| name.as_str()).filter(|name| !standard.contains(name));
    let headers = names.map(|name| (name.to_owned(), request.header(name).unwrap().to_owned())).collect();
    let body = if request.body.is_empty() { BTreeMap::new() } else { serde_json::from_value(request.json()).unwrap() };
    Received { operation: operation.number, method: request.method.clone(), path, query, headers, body }
}

impl fmt::Display for Received {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} operation {}", self.method, self.operation)?;
        let parts = json!({"path": self.path, "query": self.query, "headers": self.headers, "body": self.body});
        let mut filled = parts.as_object().unwrap().iter().filter(|(_, part)| **part != json!({}));
        filled.try_for_each(|(name, part)| write!(formatter, " {name} {part}"))
    }
}
