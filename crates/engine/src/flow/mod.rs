//! Runs a flow: its steps, and then its shape.

mod branches;
mod criteria;
mod extract;
mod extract_text;
mod formula;
mod invoke;
mod large;
mod lookup;
mod loops;
mod misses;
mod path;
mod ran;
mod resume;
mod shape;
mod steps;

use std::pin::{Pin, pin};
use std::sync::Arc;

use naftiko_plan::{Flow, Line, Node, Operation, OperationKind, Shape, Step};
use serde_json::{Map, Value};

use self::path::StepPath;
use crate::frame::Inputs;
use crate::heavy::LARGE;
use crate::requests::Requests;
use crate::writes::Writes;
use crate::{Call, CallError, Deadline, Engine, Entrance, Frame, Outcome, Payload, Reply, Subscribers, output_schema};

/// One call of one operation, as one part of it sees it.
#[derive(Clone, Copy)]
pub(crate) struct Run<'r> {
    pub engine: &'r Engine,
    pub operation: &'r Operation,
    pub call: &'r Call,
    pub subscribers: &'r Subscribers,
    pub deadline: Option<Deadline>,
    pub writes: &'r Writes,
    pub audit: Option<&'r crate::audit::AuditedCall>,
    pub requests: &'r Requests,
    /// The step at hand, if there is one.
    pub path: Option<&'r StepPath<'r>>,
}

impl Run<'_> {
    /// `remark` joins the result's notice.
    pub async fn operation(self, inputs: Inputs<'_>, remark: Option<String>) -> Result<Outcome, CallError> {
        let (Operation { flow, attach, kind, .. }, entrance) = (self.operation, self.call.entrance);
        crate::claims::check_needs(&self.operation.caller_needs, self.call)?;
        let frame = self.frame(flow, inputs);
        let attachments = frame.uris(attach)?;
        let mut reply = self.flow(flow, &frame, entrance.is_for_model()).await?;
        let read = if reply.is_large() { Box::pin(reply.read_large(self.engine)).await } else { Ok(()) };
        let mut outcome =
            read.and_then(|()| reply.into_outcome(self.engine)).map_err(|error| match flow.answering_step() {
                Some(last) => error.at(last.name.as_ref(), &last.line),
                None => error,
            })?;
        if let Some(schema) = self.schema_to_hold_to().filter(|_| *kind == OperationKind::Tool && !outcome.failed) {
            let held = match &mut outcome.payload {
                Payload::Json(result) => output_schema::conform(result, schema),
                Payload::JsonText(json) if json.len() >= LARGE && matches!(json.first(), Some(b'[' | b'{')) => {
                    Box::pin(output_schema::conform_text(json.clone(), schema.clone())).await.map(|held| *json = held)
                }
                _ => Ok(()),
            };
            match held.map_err(|error| error.at(None, &flow.line)) {
                Err(error) if entrance.is_by_hand() => {
                    outcome.add_notice(format!("over MCP this call would fail: {error}"));
                }
                held => held?,
            }
        }
        outcome.attachments.extend(attachments);
        remark.into_iter().for_each(|remark| outcome.add_notice(remark));
        Ok(outcome)
    }

    /// Only MCP clients check a result, and `call` and `test` show an author what those would get.
    fn schema_to_hold_to(&self) -> Option<&Value> {
        let is_checked = self.call.entrance == Entrance::Mcp || self.call.entrance.is_by_author();
        self.operation.output_schema.as_ref().filter(|_| is_checked)
    }

    fn frame<'f>(&'f self, flow: &'f Flow, inputs: Inputs<'f>) -> Frame<'f> {
        Frame::new(inputs, self.engine.secrets()).of_call(self.call).of_flow(flow)
    }

    fn step_name(self) -> Option<Arc<str>> {
        self.path.map(|path| path.to_string().into())
    }

    fn locate(self, error: CallError, line: &Line) -> CallError {
        error.at(self.step_name().as_ref(), line)
    }

    /// All but one plain call is boxed, which keeps the common future small.
    async fn flow(mut self, flow: &Flow, frame: &Frame<'_>, for_model: bool) -> Result<Reply, CallError> {
        self.deadline = Deadline::within(self.deadline, flow.deadline);
        let mut reply = match flow.steps.as_slice() {
            [] => Outcome::json(Map::new().into()).into(),
            [step @ Step { name: None, node: Node::Invoke(invoke), .. }] => {
                let for_model = for_model && matches!(flow.shape, Shape::PassThrough);
                let invoked = self.until_deadline(pin!(self.invoke(invoke, frame, for_model))).await;
                invoked.map_err(|error| self.locate(error, &step.line))?
            }
            _ => Box::pin(self.steps(flow, frame)).await?,
        };
        // Shaping would drop the error that the caller's code raised.
        if !reply.outcome.failed {
            self.tell_missed_mappings(flow, frame);
            let shaped = match &flow.shape {
                // An author who traces the call is shown where in the tree each path missed.
                Shape::Mapped(outputs) if reply.is_large() && !self.subscribers.want_details() => {
                    self.until_deadline(Box::pin(self.map_large(outputs, flow, &mut reply, frame)).as_mut()).await
                }
                _ => shape::apply(self, flow, &mut reply, frame),
            };
            shaped.map_err(|error| self.locate(error, &flow.line))?;
        }
        let Some(media_type) = &flow.media_type else { return Ok(reply) };
        if reply.is_large() {
            Box::pin(reply.read_large(self.engine)).await?;
        }
        let mut outcome = reply.into_outcome(self.engine)?;
        if let Payload::Binary(media) = &mut outcome.payload {
            media.media_type = media_type.to_string();
        }
        Ok(outcome.into())
    }

    /// Each step is timed by itself, and not the flow as a whole, so that the error can name the step that was running.
    async fn until_deadline<T>(
        self,
        work: Pin<&mut impl Future<Output = Result<T, CallError>>>,
    ) -> Result<T, CallError> {
        let Some(deadline) = self.deadline else { return work.await };
        // A timer looks at the time only once its work waits, and by then a write could have left.
        let result =
            if !deadline.has_passed() { Box::pin(tokio::time::timeout_at(deadline.at, work)).await.ok() } else { None };
        result.unwrap_or_else(|| Err(deadline.passed()))
    }
}
