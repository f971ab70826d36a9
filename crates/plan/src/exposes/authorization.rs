//! `authorization`: the one rule that holds for each thing that an adapter serves.

use std::sync::Arc;

use naftiko_spec::model::{self, Adapter, AuthKind};
use naftiko_spec::{Code, Node, Text, suggest};

use super::Exposer;
use super::callers::{plain_text, scopes};
use crate::report::{Checked, Report, all};
use crate::{Authorization, Operation, Rate, Route};

pub type Rule = Option<Arc<Authorization>>;

/// The rules of the adapter that is being compiled.
#[derive(Default)]
pub struct Rules {
    callers: Callers,
    /// For what has no rule of its own. None until the first adapter.
    usual: Option<Checked<Rule>>,
    /// Whether a rule names some of an OAuth guard's scopes, which are then not all demanded of everyone.
    pub picks_scopes: bool,
}

#[derive(Default)]
enum Callers {
    /// Whoever started the process.
    Local,
    #[default]
    Alike,
    /// `held` are the scopes that any of them holds.
    Named { names: Vec<Arc<str>>, held: Vec<Arc<str>> },
    /// With the guard's scopes.
    OAuth(Vec<String>),
}

impl Rules {
    pub fn new(adapter: &Adapter, has_port: bool, report: &mut Report) -> Rules {
        let callers = match &adapter.authentication {
            _ if !has_port => Callers::Local,
            Some(auth) if auth.kind == Some(AuthKind::OAuth2) => {
                Callers::OAuth(auth.scopes.iter().map(Text::to_string).collect())
            }
            Some(auth) if !auth.callers.is_empty() => {
                let held = auth.callers.iter().flat_map(|it| &it.scopes).map(|it| it.value.clone()).collect();
                Callers::Named { names: auth.callers.iter().map(|it| it.name.value.clone()).collect(), held }
            }
            _ => Callers::Alike,
        };
        if let (Callers::Local, Some(first)) = (&callers, written_rules(adapter).next()) {
            let message = "`authorization` cannot apply on stdio, so the client may use everything";
            let help = "serve it over HTTP, or leave things out with `--exclude` or `--read-only`";
            report.warn(Code::NoCallers, first.span, message, help);
        }
        let mut rules = Rules { callers, ..Rules::default() };
        let mut named = written_rules(adapter).flat_map(|rule| rule.scopes.iter().flatten());
        rules.picks_scopes = named.any(|scope| rules.guard_scopes().iter().any(|it| **it == **scope));
        rules.usual = Some(match &adapter.authorization {
            Some(written) => rules.compile(written, report),
            None => Ok(rules
                .picks_scopes
                .then(|| Arc::new(Authorization { scopes: rules.guard_scopes().to_vec(), claims: Vec::new() }))),
        });
        rules
    }

    /// The rule of something whose nearest `authorization` below the adapter is `written`.
    pub fn of(&self, written: Option<&model::Authorization>, report: &mut Report) -> Checked<Rule> {
        written.map_or_else(|| self.usual.clone().unwrap_or(Ok(None)), |written| self.compile(written, report))
    }

    pub fn rate_limit(&self, adapter: &Adapter, report: &mut Report) -> Option<Rate> {
        let limit = adapter.rate_limit.filter(|_| !matches!(self.callers, Callers::Local))?;
        if matches!(self.callers, Callers::Alike) {
            let message = "this adapter does not tell callers apart, so they all share this `rateLimit`";
            report.warn(Code::NoCallers, limit.span, message, TELL_THEM_APART);
        }
        Some(limit.value)
    }

    fn guard_scopes(&self) -> &[String] {
        if let Callers::OAuth(scopes) = &self.callers { scopes } else { &[] }
    }

    fn compile(&self, written: &model::Authorization, report: &mut Report) -> Checked<Rule> {
        // The reader has reported it, and left out what it stands on.
        written.fault.map_or(Ok(()), Err)?;
        if written.scopes.is_none() && written.claims.0.is_empty() {
            let help = "give it `scopes` or `claims`. `scopes: []` lets in whoever passes the guard";
            return report.fail(Code::BadGuard, written.span, "`authorization` is empty", help);
        }
        let demanded = written.scopes.as_deref().unwrap_or_default();
        let claims = all(written.claims.0.iter().map(|(name, values)| claim(name, values, report)));
        let mut rule = Authorization { scopes: scopes(demanded, report)?, claims: claims? };
        match &self.callers {
            Callers::Alike if rule != Authorization::default() => {
                let message = "this adapter does not tell callers apart, so what this rule guards is left out";
                return report.fail(Code::UncheckedRule, written.span, message, TELL_THEM_APART);
            }
            Callers::Named { names, held } => {
                let subjects = written.claims.0.iter().filter(|(claim, _)| **claim == *"sub");
                let wanted = subjects.flat_map(|(_, values)| one_or_more(values)).filter_map(Node::text);
                for name in wanted.filter(|name| !names.contains(&name.value)) {
                    let help = suggest(&name, names.iter().map(|it| &**it));
                    report.warn(Code::UnmetRule, name.span, format!("no caller has the name `{name}`"), help);
                }
                for scope in demanded.iter().filter(|scope| !held.contains(&scope.value)) {
                    let help = match held.is_empty() {
                        true => "add it to the `scopes` of a caller".to_owned(),
                        false => suggest(scope, held.iter().map(|it| &**it)),
                    };
                    report.warn(Code::UnmetRule, scope.span, format!("no caller has the scope `{scope}`"), help);
                }
            }
            // The guard may have left its scopes to the rules, so one that picks none of them has them all.
            Callers::OAuth(own) if !own.iter().any(|scope| rule.scopes.contains(scope)) => {
                rule.scopes.splice(..0, own.iter().cloned());
            }
            _ => {}
        }
        Ok((rule != Authorization::default()).then(|| Arc::new(rule)))
    }
}

const TELL_THEM_APART: &str = "give the adapter `authentication` with `callers`, or of `type: oauth2`";

fn written_rules(adapter: &Adapter) -> impl Iterator<Item = &model::Authorization> {
    let routes = adapter.rest_resources.iter().flat_map(|resource| &resource.operations);
    let actions = adapter.tools.iter().chain(&adapter.mcp_resources).chain(routes);
    let forwards = adapter.rest_resources.iter().flat_map(|resource| &resource.forward);
    (adapter.authorization.iter())
        .chain(actions.flat_map(|it| &it.authorization))
        .chain(adapter.rest_resources.iter().flat_map(|it| &it.authorization))
        .chain(forwards.flat_map(|it| &it.authorization))
        .chain(adapter.prompts.iter().flat_map(|it| &it.authorization))
        .chain(adapter.skills.iter().flat_map(|it| &it.authorization))
}

fn one_or_more(values: &Node) -> &[Node] {
    if values.items().is_empty() { std::slice::from_ref(values) } else { values.items() }
}

fn claim(name: &Text, values: &Node, report: &mut Report) -> Checked<(String, Vec<String>)> {
    let Some(texts) = one_or_more(values).iter().map(Node::text).collect::<Option<Vec<_>>>() else {
        let message = format!("the claim `{name}` needs a value, or a list of values");
        let help = "write `role: [admin]`, and a claim inside another as `realm_access.roles: [admin]`";
        return report.fail(Code::BadGuard, name.span, message, help);
    };
    Ok((name.to_string(), all(texts.iter().map(|text| plain_text(text, "a claim's value", report)))?))
}

/// A `forward` takes any method, and spellings of a path that no route does, so it can do all that a route can.
pub fn warn_open_forwards(exposer: &Exposer<'_>, routes: &[Route], report: &mut Report) {
    let callees = &exposer.callables.consumed.callees;
    let meet = |one: &Operation, other: &Operation| {
        one.callees.iter().any(|a| other.callees.iter().any(|b| callees[*a].upstream == callees[*b].upstream))
    };
    for forward in routes.iter().filter(|route| route.method.is_none()).map(|route| &route.operation) {
        let own = forward.authorization.clone().unwrap_or_default();
        let is_stricter = |it: &Operation| it.authorization.as_ref().is_some_and(|rule| !own.implies(rule));
        let mut others = routes.iter().filter(|route| route.method.is_some()).map(|route| &route.operation);
        if let Some(other) = others.find(|other| is_stricter(other) && meet(forward, other)) {
            let message = format!("this `forward` lets callers who may not use `{}` reach its upstream", other.name);
            report.warn(Code::WeakRule, forward.span, message, "give the `forward` that `authorization` too");
        }
    }
}
