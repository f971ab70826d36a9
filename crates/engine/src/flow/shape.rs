//! Builds a result in the shape that the file declares.

use std::sync::Arc;

use http::StatusCode;
use naftiko_plan::{Callee, Extract, Flow, Id, Invoke, Line, Shape, Step};
use serde_json::{Map, Value};

use super::Run;
use super::extract::{Extractor, needs_a_body, path_of};
use crate::{CallError, Frame, Payload, Reply};

pub(super) fn apply(run: Run<'_>, flow: &Flow, reply: &mut Reply, frame: &Frame<'_>) -> Result<(), CallError> {
    let shaped = match &flow.shape {
        Shape::PassThrough => None,
        Shape::Mapped(outputs) => mapped(run, outputs, &flow.line, reply, frame)?,
        Shape::Assembled(members) => {
            let mut result = Map::new();
            for (target, value) in members {
                frame.evaluate(value)?.into_iter().for_each(|value| write_at(&mut result, target, value.into_owned()));
            }
            Some(result.into())
        }
    };
    let Some(shaped) = shaped else { return Ok(()) };
    // These statuses cannot carry the body that there now is.
    if matches!(reply.outcome.status.as_u16(), 204 | 205 | 304) {
        reply.outcome.status = StatusCode::OK;
    }
    reply.replace(shaped);
    Ok(())
}

/// None where the reply stays as it came.
fn mapped(
    run: Run<'_>,
    outputs: &[Extract],
    line: &Line,
    reply: &mut Reply,
    frame: &Frame<'_>,
) -> Result<Option<Value>, CallError> {
    let lone_path = if let [only] = outputs { path_of(only).filter(|path| !path.is_root()) } else { None };
    let root = match (reply.tree(run.engine)?, lone_path, &reply.outcome.payload) {
        (Some(root), ..) => root,
        (None, Some(path), Payload::Text { .. }) => {
            reply
                .outcome
                .add_notice(format!("the mapping `{path}` found nothing, since the reply is plain text (at {line})"));
            return Ok(Some(Value::Null));
        }
        // An object of nulls would hide that the reply was empty, text or a file.
        _ if outputs.iter().all(needs_a_body) => return Ok(None),
        _ => Value::Null,
    };
    let extractor =
        Extractor { headers: &reply.headers, from_xml: reply.from_xml, frame, subscribers: run.subscribers, line };
    if let [only] = outputs {
        // Its author chose what callers see, so a slip in the path must not show them everything.
        let value = extractor.take(only, &root)?;
        let is_miss = |path: &&naftiko_template::JsonPath| match value {
            Value::Null => path.select(&root) != Some(Value::Null),
            _ => !reply.from_xml && !path.starts_in(&root),
        };
        if let Some(path) = path_of(only).filter(is_miss) {
            reply.outcome.add_notice(format!("the mapping `{path}` found nothing that fits in the reply (at {line})"));
        }
        return Ok(Some(value));
    }
    let mut empty_list = None;
    for output in outputs {
        match extractor.take(output, &root)? {
            Value::Null => {}
            value if path_of(output).is_some_and(|path| !path.starts_in(&root)) => _ = empty_list.get_or_insert(value),
            value => return Ok(Some(value)),
        }
    }
    Ok(empty_list)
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
    // Templates in the outputs read the callee's own parameters.
    let arguments =
        invoke.arguments.iter().map(|argument| caller.evaluate(&argument.value)).collect::<Result<_, _>>()?;
    let frame = &Frame::new(arguments, run.engine.secrets()).of_call(run.call);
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
    for element in &mut elements {
        let added = extractor.members(outputs, element)?;
        if let Value::Object(members) = element {
            members.extend(added);
        }
    }
    Ok(Some(elements.into()))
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
