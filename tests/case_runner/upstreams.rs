//! Two origins that answer what a case expects, and note anything else.

use std::sync::{Arc, Mutex};

use super::file::Exchange;
use crate::support::{Reply, Request, Upstream};

#[derive(Default)]
struct Script {
    expected: Vec<Exchange>,
    faults: Vec<String>,
}

pub struct Upstreams {
    home: Upstream,
    elsewhere: Upstream,
    script: Arc<Mutex<Script>>,
}

impl Upstreams {
    pub fn start() -> Self {
        let script = Arc::new(Mutex::new(Script::default()));
        let origin = |elsewhere| {
            let script = script.clone();
            Upstream::start(move |request| script.lock().unwrap().answer(request, elsewhere))
        };
        Upstreams { home: origin(false), elsewhere: origin(true), script: script.clone() }
    }

    pub fn fill(&self, text: &str) -> String {
        text.replace("http://upstream.test", &self.home.url).replace("http://elsewhere.test", &self.elsewhere.url)
    }

    pub fn expect(&self, exchanges: &[Exchange]) {
        self.script.lock().unwrap().expected = exchanges.into();
    }

    pub fn faults(&self) -> Vec<String> {
        let Script { expected, faults } = std::mem::take(&mut *self.script.lock().unwrap());
        faults.into_iter().chain(expected.iter().map(|missing| format!("`{}` never came", missing.request))).collect()
    }
}

impl Script {
    fn answer(&mut self, request: &Request, elsewhere: bool) -> Reply {
        let line = format!("{} {}", request.method, request.target);
        let Some(at) = self.expected.iter().position(|it| it.request == line && it.elsewhere == elsewhere) else {
            self.faults.push(format!("unexpected request `{line}`"));
            return Reply::new("text/plain", "unexpected").status(418);
        };
        let exchange = self.expected.remove(at);
        let boundary = request.header("content-type").and_then(|value| value.split_once("boundary=")).map(|it| it.1);
        let plain = |text: &str| match boundary {
            Some(boundary) => text.replace(boundary, "BOUNDARY").replace("\r\n", "|"),
            None => text.to_owned(),
        };
        for (name, expected) in &exchange.headers {
            let sent = request.header(name).map(plain);
            if sent != *expected {
                self.faults.push(format!("`{line}` has {name}: {sent:?}, not {expected:?}"));
            }
        }
        if plain(&request.text()) != exchange.body {
            self.faults.push(format!("`{line}` has the body `{}`", plain(&request.text())));
        }
        let (body, mut headers) = (exchange.reply(), exchange.reply_headers);
        headers.entry("content-type".to_owned()).or_insert_with(|| "application/json".to_owned());
        Reply { status: exchange.status.unwrap_or(200), headers: headers.into_iter().collect(), body }
    }
}
