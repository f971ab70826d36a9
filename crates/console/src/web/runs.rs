//! The console's own calls. They go through [`Engine::invoke`] like any other, and report as they go.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use naftiko_engine::{Arguments, Call, CallError, Engine, ErrorKind, Journal, Outcome, Progress, Subscribers};
use naftiko_plan::Operation;
use serde_json::{Value, json};
use tokio::sync::{Notify, mpsc};
use tokio_util::sync::CancellationToken;

use super::history::{Entry, Via};
use super::watcher::Keeper;
use super::{Served, Shared, held, result};

/// More than code may draw and print in one run.
const MAX_RESULT_BYTES: usize = 48 << 20;

/// Those that are under way, by the number of their entry.
#[derive(Default)]
pub(super) struct Runs(Mutex<HashMap<u64, Arc<Controls>>>);

struct Controls {
    cancel: CancellationToken,
    journal: Option<Arc<Journal>>,
    answered: Notify,
}

pub(super) struct Run {
    pub served: Arc<Served>,
    pub operation: Arc<Operation>,
    pub arguments: Arguments,
    pub is_dry: bool,
    /// To the page. If that stops listening, the call is cancelled.
    pub news: mpsc::Sender<Value>,
}

impl Runs {
    pub fn cancel(&self, number: u64) {
        held(&self.0).get(&number).into_iter().for_each(|run| run.cancel.cancel());
    }

    /// `responses` are MCP's `inputResponses`. After an error the questions are still open.
    pub fn answer(&self, number: u64, responses: &BTreeMap<String, Value>) -> Result<(), String> {
        let run = held(&self.0).get(&number).cloned().ok_or("this call has ended")?;
        let journal = run.journal.as_ref().ok_or("this call asks nothing")?;
        journal.notes().dialogue.take_responses(responses)?;
        run.answered.notify_one();
        Ok(())
    }
}

impl Run {
    pub async fn work(self, call: Call, shared: Arc<Shared>) {
        let (sender, mut progress) = mpsc::channel(64);
        let mut call = Call { progress: Some(sender), journal: self.operation.asks.then(Arc::default), ..call };
        let via = if self.is_dry { Via::DryRun } else { Via::Console };
        let entry = shared.history.add(self.served.engine.catalogue(), &self.operation, &call, via, &self.served.files);
        call.outer_subscribers = Subscribers(vec![Arc::new(Keeper::new(&shared.history, entry.clone()))]);
        let controls = Controls { cancel: call.cancel.clone(), journal: call.journal.clone(), answered: Notify::new() };
        let controls = Arc::new(controls);
        held(&shared.runs.0).insert(entry.number, controls.clone());
        self.tell(json!({"began": entry.number})).await;

        let dry_engine = self.is_dry.then(|| self.served.workbench.dry_engine(&self.operation));
        let ending = loop {
            let ending =
                self.round(dry_engine.as_ref().unwrap_or(&self.served.engine), &call, &entry, &mut progress).await;
            let is_waiting = ending.as_ref().is_err_and(|error| error.kind == ErrorKind::Waiting);
            if !is_waiting || !self.ask(&controls).await {
                break ending;
            }
        };
        held(&shared.runs.0).remove(&entry.number);

        let (mut ended, redactor) = (super::api::describe_call(&entry, &self.served), entry.trace.redactor());
        match ending {
            Ok(outcome) => ended["result"] = result::describe(&outcome, MAX_RESULT_BYTES, &redactor).into(),
            Err(error) => {
                // One that has a line comes from a step, and is no fault of a field.
                let is_about_fields = error.kind == ErrorKind::BadArguments && error.line.is_none();
                ended["error"] =
                    json!({"message": redactor.mask(&error.to_string()), "isAboutFields": is_about_fields});
            }
        }
        self.tell(json!({"ended": ended})).await;
    }

    async fn round(
        &self,
        engine: &Engine,
        call: &Call,
        entry: &Entry,
        progress: &mut mpsc::Receiver<Progress>,
    ) -> Result<Outcome, CallError> {
        let mut work = std::pin::pin!(engine.invoke(&self.operation, self.arguments.clone(), call));
        let ending = loop {
            tokio::select! {
                ending = &mut work => break ending,
                Some(piece) = progress.recv() => self.pass_on(piece, entry).await,
                () = self.news.closed(), if !call.cancel.is_cancelled() => call.cancel.cancel(),
            }
        };
        while let Ok(piece) = progress.try_recv() {
            self.pass_on(piece, entry).await;
        }
        ending
    }

    /// Puts the open questions and waits. False if there are none.
    async fn ask(&self, Controls { cancel, journal, answered }: &Controls) -> bool {
        let Some(questions) = journal.as_ref().map(|journal| journal.waiting()).filter(|open| !open.is_empty()) else {
            return false;
        };
        self.tell(json!({"questions": questions})).await;
        // After a cancellation the next round ends at once, and the history hears of it.
        tokio::select! {
            () = answered.notified() => {}
            () = cancel.cancelled() => {}
            () = self.news.closed() => cancel.cancel(),
        }
        true
    }

    async fn pass_on(&self, piece: Progress, entry: &Entry) {
        let stream = match piece {
            Progress::Stdout(_) => "stdout",
            Progress::Stderr(_) => "stderr",
            Progress::Status(_) | Progress::Count { .. } => "status",
        };
        self.tell(json!({stream: entry.trace.redactor().mask(&piece.into_text())})).await;
    }

    async fn tell(&self, news: Value) {
        self.news.send(news).await.ok();
    }
}
