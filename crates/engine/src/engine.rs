//! The one way in: every adapter and command calls through [`Engine`].

use std::panic::AssertUnwindSafe;
use std::pin::{Pin, pin};
use std::sync::Arc;

use arc_swap::ArcSwap;
use futures_util::FutureExt;
use http::StatusCode;
use naftiko_plan::{Action, ConnectorCall, Operation, Signature};
use naftiko_template::Redactor;
use tokio::sync::Semaphore;

use crate::call_log::CallLog;
use crate::flow::Run;
use crate::script::PythonRunner;
use crate::telemetry::{Span, failure};
use crate::upstream::Gates;
use crate::{
    Arguments, Call, CallError, Connector, Forwarded, HttpReply, Network, Outcome, Transport, arguments, masking,
};

#[derive(Clone)]
pub struct Settings {
    pub transport: Arc<dyn Transport>,
    pub connectors: Vec<Arc<dyn Connector>>,
    /// Runs Python script steps, on this machine.
    pub python: Option<Arc<dyn PythonRunner>>,
    /// The catalogue's.
    pub redactor: Redactor,
    pub limits: Limits,
    pub gates: Gates,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// One upstream reply after decoding, or all the pages of one.
    pub max_reply_bytes: usize,
    /// Of arguments and of replies.
    pub max_json_depth: usize,
    pub max_calls_in_flight: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            transport: Arc::new(Network::default()),
            connectors: Vec::new(),
            python: None,
            redactor: Redactor::default(),
            limits: Limits::default(),
            gates: Gates::default(),
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Limits { max_reply_bytes: 64 << 20, max_json_depth: 100, max_calls_in_flight: 1024 }
    }
}

pub struct Engine {
    pub(crate) transport: Arc<dyn Transport>,
    pub(crate) python: Option<Arc<dyn PythonRunner>>,
    pub(crate) limits: Limits,
    pub(crate) gates: Gates,
    pub(crate) redactor: ArcSwap<Redactor>,
    connectors: Vec<(Signature, Arc<dyn Connector>)>,
    slots: Semaphore,
}

impl Engine {
    /// Does no I/O.
    pub fn new(settings: Settings) -> Self {
        let Settings { transport, connectors, python, redactor, mut limits, gates } = settings;
        limits.max_calls_in_flight = limits.max_calls_in_flight.min(Semaphore::MAX_PERMITS);
        let connectors = connectors
            .iter()
            .flat_map(|connector| connector.signatures().into_iter().map(|signature| (signature, connector.clone())))
            .collect();
        let slots = Semaphore::new(limits.max_calls_in_flight);
        Engine { transport, python, limits, gates, redactor: ArcSwap::from_pointee(redactor), connectors, slots }
    }

    /// For a catalogue that was compiled after the engine was made.
    pub fn set_redactor(&self, redactor: Redactor) {
        self.redactor.store(Arc::new(redactor));
    }

    /// For our own requests, such as to an authorization server, which need the same proxies and certificates.
    pub fn transport(&self) -> Arc<dyn Transport> {
        self.transport.clone()
    }

    pub fn calls_in_flight(&self) -> usize {
        self.limits.max_calls_in_flight - self.slots.available_permits()
    }

    /// `arguments` go by `Input::name`. Text from a URL, a header or the command line is read as its input's type.
    pub async fn invoke(&self, operation: &Operation, arguments: Arguments, call: &Call) -> Result<Outcome, CallError> {
        let work = pin!(async {
            let scope = arguments::check(operation, arguments, call.entrance, self.limits.max_json_depth)?;
            Run { engine: self, operation, call }.outcome(scope).await
        });
        self.supervise(operation, call, work, |outcome| (outcome.status, outcome.failed)).await
    }

    /// Runs an operation whose action is `Forward`. The reply may have any status, and holds only headers that are
    /// fit to pass back.
    pub async fn forward(&self, operation: &Operation, sent: Forwarded, call: &Call) -> Result<HttpReply, CallError> {
        let work = pin!(async {
            let Action::Forward { request, trusted_headers } = &operation.flow.action else {
                return Err(CallError::Internal(format!("`{}` does not forward", operation.name)));
            };
            Run { engine: self, operation, call }.forward(request, trusted_headers, sent).await
        });
        self.supervise(operation, call, work, |reply| (reply.status, reply.is_error())).await
    }

    pub(crate) fn connector(&self, target: &ConnectorCall) -> Result<&dyn Connector, CallError> {
        self.connectors
            .iter()
            .find(|(known, _)| known.resource == target.resource && known.operation == target.operation)
            .map(|(_, connector)| &**connector)
            .ok_or_else(|| {
                CallError::Internal(format!("no connector runs `{}` of `{}` here", target.operation, target.resource))
            })
    }

    /// What every call gets: a slot, cancellation, a reply even after a panic, masked errors and a log line.
    /// `work` comes pinned, since each wrapper here would otherwise hold a copy of it.
    async fn supervise<T>(
        &self,
        operation: &Operation,
        call: &Call,
        work: Pin<&mut impl Future<Output = Result<T, CallError>>>,
        ending: fn(&T) -> (StatusCode, bool),
    ) -> Result<T, CallError> {
        let mut log = CallLog::start(operation, call);
        let is_tool = call.entrance.is_for_model() || call.entrance.is_nested();
        let span = if is_tool { Span::part("mcp.tool", &operation.name) } else { Span::NONE };
        let slot = (!call.entrance.is_nested()).then(|| self.slots.try_acquire());
        let result = if let Some(Err(_)) = slot {
            let most = self.limits.max_calls_in_flight;
            let message = format!("{most} calls are in flight already; try again soon, or raise `--max-calls`");
            Err(CallError::Refused { status: StatusCode::SERVICE_UNAVAILABLE, message })
        } else {
            match call.cancel.run_until_cancelled(AssertUnwindSafe(span.around(work)).catch_unwind()).await {
                Some(Ok(result)) => result,
                Some(Err(_)) => Err(CallError::Internal("a bug in naftiko-rs ended this call; see its log".to_owned())),
                None => Err(CallError::Cancelled),
            }
        };
        log.end(result.as_ref().map(ending));
        span.end(None, failure(&result, |done| ending(done).1));
        result.map_err(|error| masking::error(error, &self.redactor.load()))
    }
}

#[cfg(test)]
mod tests {
    use naftiko_plan::{Flow, Target};

    use super::*;
    use crate::ConnectorRequest;

    /// No file can make the real binary panic on purpose, so a connector does.
    struct Panicking;

    #[async_trait::async_trait]
    impl Connector for Panicking {
        fn signatures(&self) -> Vec<Signature> {
            vec![Signature::default()]
        }

        async fn call(&self, _: ConnectorRequest<'_>) -> Result<Outcome, CallError> {
            panic!("on purpose")
        }
    }

    #[tokio::test]
    async fn a_panic_fails_one_call_and_frees_its_slot() {
        let limits = Limits { max_calls_in_flight: 1, ..Limits::default() };
        let engine = Engine::new(Settings { connectors: vec![Arc::new(Panicking)], limits, ..Settings::default() });
        let flow = Flow { action: Action::Call(Target::Connector(Arc::default())), ..Flow::default() };
        let (broken, mock) = (Operation { flow: flow.into(), ..Operation::default() }, Operation::default());

        let error = engine.invoke(&broken, Arguments::new(), &Call::default()).await.unwrap_err();
        assert!(matches!(&error, CallError::Internal(message) if message.contains("a bug")), "{error}");
        assert!(engine.invoke(&mock, Arguments::new(), &Call::default()).await.is_ok());
    }

    /// Every adapter moves this future several times for each call, so its size is a cost.
    #[test]
    fn the_future_of_a_call_stays_small() {
        let (engine, operation, call) = (Engine::new(Settings::default()), Operation::default(), Call::default());
        let size = size_of_val(&engine.invoke(&operation, Arguments::new(), &call));
        assert!(size < 4096, "{size} bytes");
    }
}
