//! What a connector needs in order to reach an upstream while nobody calls, as when it checks one at the start.

use naftiko_plan::{Callee, Id, Operation};

use crate::claims::check_needs;
use crate::requests::Requests;
use crate::{Call, CallError, Engine, Frame, Invocation, Subscribers};

/// It has no caller, no arguments and no subscribers.
pub struct OwnCall<'c> {
    engine: &'c Engine,
    operation: &'c Operation,
    callee_id: Id<Callee>,
    call: Call,
    arguments: Frame<'c>,
    subscribers: Subscribers,
    requests: Requests,
}

impl Engine {
    /// None unless something that is served calls `callee_id`, and needs no claim, header or token of a caller.
    pub fn own_call(&self, callee_id: Id<Callee>) -> Option<OwnCall<'_>> {
        let call = Call::default();
        let mut callers = self.catalogue().operations().filter(|operation| operation.callees.contains(&callee_id));
        let operation = callers.find(|operation| check_needs(&operation.caller_needs, &call).is_ok())?;
        let parameters = &self.catalogue().tables.callees[callee_id].signature.parameters;
        Some(OwnCall {
            engine: self,
            operation,
            callee_id,
            call,
            arguments: Frame::new(vec![None; parameters.len()], self.secrets()),
            subscribers: Subscribers::default(),
            requests: Requests::new(self.limits().max_requests),
        })
    }
}

impl OwnCall<'_> {
    pub fn invocation(&self) -> Result<Invocation<'_>, CallError> {
        let OwnCall { engine, operation, callee_id, call, arguments, subscribers, requests } = self;
        let tables = &engine.catalogue().tables;
        let callee = &tables.callees[*callee_id];
        Ok(Invocation {
            engine,
            operation,
            call,
            step: None,
            upstream: &tables.upstreams[callee.upstream],
            callee,
            callee_id: *callee_id,
            arguments,
            deadline: None,
            subscribers,
            for_model: false,
            requests: requests.begin()?,
        })
    }
}
