//! Runs an operation's flow: its `with`, its action and its shape.

mod lookup;
mod shape;
mod steps;

use futures_util::future::BoxFuture;
use http::HeaderName;
use naftiko_plan::{Action, ConnectorCall, Flow, Operation, RawFormat, Request, Shape, Target};
use naftiko_template::Scope;

use crate::answer::Answer;
use crate::scope::{evaluate_all, fill_defaults, lay_over};
use crate::telemetry::{Span, failure};
use crate::upstream::Exchange;
use crate::{Call, CallError, ConnectorRequest, Engine, Forwarded, HttpReply, Outcome, Payload, masking, request};

const DEFAULT_MAX_BINARY_BYTES: usize = 10 << 20;

/// One call of one operation.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    pub engine: &'a Engine,
    pub operation: &'a Operation,
    pub call: &'a Call,
}

impl<'a> Run<'a> {
    pub async fn outcome(self, mut scope: Scope) -> Result<Outcome, CallError> {
        self.flow(&self.operation.flow, &mut scope, self.call.entrance.is_for_model()).await?.into_outcome()
    }

    /// All but a plain HTTP call is boxed, which keeps the common future small.
    async fn flow(self, flow: &'a Flow, scope: &mut Scope, for_model: bool) -> Result<Answer<'a>, CallError> {
        fill_defaults(&flow.defaults, scope);
        lay_over(&flow.with, scope)?;
        let for_model = for_model && matches!(flow.shape, Shape::PassThrough);
        let mut answer = match &flow.action {
            Action::Mock => Outcome::json(Scope::new().into()).into(),
            Action::Call(target) => self.target(target, scope, for_model).await?,
            Action::Steps(steps) => Box::pin(self.steps(steps, &flow.shape, scope)).await?,
            Action::Ref { name, flow } => self.function(name, flow, scope, for_model).await?,
            Action::Forward { .. } => {
                let message = format!("`{}` forwards HTTP requests, and cannot be called", self.operation.name);
                return Err(CallError::BadArguments(message));
            }
        };
        // Shaping would drop the error that the caller's code raised.
        if !answer.outcome.failed {
            shape::apply(&flow.shape, &mut answer, scope)?;
        }
        let Some(media_type) = &flow.media_type else { return Ok(answer) };
        let mut outcome = answer.into_outcome()?;
        if let Payload::Binary(media) = &mut outcome.payload {
            media.media_type = media_type.to_string();
        }
        Ok(outcome.into())
    }

    fn function<'s>(
        self,
        name: &'a str,
        flow: &'a Flow,
        scope: &'s mut Scope,
        for_model: bool,
    ) -> BoxFuture<'s, Result<Answer<'a>, CallError>>
    where
        'a: 's,
    {
        Box::pin(async move {
            let span = Span::part("aggregate.function", name);
            let answer = span.around(self.flow(flow, scope, for_model)).await;
            span.end(None, failure(&answer, |answer| answer.outcome.failed));
            answer
        })
    }

    async fn target(self, target: &'a Target, scope: &mut Scope, for_model: bool) -> Result<Answer<'a>, CallError> {
        let request = match target {
            Target::Http(request) => request,
            Target::Connector(target) => return Box::pin(self.connector(target, scope, for_model)).await,
        };
        fill_defaults(&request.defaults, scope);
        lay_over(&request.fixed, scope)?;
        let outgoing = request::build(request, scope, &self.call.headers)?;
        let exchange = self.exchange(request);
        match &request.paginate {
            Some(rule) => Box::pin(exchange.all_pages(outgoing, rule, scope, &self.call.headers)).await,
            None => Answer::of_reply(request, exchange.send(outgoing).await?, self.engine.limits.max_json_depth),
        }
    }

    async fn connector(self, target: &ConnectorCall, scope: &Scope, for_model: bool) -> Result<Answer<'a>, CallError> {
        let mut arguments = evaluate_all(&target.arguments, scope)?;
        arguments.retain(|_, value| !value.is_null());
        let request = ConnectorRequest { target, arguments, call: self.call, for_model };
        Ok(self.engine.connector(target)?.call(request).await?.into())
    }

    pub async fn forward(
        self,
        request: &'a Request,
        trusted: &[HeaderName],
        sent: Forwarded,
    ) -> Result<HttpReply, CallError> {
        let mut scope = Scope::new();
        lay_over(&self.operation.flow.with, &mut scope)?;
        lay_over(&request.fixed, &mut scope)?;
        let outgoing = request::forward::build(request, &scope, sent, &self.call.headers, trusted)?;
        let mut reply = self.exchange(request).send(outgoing).await?;
        reply.headers = request::forward::reply_headers(&reply.headers);
        if reply.is_error() {
            reply.body = masking::error_body(reply.body, &self.engine.redactor.load());
        }
        Ok(reply)
    }

    fn exchange(self, request: &'a Request) -> Exchange<'a> {
        let general = self.engine.limits.max_reply_bytes;
        let binary = request.max_binary_size.or(self.operation.max_binary_size).unwrap_or(DEFAULT_MAX_BINARY_BYTES);
        let (max_reply_bytes, limit_name) = match request.reply.format {
            Some(RawFormat::Binary) if binary < general => (binary, "maxBinarySize"),
            _ => (general, "--max-reply-size"),
        };
        Exchange { engine: self.engine, request, max_reply_bytes, limit_name }
    }
}
