//! Turns a call's events into the parts of its recording.

use std::fmt::Display;
use std::sync::Arc;

use indexmap::IndexMap;
use naftiko_engine::{Detail, Ending, Event, Invocation, Subscriber};
use naftiko_plan::Step;
use naftiko_template::MASK;
use serde_json::Value;

use super::recording::Recording;
use super::{Kind, Message, Part, Place, State, Trace, derived, misses};

/// Follows one part. With none, it waits for the call.
pub(super) struct Follower {
    pub trace: Trace,
    pub part: Option<usize>,
}

impl Subscriber for Follower {
    fn follow(&self, begun: &Event<'_>) -> Option<Arc<dyn Subscriber>> {
        let recording = &mut *self.trace.recording();
        let part = match begun {
            // The step that makes a nested call follows it.
            Event::CallBegun { call, .. } if call.entrance.is_nested() && self.part.is_none() => return None,
            Event::CallBegun { operation, .. } => {
                let place = operation.flow.steps.first().filter(|only| only.name.is_none());
                let place = Place::of(place.map_or(&operation.flow.line, |only| &only.line));
                Part { kind: Kind::Call, name: operation.name.to_string(), place, ..Part::default() }
            }
            Event::FunctionBegun(function) => {
                let (name, place) = (function.name.to_string(), Place::of(&function.flow.line));
                Part { kind: Kind::Function, name, place, ..Part::default() }
            }
            Event::StepBegun { step, path, .. } => of_step(None, step, *path, State::Running),
            Event::RequestSent { request, .. } => {
                recording.excerpts.hide_credentials(&request.headers);
                let name = recording.excerpts.line(&format!("{} {}", request.method, request.url));
                let request = Some(recording.excerpts.message(&request.headers, &request.body));
                Part { kind: Kind::Request, name, request, ..Part::default() }
            }
            _ => return None,
        };
        let parent = self.part.map(|at| *recording.at_work.get(&at).unwrap_or(&at));
        let part = Some(recording.open(Part { parent, ..part })?);
        Some(Arc::new(Follower { trace: self.trace.clone(), part }))
    }

    fn hear(&self, event: &Event<'_>) {
        let Some(at) = self.part else { return };
        let recording = &mut *self.trace.recording();
        match event {
            Event::CallEnded { ending, .. } | Event::FunctionEnded(ending) | Event::StepEnded(ending) => {
                recording.end(at, *ending);
            }
            Event::ReplyReceived(Ok(reply)) => {
                recording.close(at, if reply.is_error() { State::Failed } else { State::Ok });
                let message = recording.excerpts.message(&reply.headers, &reply.body);
                recording.parts[at].reply = Some(Message { status: Some(reply.status.to_string()), ..message });
            }
            Event::ReplyReceived(Err(error)) => {
                recording.close(at, State::Failed);
                recording.parts[at].error = Some(recording.excerpts.line(&error.to_string()));
            }
            Event::Invoked { outcome, .. } => {
                if let Some(work) = recording.at_work.remove(&at) {
                    recording.end(work, Ending(Ok(outcome)));
                }
            }
            Event::InvokeFailed { error, .. } => {
                if let Some(work) = recording.at_work.remove(&at) {
                    recording.fail(work, error);
                }
            }
            Event::TokenUsed(token) => recording.excerpts.redactor.add(token),
            Event::Detail(detail) => hear_detail(recording, at, detail),
            _ => {}
        }
    }

    fn wants_details(&self) -> bool {
        true
    }
}

/// A part that is cut short has no last event.
impl Drop for Follower {
    fn drop(&mut self) {
        let mut recording = self.trace.recording();
        if let Some(at) = self.part.filter(|at| recording.parts[*at].state == State::Running) {
            recording.close(at, State::Cancelled);
        }
    }
}

fn hear_detail(recording: &mut Recording, at: usize, detail: &Detail<'_>) {
    match detail {
        Detail::Given(arguments) => recording.parts[at].arguments = Some(recording.excerpts.json(arguments)),
        Detail::Passed { target, signature, invoke, values } => {
            let (mask, mut passed) = (Value::from(MASK), IndexMap::new());
            for ((parameter, argument), value) in signature.parameters.iter().zip(&invoke.arguments).zip(*values) {
                let Some(value) = value.as_deref() else { continue };
                let is_secret = argument.value.holds_secret() && value.is_string();
                if is_secret {
                    derived::hide_differences(&mut recording.excerpts.redactor, value, &mask);
                }
                passed.insert(&*parameter.name, if is_secret { &mask } else { value });
            }
            recording.parts[at].target = Some((*target).to_owned());
            recording.parts[at].passed = (!passed.is_empty()).then(|| recording.excerpts.json(&Members(passed)));
        }
        Detail::Invoking(invocation) => begin_work(recording, at, invocation),
        Detail::Gave(result) => recording.parts[at].result = Some(recording.excerpts.json(result)),
        Detail::Printed(text) => recording.parts[at].printed = Some(recording.excerpts.text(text.as_bytes())),
        Detail::Skipped { step, path, condition } => {
            let (text, is_slip) = misses::unmet(*condition, "did not hold", &recording.excerpts.redactor);
            if let Some(skipped) = recording.open(of_step(Some(at), step, *path, State::Skipped)) {
                recording.note(skipped, text, is_slip, None);
            }
        }
        Detail::Restored { step, path } => {
            let part = of_step(Some(at), step, *path, State::Restored);
            if recording.met_earlier(&part).is_none() {
                recording.open(part);
            }
        }
        Detail::DidNotHold(unmet) => {
            let (text, is_slip) = misses::unmet(*unmet, "did not hold", &recording.excerpts.redactor);
            recording.note(at, text, is_slip, None);
        }
        Detail::HadNoValue(unmet) => {
            recording.note(at, misses::unmet(*unmet, "found nothing", &recording.excerpts.redactor).0, true, None);
        }
        Detail::NotLookedUp { index, field, wanted } => {
            recording.note(at, misses::lookup(index, field, wanted, &recording.excerpts.redactor), true, None);
        }
        Detail::Missed { path, within, written, line } => {
            if let Some(text) = misses::mapping(path, *within, *written) {
                recording.note(at, text, true, line.and_then(Place::of));
            }
        }
    }
}

fn of_step(parent: Option<usize>, step: &Step, path: &dyn Display, state: State) -> Part {
    let (name, label, place) = (path.to_string(), step.node.kind(), Place::of(&step.line));
    Part { parent, kind: Kind::Step, name, label, place, state, ..Part::default() }
}

/// What goes through the transport needs no part of its own, since it is heard request by request.
fn begin_work(recording: &mut Recording, at: usize, invocation: &Invocation<'_>) {
    derived::hide(&mut recording.excerpts.redactor, invocation);
    let named = (!invocation.upstream.uses_transport).then(|| invocation.named());
    let Some(Ok((named, arguments))) = named else { return };
    let statement = named.text.as_ref().map(|text| recording.excerpts.text(text.trim_end().as_bytes()));
    let request = Some(Message { body: Some(recording.excerpts.json(&arguments)), ..Message::default() });
    let (name, label) = (invocation.callee.name.to_string(), invocation.upstream.protocol);
    let work = recording.open(Part {
        parent: Some(at),
        kind: Kind::Upstream,
        name,
        label,
        statement,
        request,
        ..Part::default()
    });
    recording.at_work.extend(work.map(|work| (at, work)));
}

/// Borrowed values, written as a JSON object.
struct Members<'m>(IndexMap<&'m str, &'m Value>);

impl serde::Serialize for Members<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(&self.0)
    }
}
