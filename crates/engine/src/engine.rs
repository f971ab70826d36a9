//! The one way in. Every adapter and command, `forward`, `call-tool` and code mode go through [`Engine::invoke`].

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use futures_util::FutureExt;
use futures_util::future::join_all;
use http::StatusCode;
use naftiko_plan::{Callee, Catalogue, Id, Operation, Scripting, Secrets, Table, Upstream};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::arguments::{self, ArgumentCheck, CachedValidator};
use crate::audit::{AuditLog, AuditedCall};
use crate::call_log::CallLog;
use crate::flow::Run;
use crate::formats::Decoder;
use crate::requests::Requests;
use crate::script::{Policy, PythonRunner};
use crate::telemetry::CallSpans;
use crate::throttle::{Limiters, UpstreamLoad};
use crate::writes::Writes;
use crate::{
    Arguments, Call, CallError, Clock, Connector, Ending, ErrorKind, Event, Network, Outcome, Subscriber, Subscribers,
    Transport, masking,
};

#[derive(Clone)]
pub struct Settings {
    /// Every HTTP request leaves through this. Tests and dry runs replace it and the clock, and nothing else.
    pub transport: Arc<dyn Transport>,
    pub clock: Arc<Clock>,
    pub connectors: Vec<Arc<dyn Connector>>,
    /// Beside the log and the traces, which subscribe by themselves.
    pub subscribers: Vec<Arc<dyn Subscriber>>,
    pub audit_log: Option<Arc<AuditLog>>,
    /// A dry run or a test case, of which the log and the metrics hear nothing.
    pub is_rehearsal: bool,
    /// Runs Python script steps, on this machine.
    pub python: Option<Arc<dyn PythonRunner>>,
    pub limits: Limits,
    pub limiters: Limiters,
    /// The PEM certificates that the transport trusts beside the system's, for connectors that do not use it.
    pub extra_roots: String,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// One upstream reply after decoding, or all the pages of one.
    pub max_reply_bytes: usize,
    /// Of arguments and of replies.
    pub max_json_depth: usize,
    pub max_calls_in_flight: usize,
    /// Of one call, with its pages, retries and redirects.
    pub max_requests: usize,
    pub argument_check: ArgumentCheck,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            transport: Arc::new(Network::default()),
            clock: Arc::default(),
            connectors: Vec::new(),
            subscribers: Vec::new(),
            audit_log: None,
            is_rehearsal: false,
            python: None,
            limits: Limits::default(),
            limiters: Limiters::default(),
            extra_roots: String::new(),
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Limits {
            max_reply_bytes: 64 << 20,
            max_json_depth: 100,
            max_calls_in_flight: 1024,
            max_requests: 1000,
            argument_check: ArgumentCheck::All,
        }
    }
}

/// Runs the operations of one catalogue. What it builds or counts on the way, it keeps in tables by the catalogue's ids.
pub struct Engine {
    catalogue: Arc<Catalogue>,
    secrets: Arc<Secrets>,
    settings: Settings,
    subscribers: Subscribers,
    slots: Semaphore,
    validators: Table<Operation, CachedValidator>,
    policies: Table<Scripting, Arc<Policy>>,
    pub(crate) connectors: Table<Upstream, Option<Arc<dyn Connector>>>,
    pub(crate) loads: Table<Upstream, OnceLock<Box<UpstreamLoad>>>,
    pub(crate) decoders: Table<Callee, CachedDecoder>,
}

type CachedDecoder = OnceLock<Box<Result<Decoder, String>>>;

impl Engine {
    /// Does no I/O.
    pub fn new(catalogue: Arc<Catalogue>, secrets: Arc<Secrets>, mut settings: Settings) -> Self {
        let (tables, limits) = (&catalogue.tables, &mut settings.limits);
        limits.max_calls_in_flight = limits.max_calls_in_flight.min(Semaphore::MAX_PERMITS);
        let own: [Arc<dyn Subscriber>; 2] = [Arc::new(CallLog), Arc::new(CallSpans)];
        let own = own.into_iter().filter(|_| !settings.is_rehearsal);
        Engine {
            slots: Semaphore::new(limits.max_calls_in_flight),
            subscribers: Subscribers(own.chain(settings.subscribers.drain(..)).collect()),
            validators: tables.operations.map(|_| OnceLock::new()),
            policies: tables.scripting.map(|declared| Arc::new(Policy::new(declared))),
            connectors: tables
                .upstreams
                .map(|it| settings.connectors.iter().find(|known| known.protocol() == it.protocol).cloned()),
            loads: tables.upstreams.map(|_| OnceLock::new()),
            decoders: tables.callees.map(|_| OnceLock::new()),
            catalogue,
            secrets,
            settings,
        }
    }

    /// The stack around a call. `operation` is one of this catalogue's, and `arguments` go by `Input::name`.
    ///
    /// The adapter has identified the caller by now: it made `call`. Subscribers are told first and last, so that
    /// they hear of a refusal and of a hang-up too. Who may call, and how often, comes before the arguments are
    /// checked, so that a refusal tells a stranger nothing of them. Approval comes after that, so that it shows the
    /// arguments as they will be used, and before the slot, which a call that waits must not hold.
    pub async fn invoke(&self, operation: &Operation, arguments: Arguments, call: &Call) -> Result<Outcome, CallError> {
        let running = RunningCall::begin(self, operation, call, Some(&arguments));
        running.subscribers.detail(crate::Detail::Given(&arguments));
        let writes = Writes::default();
        let result = {
            // It is pinned here, since each wrapper below would otherwise hold a copy of it.
            let work = pin!(async {
                call.authorize(operation)?;
                call.count(operation)?;
                let ignored = call.compact.and_then(|_| arguments::ignored(operation, &arguments));
                let validator = &self.validators[operation.id];
                let inputs = arguments::check(operation, validator, arguments, call.entrance, self)?;
                if self.seek_approval(operation, &inputs, call)? {
                    running.audit.iter().for_each(|audit| audit.note_approval());
                }
                if operation.asks && call.journal.is_none() {
                    return Err(CallError::cannot_ask(operation));
                }
                let _slot = match &call.journal {
                    // A task that was promised, or a call that was answered, cannot be told to start again.
                    Some(journal) if journal.is_owed() && !call.entrance.is_nested() => {
                        Box::pin(self.slots.acquire()).await.ok()
                    }
                    _ => self.take_slot(call)?,
                };
                let run = Run {
                    engine: self,
                    operation,
                    call,
                    subscribers: &running.subscribers,
                    deadline: None,
                    writes: &writes,
                    audit: running.audit.as_deref(),
                    requests: &Requests::new(self.limits().max_requests),
                    path: None,
                };
                run.operation(inputs, ignored).await
            });
            match call.cancel.run_until_cancelled(AssertUnwindSafe(work).catch_unwind()).await {
                Some(Ok(result)) => result,
                Some(Err(_)) => Err(CallError::internal("a bug in naftiko-rs ended this call; see its log")),
                None => Err(CallError::cancelled()),
            }
        };
        let result = result.map_err(|mut error| {
            error.writes.splice(..0, writes.list());
            masking::mask_error(error, self.secrets.redactor())
        });
        running.end(Ending(result.as_ref()));
        if let Some(log) = self.audit_log() {
            Box::pin(log.catch_up()).await;
        }
        result
    }

    /// For a call that is refused before it gets to [`Engine::invoke`]: tells all who would have heard of it there.
    pub async fn refuse(&self, operation: &Operation, call: &Call, error: CallError) -> CallError {
        RunningCall::begin(self, operation, call, None).end(Ending(Err(&error)));
        if let Some(log) = self.audit_log() {
            log.catch_up().await;
        }
        error
    }

    /// Takes a call with a journal as far as its first upstream call or script, and tells no subscriber. It fails if the
    /// arguments are wrong, or if a question that opens the call has not been accepted.
    pub async fn open(&self, operation: &Operation, arguments: Arguments, call: &Call) -> Result<(), CallError> {
        let Some(journal) = &call.journal else { return Ok(()) };
        call.authorize(operation)?;
        let inputs = arguments::check(operation, &self.validators[operation.id], arguments, call.entrance, self)?;
        self.seek_approval(operation, &inputs, call)?;
        let (subscribers, writes, requests) = (&Subscribers::default(), &Writes::default(), &Requests::new(1));
        let run = Run {
            engine: self,
            operation,
            call,
            subscribers,
            deadline: None,
            writes,
            audit: None,
            requests,
            path: None,
        };
        journal.set_paused(true);
        let ended = Box::pin(run.operation(inputs, None)).await;
        journal.set_paused(false);
        // Any other failure is met again when the call is made, and is then logged and masked.
        ended.err().filter(|error| matches!(error.kind, ErrorKind::Waiting | ErrorKind::Declined)).map_or(Ok(()), Err)
    }

    /// Counts against the caller's `rateLimit` a call that [`Engine::invoke`] will take for one that goes on, as it does
    /// a task. Subscribers hear of a refusal.
    pub fn count_ahead(&self, operation: &Operation, call: &Call) -> Result<(), CallError> {
        let counted = call.rate_limit.as_ref().map_or(Ok(()), |limit| limit.count(call));
        counted.inspect_err(|refusal| RunningCall::begin(self, operation, call, None).end(Ending(Err(refusal))))
    }

    /// A nested call runs in the slot of the call around it.
    fn take_slot(&self, call: &Call) -> Result<Option<SemaphorePermit<'_>>, CallError> {
        (!call.entrance.is_nested()).then(|| self.slots.try_acquire()).transpose().map_err(|_| {
            let most = self.limits().max_calls_in_flight;
            let message = format!("{most} calls are in flight already; try again soon, or raise `--max-calls`");
            CallError::refused(StatusCode::SERVICE_UNAVAILABLE, message).because("`--max-calls` is reached")
        })
    }

    pub fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    pub fn limits(&self) -> &Limits {
        &self.settings.limits
    }

    /// Our own requests use it too, such as those to an authorization server, for the same proxies and certificates.
    pub fn transport(&self) -> &Arc<dyn Transport> {
        &self.settings.transport
    }

    pub fn limiters(&self) -> &Limiters {
        &self.settings.limiters
    }

    /// See [`Connector::start`].
    pub async fn start(&self) {
        join_all(self.settings.connectors.iter().map(|connector| connector.start(self))).await;
    }

    /// See [`Connector::close`].
    pub async fn close(&self) {
        join_all(self.settings.connectors.iter().map(|connector| connector.close())).await;
    }

    pub fn clock(&self) -> &Clock {
        &self.settings.clock
    }

    pub fn script_policy(&self, id: Id<Scripting>) -> &Arc<Policy> {
        &self.policies[id]
    }

    pub(crate) fn audit_log(&self) -> Option<&Arc<AuditLog>> {
        self.settings.audit_log.as_ref()
    }

    pub(crate) fn python(&self) -> Option<&dyn PythonRunner> {
        self.settings.python.as_deref()
    }

    pub fn calls_in_flight(&self) -> usize {
        self.limits().max_calls_in_flight - self.slots.available_permits()
    }
}

/// Tells a call's subscribers how it ended, also when its future is dropped.
struct RunningCall<'r> {
    operation: &'r Operation,
    call: &'r Call,
    subscribers: Subscribers,
    audit: Option<Arc<AuditedCall>>,
    began: Instant,
}

impl<'r> RunningCall<'r> {
    fn begin(engine: &Engine, operation: &'r Operation, call: &'r Call, given: Option<&Arguments>) -> Self {
        let begun = Event::CallBegun { operation, call };
        let mut subscribers = engine.subscribers.begin(&begun);
        subscribers.0.extend(call.outer_subscribers.begin(&begun).0);
        let audit = engine.audit_log().map(|log| AuditedCall::begin(log, engine, operation, call, given));
        subscribers.0.extend(audit.as_ref().map(AuditedCall::subscriber));
        RunningCall { operation, call, subscribers, audit, began: Instant::now() }
    }

    fn end(mut self, ending: Ending<'_>) {
        self.tell_once(ending);
    }

    fn tell_once(&mut self, ending: Ending<'_>) {
        let (operation, call, took) = (self.operation, self.call, self.began.elapsed());
        std::mem::take(&mut self.subscribers).tell(&Event::CallEnded { operation, call, ending, took });
    }
}

impl Drop for RunningCall<'_> {
    fn drop(&mut self) {
        if !self.subscribers.0.is_empty() {
            self.tell_once(Ending(Err(&CallError::cancelled())));
        }
    }
}
