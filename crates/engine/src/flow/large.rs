//! Shapes a large reply, and keeps of it what later steps read. This is done on another thread, and on its text.

use bytes::Bytes;
use http::HeaderMap;
use naftiko_plan::{Expr, Extract, Flow, Invoke, Line, Members, Secrets, Step, Target};
use naftiko_template::{JsonPath, RawJson, TreeMaker};
use serde_json::Value;

use super::Run;
use super::extract::Extractor;
use super::extract_text::TextExtractor;
use super::shape::{self, Chosen, Source};
use crate::frame::Parts;
use crate::heavy::{self, LARGE, Meter, Writer};
use crate::memory::{self, Charge};
use crate::{CallError, Frame, Payload, Reply, Subscribers, json_text};

/// What an [`Extractor`] borrows, in a form that can go to another thread.
struct Surroundings {
    headers: HeaderMap,
    from_xml: bool,
    subscribers: Subscribers,
    line: Line,
}

impl Surroundings {
    fn new(run: Run<'_>, reply: &Reply, line: &Line) -> Self {
        let (headers, subscribers) = (reply.headers.clone(), run.subscribers.clone());
        Surroundings { headers, from_xml: reply.from_xml, subscribers, line: line.clone() }
    }

    /// The extracts must have been through [`settle`], since the call's frame stays behind.
    fn extract<T>(&self, meter: &Meter, work: impl FnOnce(&TextExtractor<'_>) -> T) -> T {
        let (Surroundings { headers, from_xml, subscribers, line }, secrets) = (self, Secrets::default());
        let trees = Extractor { headers, from_xml: *from_xml, frame: &Frame::new(vec![], &secrets), subscribers, line };
        work(&TextExtractor { trees, meter })
    }
}

/// Puts its value in place of each expression.
fn settle<'e>(extracts: impl Iterator<Item = &'e mut Extract>, frame: &Frame<'_>) -> Result<(), CallError> {
    for expr in extracts.flat_map(Extract::exprs_mut) {
        *expr = frame.evaluate(expr)?.map_or(Expr::Absent, |value| Expr::constant(value.into_owned()));
    }
    Ok(())
}

impl Source for (&TextExtractor<'_>, RawJson<'_>) {
    fn take(&self, extract: &Extract) -> Result<Payload, CallError> {
        let (extractor, root) = *self;
        let mut out = Writer::new(extractor.meter, root.as_str().len());
        extractor.write(extract, root, &mut out)?;
        json_text::payload(out.finish())
    }

    fn starts(&self, path: &JsonPath) -> bool {
        path.starts_in_text(self.1)
    }

    fn has_null_at(&self, path: &JsonPath) -> Result<bool, CallError> {
        let (extractor, root) = *self;
        Ok(!path.gives_list() && path.one_in_text(root, false, extractor.meter)?.is_some_and(|found| found == "null"))
    }
}

impl Run<'_> {
    /// As [`shape::apply`], for a flow with these `outputs`.
    pub(super) async fn map_large(
        self,
        outputs: &[Extract],
        flow: &Flow,
        reply: &mut Reply,
        frame: &Frame<'_>,
    ) -> Result<(), CallError> {
        // Text and files leave nothing long to do.
        let Some(json) = reply.large_json(self.engine).await? else { return shape::apply(self, flow, reply, frame) };
        // One output always gives a result, so the original can go before that is written.
        if outputs.len() == 1 {
            reply.unread = None;
        }
        let (mut outputs, around) = (outputs.to_vec(), Surroundings::new(self, reply, &flow.line));
        settle(outputs.iter_mut(), frame)?;
        let Chosen { result, notice } = heavy::run(move |meter| {
            let root = json_text::raw(&json)?;
            around.extract(meter, |it| shape::choose(&(it, root), &outputs, around.from_xml, &around.line))
        })
        .await?;
        notice.into_iter().for_each(|notice| reply.outcome.add_notice(notice));
        result.into_iter().for_each(|result| shape::replace(reply, result));
        Ok(())
    }

    /// Gives a step's result, unless the frame needs no more than the parts of it that are put there.
    pub(super) async fn keep_large(
        self,
        step: &Step,
        (json, reply): (Bytes, &Reply),
        invoke: &Invoke,
        frame: &Frame<'_>,
    ) -> Result<Option<Value>, CallError> {
        let mut outputs = match invoke.target {
            Target::Callee(id) => self.engine.catalogue().tables.callees[id].outputs.clone(),
            Target::Function(_) => Vec::new(),
        };
        if !outputs.is_empty() {
            settle(outputs.iter_mut().map(|(_, extract)| extract), &shape::callee_frame(self, invoke, frame)?)?;
        }
        // A journal records the result, and an author who traces the call is shown it.
        let is_wanted_whole = self.call.journal.is_some() || self.subscribers.want_details();
        let paths = frame.flow().filter(|_| !is_wanted_whole).and_then(|flow| flow.paths_into(step.id));
        let mut around = Surroundings::new(self, reply, &step.line);
        let (result, parts, charge) = heavy::run(move |meter| {
            let json = match outputs.is_empty() {
                true => json,
                false => around.extract(meter, |it| with_outputs(it, &outputs, json_text::raw(&json)?))?,
            };
            let (root, mut charge) = (json_text::raw(&json)?, Charge::default());
            let Some(paths) = paths else { return Ok((Some(meter.tree(root, &mut charge)?), None, charge)) };
            // A path into a step knows by itself whether it is over XML.
            around.from_xml = false;
            let parts = around.extract(meter, |extractor| {
                let part = |path: JsonPath| {
                    let build = |found: Option<RawJson<'_>>| found.map(|it| meter.tree(it, &mut charge)).transpose();
                    extractor.find(&path, root, build).map(|found| (path, found))
                };
                paths.into_iter().map(part).collect::<Result<Parts, _>>()
            })?;
            Ok((None, Some(parts), charge))
        })
        .await?;
        if memory::is_heavy(result.iter().chain(parts.iter().flatten().filter_map(|(_, part)| part.as_ref()))) {
            heavy::step_aside().await;
        }
        frame.hold(step.id, parts, charge);
        Ok(result)
    }
}

/// As [`shape::step_result`]: the outputs in place of an object, or added to each element of an array.
fn with_outputs(extractor: &TextExtractor<'_>, outputs: &Members, root: RawJson<'_>) -> Result<Bytes, CallError> {
    let mut out = Writer::new(extractor.meter, LARGE + 2 * root.as_str().len());
    if !root.is_array() {
        extractor.members(outputs, root, &mut out)?;
        return Ok(out.finish());
    }
    out.raw("[")?;
    for element in root.elements() {
        out.separate()?;
        extractor.meter.with_tree(element, |mut element| {
            shape::add_outputs(&extractor.trees, outputs, &mut element)?;
            out.value(&element)
        })?;
    }
    out.raw("]")?;
    Ok(out.finish())
}
