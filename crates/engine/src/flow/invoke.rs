//! Calls an upstream's operation or a function, with an argument list of its own that has been checked.

use std::borrow::Cow;

use futures_util::future::BoxFuture;
use http::header::LOCATION;
use naftiko_plan::{Argument, Function, Invoke, Parameter, Signature, Tables, Target};
use serde_json::Value;

use super::Run;
use crate::frame::Inputs;
use crate::{CallError, Detail, Ending, Event, Frame, Invocation, Reply, next_page};

impl<'r> Run<'r> {
    pub(super) async fn invoke(self, invoke: &Invoke, frame: &Frame<'_>, for_model: bool) -> Result<Reply, CallError> {
        let Run { engine, operation, call, subscribers, deadline, .. } = self;
        let tables = &engine.catalogue().tables;
        let (name, signature) = target(tables, invoke);
        self.tell_missed_arguments(invoke, frame);
        let inputs =
            signature.parameters.iter().zip(&invoke.arguments).map(|(it, argument)| checked(name, it, argument, frame));
        let inputs = inputs.collect::<Result<Inputs<'_>, _>>()?;
        subscribers.detail(Detail::Passed { target: name, signature, invoke, values: &inputs });
        let callee_id = match invoke.target {
            Target::Function(id) => return self.function(&tables.functions[id], inputs, for_model).await,
            Target::Callee(id) => id,
        };
        if let Some(journal) = &call.journal {
            journal.check_not_paused()?;
        }
        let callee = &tables.callees[callee_id];
        let (upstream, arguments) =
            (&tables.upstreams[callee.upstream], &Frame::new(inputs, engine.secrets()).of_call(call));
        let connector = engine.connectors[callee.upstream].as_ref();
        let connector = connector.ok_or_else(|| CallError::internal(format!("no connector runs `{name}` here")))?;
        let invocation = &Invocation {
            engine,
            operation,
            call,
            step: self.path.map(|path| path as _),
            upstream,
            callee,
            callee_id,
            arguments,
            deadline,
            subscribers,
            for_model,
            requests: self.requests.begin()?,
        };
        let audited = match self.audit.filter(|_| signature.writes) {
            Some(audit) => Box::pin(audit.begin_write(invocation)).await?.map(|place| (audit, place)),
            None => None,
        };
        let write = signature.writes.then(|| self.writes.begin(self.step_name(), callee.name.clone()));
        subscribers.detail(Detail::Invoking(invocation));
        // A request stack takes a turn for each request, and what has no address is no server.
        let reply = match upstream.uses_transport || upstream.origin.is_empty() {
            true => connector.call(invocation).await,
            false => Box::pin(invocation.call_in_turn(&**connector)).await,
        };
        // A reply that found no room says nothing of whether the write was made.
        if let Some(write) = write.filter(|_| !reply.as_ref().is_err_and(|error| error.lacks_memory)) {
            self.writes.end(write, reply.as_ref().is_ok_and(|reply| !reply.outcome.failed));
        }
        if let Some((audit, place)) = audited {
            audit.end_write(place, Ending(reply.as_ref().map(|reply| &reply.outcome)));
        }
        let mut reply = reply.inspect_err(|error| subscribers.tell(&Event::InvokeFailed { invocation, error }))?;
        if reply.unread.is_none() && reply.outcome.charge.is_empty() {
            reply.outcome.find_room().await?;
        }
        next_page::note(invocation, &mut reply);
        if let Some(location) = call.compact.and_then(|_| reply.headers.get(LOCATION)) {
            let location = String::from_utf8_lossy(location.as_bytes());
            reply.outcome.location = Some(engine.secrets().redactor().mask(&location).into());
        }
        subscribers.tell(&Event::Invoked { invocation, outcome: &reply.outcome });
        Ok(reply)
    }

    fn function<'f>(
        self,
        function: &'f Function,
        inputs: Inputs<'f>,
        for_model: bool,
    ) -> BoxFuture<'f, Result<Reply, CallError>>
    where
        'r: 'f,
    {
        Box::pin(async move {
            let subscribers = &self.subscribers.begin(&Event::FunctionBegun(function));
            let run = Run { subscribers, ..self };
            let reply = run.flow(&function.flow, &run.frame(&function.flow, inputs), for_model).await;
            subscribers.tell(&Event::FunctionEnded(Ending(reply.as_ref().map(|reply| &reply.outcome))));
            reply
        })
    }

    /// Checks the required arguments that no step has a part in, so that a call which is bound to fail writes nothing.
    pub(super) fn check_ahead(self, invoke: &Invoke, frame: &Frame<'_>) -> Result<(), CallError> {
        let (name, signature) = target(&self.engine.catalogue().tables, invoke);
        let arguments = signature.parameters.iter().zip(&invoke.arguments);
        let mut known = arguments.filter(|(parameter, argument)| parameter.required && !argument.value.reads_a_step());
        known.try_for_each(|(parameter, argument)| checked(name, parameter, argument, frame).map(drop))
    }
}

fn target<'t>(tables: &'t Tables, invoke: &Invoke) -> (&'t str, &'t Signature) {
    match invoke.target {
        Target::Callee(id) => (&tables.callees[id].name, &tables.callees[id].signature),
        Target::Function(id) => (&tables.functions[id].name, &tables.functions[id].signature),
    }
}

/// A required filter that is left out would make a request about everything, so its absence fails the call.
fn checked<'v>(
    target: &str,
    parameter: &Parameter,
    argument: &'v Argument,
    frame: &'v Frame<'_>,
) -> Result<Option<Cow<'v, Value>>, CallError> {
    let value = frame.evaluate(&argument.value)?;
    let has_value = value.as_ref().is_some_and(|value| !value.is_null() || parameter.takes_null());
    let lacks_what_a_step_was_to_find =
        || parameter.is_essential && parameter.default_value().is_none() && argument.value.reads_a_step();
    if has_value || !(parameter.required || lacks_what_a_step_was_to_find()) {
        return Ok(value);
    }
    let why = argument.written.as_ref().map(|written| format!(": `{written}` found nothing")).unwrap_or_default();
    Err(CallError::bad_arguments(format!("`{}` is required by `{target}`, and has no value{why}", parameter.name)))
}
