//! Builds a result in the shape that the file declares.

use std::sync::Arc;

use http::StatusCode;
use naftiko_plan::{Callee, Extract, Flow, Id, Invoke, Line, Mapping, Members, Shape, Step};
use naftiko_template::JsonPath;
use serde_json::{Map, Value};

use super::Run;
use super::extract::{Extractor, needs_a_body, path_of};
use crate::{CallError, Frame, Payload, Reply};

/// A reply's body, as a tree or as text.
pub(super) trait Source {
    fn take(&self, extract: &Extract) -> Result<Payload, CallError>;
    /// Whether the plain keys that the path starts with lead anywhere.
    fn starts(&self, path: &JsonPath) -> bool;
    fn has_null_at(&self, path: &JsonPath) -> Result<bool, CallError>;
}

impl Source for (&Extractor<'_>, &Value) {
    fn take(&self, extract: &Extract) -> Result<Payload, CallError> {
        self.0.take(extract, self.1).map(Payload::Json)
    }

    fn starts(&self, path: &JsonPath) -> bool {
        path.starts_in(self.1)
    }

    fn has_null_at(&self, path: &JsonPath) -> Result<bool, CallError> {
        Ok(path.select(self.1) == Some(Value::Null))
    }
}

pub(super) struct Chosen {
    /// None where the reply stays as it came.
    pub result: Option<Payload>,
    pub notice: Option<String>,
}

pub(super) fn apply(run: Run<'_>, flow: &Flow, reply: &mut Reply, frame: &Frame<'_>) -> Result<(), CallError> {
    let shaped = match &flow.shape {
        Shape::PassThrough => None,
        Shape::Mapped(outputs) => mapped(run, outputs, &flow.line, reply, frame)?,
        Shape::Assembled(members) => {
            let mut result = Map::new();
            for Mapping { target, value, .. } in members {
                frame.evaluate(value)?.into_iter().for_each(|value| write_at(&mut result, target, value.into_owned()));
            }
            Some(Payload::Json(result.into()))
        }
    };
    shaped.into_iter().for_each(|shaped| replace(reply, shaped));
    Ok(())
}

pub(super) fn replace(reply: &mut Reply, shaped: Payload) {
    // These statuses cannot carry the body that there now is.
    if matches!(reply.outcome.status.as_u16(), 204 | 205 | 304) {
        reply.outcome.status = StatusCode::OK;
    }
    (reply.unread, reply.outcome.payload) = (None, shaped);
}

/// None where the reply stays as it came.
fn mapped(
    run: Run<'_>,
    outputs: &[Extract],
    line: &Line,
    reply: &mut Reply,
    frame: &Frame<'_>,
) -> Result<Option<Payload>, CallError> {
    let lone_path = if let [only] = outputs { path_of(only).filter(|path| !path.is_root()) } else { None };
    let root = match (reply.tree(run.engine)?, lone_path, &reply.outcome.payload) {
        (Some(root), ..) => root,
        (None, Some(path), Payload::Text { .. }) => {
            reply
                .outcome
                .add_notice(format!("the mapping `{path}` found nothing, since the reply is plain text (at {line})"));
            return Ok(Some(Payload::Json(Value::Null)));
        }
        // An object of nulls would hide that the reply was empty, text or a file.
        _ if outputs.iter().all(needs_a_body) => return Ok(None),
        _ => Value::Null,
    };
    let extractor =
        Extractor { headers: &reply.headers, from_xml: reply.from_xml, frame, subscribers: run.subscribers, line };
    let Chosen { result, notice } = choose(&(&extractor, &root), outputs, reply.from_xml, line)?;
    notice.into_iter().for_each(|notice| reply.outcome.add_notice(notice));
    Ok(result)
}

/// Of several outputs, the first that is not null is the result.
pub(super) fn choose(
    body: &impl Source,
    outputs: &[Extract],
    from_xml: bool,
    line: &Line,
) -> Result<Chosen, CallError> {
    if let [only] = outputs {
        // Its author chose what callers see, so a slip in the path must not show them everything.
        let result = body.take(only)?;
        let missed = match (path_of(only), &result) {
            (Some(path), Payload::Json(Value::Null)) => (!body.has_null_at(path)?).then_some(path),
            (path, _) => path.filter(|path| !from_xml && !body.starts(path)),
        };
        let notice =
            missed.map(|path| format!("the mapping `{path}` found nothing that fits in the reply (at {line})"));
        return Ok(Chosen { result: Some(result), notice });
    }
    let mut empty_list = None;
    for output in outputs {
        match body.take(output)? {
            Payload::Json(Value::Null) => {}
            result if path_of(output).is_some_and(|path| !body.starts(path)) => _ = empty_list.get_or_insert(result),
            result => return Ok(Chosen { result: Some(result), notice: None }),
        }
    }
    Ok(Chosen { result: empty_list, notice: None })
}

/// What later steps see of a call: its `outputParameters` in place of an object, or added to each element of an array.
pub(super) fn step_result(
    run: Run<'_>,
    step: &Step,
    (callee, invoke): (Id<Callee>, &Invoke),
    reply: &mut Reply,
    caller: &Frame<'_>,
) -> Result<Option<Value>, CallError> {
    let (outputs, value) = (&run.engine.catalogue().tables.callees[callee].outputs, reply.value(run.engine)?);
    if outputs.is_empty() {
        return Ok(value.or_else(|| reply.base64()));
    }
    let frame = &callee_frame(run, invoke, caller)?;
    let extractor = Extractor {
        headers: &reply.headers,
        from_xml: reply.from_xml,
        frame,
        subscribers: run.subscribers,
        line: &step.line,
    };
    let Some(Value::Array(mut elements)) = value else {
        return Ok(Some(extractor.members(outputs, &value.unwrap_or_default())?.into()));
    };
    elements.iter_mut().try_for_each(|element| add_outputs(&extractor, outputs, element))?;
    Ok(Some(elements.into()))
}

/// Templates in a callee's outputs read its own parameters.
pub(super) fn callee_frame<'f>(
    run: Run<'f>,
    invoke: &'f Invoke,
    caller: &'f Frame<'_>,
) -> Result<Frame<'f>, CallError> {
    let arguments = invoke.arguments.iter().map(|argument| caller.evaluate(&argument.value));
    Ok(Frame::new(arguments.collect::<Result<_, _>>()?, run.engine.secrets()).of_call(run.call))
}

pub(super) fn add_outputs(extractor: &Extractor<'_>, outputs: &Members, element: &mut Value) -> Result<(), CallError> {
    let added = extractor.members(outputs, element)?;
    if let Value::Object(members) = element {
        members.extend(added);
    }
    Ok(())
}

fn write_at(object: &mut Map<String, Value>, target: &[Arc<str>], value: Value) {
    match target {
        [] => {}
        [key] => drop(object.insert(key.to_string(), value)),
        [key, rest @ ..] => {
            let slot = object.entry(&**key).or_insert(Value::Null);
            let mut inner = if let Value::Object(inner) = slot.take() { inner } else { Map::new() };
            write_at(&mut inner, rest, value);
            *slot = inner.into();
        }
    }
}
