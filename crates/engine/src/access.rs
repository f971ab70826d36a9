//! What a caller may use, and so what it may be shown.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use http::StatusCode;
use naftiko_plan::{Authorization, Operation, OperationKind};

use crate::{Call, CallError, Caller};

type Rule = Option<Arc<Authorization>>;

#[derive(Clone, Copy)]
pub enum Access<'c> {
    /// Whoever started this process: a command, or the client on stdio. No rule applies.
    Local,
    /// With no caller, no rule is met.
    Remote(Option<&'c Caller>),
}

impl<'c> Access<'c> {
    /// That of an HTTP request which has passed its guard.
    pub fn of(request: &'c http::Extensions) -> Self {
        Access::Remote(request.get::<Arc<Caller>>().map(|caller| &**caller))
    }

    pub fn allows(self, rule: &Rule) -> bool {
        rule.as_deref().is_none_or(|rule| self.meets(rule))
    }

    fn meets(self, rule: &Authorization) -> bool {
        match self {
            Access::Local => true,
            Access::Remote(caller) => caller.is_some_and(|caller| rule.is_met_by(&caller.claims)),
        }
    }

    /// `what` is the subject of the refusal's sentence. It names what the caller lacks, and no claim's accepted values.
    pub fn check(self, what: &dyn std::fmt::Display, rule: &Rule) -> Result<(), CallError> {
        let Some(rule) = rule.as_deref().filter(|rule| !self.meets(rule)) else { return Ok(()) };
        let mut why = "nothing says who calls".to_owned();
        if let Access::Remote(Some(Caller { claims, .. })) = self {
            let missing: Vec<String> = rule.missing_scopes(claims).map(|scope| format!("`{scope}`")).collect();
            why = match missing.as_slice() {
                [] => {
                    format!("its claim `{}` is missing or not accepted", rule.unmet_claim(claims).unwrap_or_default())
                }
                [one] => format!("it lacks the scope {one}"),
                several => format!("it lacks the scopes {}", several.join(", ")),
            };
        }
        Err(CallError::refused(StatusCode::FORBIDDEN, format!("this caller may not use {what}: {why}")).because(why))
    }
}

impl Call {
    /// A command or a test case that states claims is held to the rules, as that caller would be.
    pub fn access(&self) -> Access<'_> {
        let caller = self.caller.as_deref();
        if self.is_local && caller.is_none_or(|it| it.claims.is_empty()) {
            Access::Local
        } else {
            Access::Remote(caller)
        }
    }

    pub(crate) fn authorize(&self, operation: &Operation) -> Result<(), CallError> {
        let (access, rule) = (self.access(), &operation.authorization);
        match operation.kind {
            OperationKind::Tool => access.check(&format_args!("`{}`", operation.name), rule),
            OperationKind::Resource => access.check(&"this resource", rule),
            OperationKind::Route | OperationKind::Forward => access.check(&"this route", rule),
        }
    }
}

/// Something that is costly to make, such as an index, and is the same for callers who meet the same rules.
pub struct ByAccess<T> {
    rules: Vec<Arc<Authorization>>,
    /// For those who meet them all.
    whole: OnceLock<Arc<T>>,
    /// By which of the rules are met.
    parts: Mutex<HashMap<Vec<bool>, Arc<T>>>,
}

impl<T> ByAccess<T> {
    /// A team has few roles, but tokens can combine scopes in very many ways.
    const MOST_PARTS: usize = 32;

    pub fn new<'o>(operations: impl IntoIterator<Item = &'o Arc<Operation>>) -> Self {
        let rules: HashSet<_> = operations.into_iter().filter_map(|it| it.authorization.clone()).collect();
        ByAccess { rules: rules.into_iter().collect(), whole: OnceLock::new(), parts: Mutex::default() }
    }

    pub fn has_rules(&self) -> bool {
        !self.rules.is_empty()
    }

    pub fn get(&self, access: Access<'_>, make: impl FnOnce() -> T) -> Arc<T> {
        if self.rules.iter().all(|rule| access.meets(rule)) {
            return self.whole.get_or_init(|| Arc::new(make())).clone();
        }
        let met: Vec<bool> = self.rules.iter().map(|rule| access.meets(rule)).collect();
        let parts = || self.parts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = parts().get(&met) {
            return known.clone();
        }
        let (made, mut parts) = (Arc::new(make()), parts());
        if parts.len() >= Self::MOST_PARTS {
            parts.clear();
        }
        parts.entry(met).or_insert(made).clone()
    }
}
