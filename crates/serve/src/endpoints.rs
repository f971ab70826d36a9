//! Where callers reach each listener, for the examples in skills and the console's commands.

use crate::{Bound, Settings};
use naftiko_plan::{Catalogue, Guard, Id, Operation, Surface};
use std::collections::{BTreeMap, HashMap};
use std::net::SocketAddr;

#[derive(Clone, Debug, Default)]
pub struct Endpoints {
    by_declared_port: BTreeMap<u16, Endpoint>,
    /// For what is served under a `path` or for `hosts`, where one port has several endpoints.
    mounted: HashMap<Id<Operation>, Endpoint>,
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

    /// Where the catalogue is served, on these open listeners.
    pub fn bound(catalogue: &Catalogue, settings: &Settings, bound: &[Bound]) -> Self {
        Self::new(catalogue, settings, |port| Some(bound.iter().find(|open| open.declared_port == port)?.address))
    }

    pub(crate) fn new(catalogue: &Catalogue, settings: &Settings, bound: impl Fn(u16) -> Option<SocketAddr>) -> Self {
        let mut endpoints = Self::default();
        for (listener, port) in catalogue.listeners.iter().filter_map(|listener| Some((listener, listener.port?))) {
            let name = listener.mount.hosts.iter().find(|host| !host.contains(['*', '{']));
            let mut url = match (&settings.public_url, bound(port)) {
                (Some(public), _) => public.as_str().trim_end_matches('/').to_owned(),
                (None, Some(address)) if name.is_none() && !address.ip().is_unspecified() => {
                    format!("http://{address}")
                }
                (None, address) => {
                    let actual = address.map_or(*settings.port_moves.get(&port).unwrap_or(&port), |it| it.port());
                    format!("http://{}:{actual}", name.map_or("localhost", String::as_str))
                }
            };
            if matches!(listener.surface, Surface::Mcp(_)) {
                url += &listener.mount.path;
            }
            let endpoint = Endpoint { url, guard: listener.guard.clone() };
            if listener.mount.is_whole_port() {
                endpoints.by_declared_port.insert(port, endpoint);
            } else {
                endpoints.mounted.extend(listener.operations().map(|operation| (operation.id, endpoint.clone())));
            }
        }
        endpoints
    }

    pub(crate) fn get(&self, port: u16, operation: &Operation) -> Option<&Endpoint> {
        self.mounted.get(&operation.id).or_else(|| self.by_declared_port.get(&port))
    }
}
