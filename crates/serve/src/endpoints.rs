//! Where callers reach each listener, for the examples in skills.

use crate::Settings;
use naftiko_plan::{Catalogue, Guard};
use std::collections::BTreeMap;
use std::net::SocketAddr;

#[derive(Clone, Debug, Default)]
pub struct Endpoints {
    by_declared_port: BTreeMap<u16, Endpoint>,
    /// For examples that use `naftiko-rs call` in place of a listener.
    pub(crate) call_flags: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Endpoint {
    /// Has no final slash.
    pub url: String,
    pub guard: Option<Guard>,
}

impl Endpoints {
    /// Where the catalogue would be served with these settings.
    pub fn declared(catalogue: &Catalogue, settings: &Settings, call_flags: Vec<String>) -> Self {
        Self { call_flags, ..Self::new(catalogue, settings, |_| None) }
    }

    pub(crate) fn new(catalogue: &Catalogue, settings: &Settings, bound: impl Fn(u16) -> Option<SocketAddr>) -> Self {
        let endpoints = catalogue.listeners.iter().filter_map(|listener| {
            let port = listener.port?;
            let url = match (&settings.public_url, bound(port)) {
                (Some(public), _) => public.as_str().trim_end_matches('/').to_owned(),
                (None, Some(address)) if address.ip().is_unspecified() => {
                    format!("http://localhost:{}", address.port())
                }
                (None, Some(address)) => format!("http://{address}"),
                (None, None) => format!("http://localhost:{}", settings.port_moves.get(&port).unwrap_or(&port)),
            };
            Some((port, Endpoint { url, guard: listener.guard.clone() }))
        });
        Self { by_declared_port: endpoints.collect(), call_flags: Vec::new() }
    }

    pub(crate) fn get(&self, port: u16) -> Option<&Endpoint> {
        self.by_declared_port.get(&port)
    }
}
