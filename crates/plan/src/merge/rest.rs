//! One REST listener from several adapters.

use std::collections::HashSet;

use super::Merger;
use super::naming::Claim;
use crate::exposes::{Exposed, route_shape};
use crate::{Method, RestSurface, Route, SkillSource, Surface};

impl Merger<'_> {
    pub(super) fn rest(&mut self, port: Option<u16>, group: &[&Exposed]) -> Option<Surface> {
        let declared: Vec<_> =
            group.iter().flat_map(|adapter| adapter.offer.routes.iter().map(move |route| (*adapter, route))).collect();
        let title =
            |route: &Route| format!("{} {}", route.method.map_or("ANY", Method::name), route_shape(&route.path));
        let claims: Vec<_> = declared
            .iter()
            .map(|(adapter, route)| Claim { name: title(route), adapter, span: route.operation.span })
            .collect();
        let identity = self.identity();
        let identity =
            |index: usize| declared.get(index).map(|(_, route)| identity(&route.operation)).unwrap_or_default();
        let named = self
            .settle_names("route", &claims, identity, |prefix, title| title.replacen(" /", &format!(" /{prefix}/"), 1));
        let mount = group.first()?.mount.path.clone();
        let (mut routes, mut taken) = (Vec::new(), HashSet::new());
        for ((_, route), named) in declared.iter().zip(named) {
            if self.options.filter.keeps(&route.operation, &route.operation.name) {
                let path = named.prefix.map_or_else(|| route.path.clone(), |prefix| format!("/{prefix}{}", route.path));
                let path = if path == "/" && !mount.is_empty() { mount.to_string() } else { format!("{mount}{path}") };
                let route = Route { path, ..(*route).clone() };
                routes.extend(taken.insert(named.original).then(|| route.clone()));
                self.served.insert(route.operation.id, SkillSource::Route { port: port?, route });
            }
        }
        (!routes.is_empty()).then_some(Surface::Rest(RestSurface { routes, prefix: mount }))
    }
}
