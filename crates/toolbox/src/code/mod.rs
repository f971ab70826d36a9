//! `run-code`: a sandbox in which every served tool is a function.

mod answer;
mod positional;
pub(crate) mod signature;
mod turns;
mod unfinished;

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use naftiko_engine::{Arguments, Bridge, Call, CallError, CodeRunner, Engine, Entrance, Extent, Outcome};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use answer::Answerer;
pub(crate) use turns::Turns;
use unfinished::{Stage, Unfinished};

use crate::directory::Directory;

/// How many calls of one run are in flight at once.
const WINDOW: usize = 16;

/// What sandboxed code sends. None of it is trusted.
#[derive(Deserialize)]
struct Message {
    run: String,
    /// A number, since it becomes part of a path.
    id: u64,
    step: Step,
    #[serde(default)]
    name: Value,
    #[serde(default)]
    positional: Vec<Value>,
    #[serde(default)]
    keywords: Arguments,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Step {
    /// The call waits in the sandbox for a place in the window.
    Queued,
    Call,
    /// The code has taken the reply.
    Taken,
}

impl Message {
    fn of_run(token: &str, display: &Value) -> Option<Message> {
        serde_json::from_str::<Message>(display.as_str()?).ok().filter(|message| message.run == token)
    }

    /// `stage` is how far a call gets with this message.
    fn note(&self, unfinished: &mut Unfinished, stage: Stage) {
        let tool = self.name.as_str().unwrap_or_default();
        match self.step {
            Step::Queued => unfinished.begin(self.id, tool, Stage::Queued),
            Step::Call => unfinished.begin(self.id, tool, stage),
            Step::Taken => unfinished.finish(self.id),
        }
    }
}

pub(crate) struct Run<'a> {
    pub runner: &'a dyn CodeRunner,
    pub engine: &'a Engine,
    pub directory: &'a Directory,
    pub call: &'a Call,
    pub max_calls: usize,
}

impl Run<'_> {
    pub(crate) async fn start(&self, arguments: Arguments) -> Result<Outcome, CallError> {
        let mut token = [0; 16];
        getrandom::fill(&mut token).map_err(|error| CallError::internal(format!("no random numbers: {error}")))?;
        let token = hex::encode(token);
        let text = |name: &str| arguments.get(name).and_then(Value::as_str).unwrap_or_default();
        let mut settings =
            json!({ "run": token, "prefix": reply_prefix(&token), "mediaType": Bridge::MEDIA_TYPE, "window": WINDOW });
        if may_list_tools(text("code")) {
            settings["functions"] = self.functions().into();
        }
        let prelude = prelude(text("language"), &settings);

        let (messages, mut incoming) = mpsc::channel(WINDOW);
        let (outgoing, files) = mpsc::channel(WINDOW);
        let mut unfinished = Unfinished::default();
        let run = self.runner.run(arguments, Bridge { prelude, messages, files }, self.call);
        tokio::pin!(run);
        // Calls that are still in flight when the code ends are dropped, and so cancelled.
        let mut outcome = tokio::select! {
            outcome = &mut run => outcome,
            () = self.serve(&token, &mut incoming, outgoing, &mut unfinished) => run.await,
        }?;
        while let Ok(display) = incoming.try_recv() {
            if let Some(message) = Message::of_run(&token, &display) {
                message.note(&mut unfinished, Stage::Queued);
            }
        }
        if let Some(notice) = unfinished.notice(outcome.failed) {
            // A result that is not whole repeats its notice for clients that read only the structured one.
            outcome.extent = Extent::Cut;
            outcome.add_notice(notice);
        }
        Ok(outcome)
    }

    /// The names after `tools.`.
    fn functions(&self) -> Vec<String> {
        let open = self.directory.tools().filter(|(_, operation)| self.directory.is_open_to_code(operation));
        open.filter_map(|(name, _)| self.directory.function_name(name)).collect()
    }

    async fn serve(
        &self,
        token: &str,
        incoming: &mut mpsc::Receiver<Value>,
        outgoing: mpsc::Sender<(String, Bytes)>,
        unfinished: &mut Unfinished,
    ) {
        let call = Call { entrance: Entrance::Nested, progress: None, journal: None, ..self.call.clone() };
        let answerer = Answerer { engine: self.engine, directory: self.directory, call: &call };
        let (answerer, outgoing) = (&answerer, &outgoing);
        let mut in_flight = FuturesUnordered::new();
        let mut count = 0;
        loop {
            // The sandbox keeps to the window. The one place more lets us go on reading its other messages when the
            // window is full, or the run could not end.
            let display = tokio::select! {
                Some(id) = in_flight.next() => {
                    unfinished.answer(id);
                    continue;
                }
                display = incoming.recv(), if in_flight.len() <= WINDOW => display,
            };
            let Some(display) = display else { return };
            let Some(message) = Message::of_run(token, &display) else { continue };
            message.note(unfinished, Stage::UnderWay);
            let Message { step: Step::Call, id, name, positional, keywords, .. } = message else { continue };
            count += 1;
            in_flight.push(async move {
                let reply = match count > self.max_calls {
                    true => answer::past_the_cap(self.max_calls),
                    false => answerer.answer(&name, positional, keywords).await,
                };
                // The receiver is gone only when the run is over.
                _ = outgoing.send((format!("{}{id}", reply_prefix(token)), reply.to_string().into())).await;
                id
            });
        }
    }
}

/// Thousands of names are sent in only for code that does more with `tools` than call one, such as `dir(tools)`.
fn may_list_tools(code: &str) -> bool {
    code.split("tools").skip(1).any(|after| !after.starts_with('.') || after.starts_with(".__"))
}

fn reply_prefix(token: &str) -> String {
    format!("/tmp/.tool-replies/{token}-")
}

/// Other languages run without `tools`.
fn prelude(language: &str, settings: &Value) -> String {
    match language.trim().to_ascii_lowercase().as_str() {
        "" | "python" | "python3" | "py" => {
            // These JSON values are Python literals too. A namespace of its own keeps ours out of the user's.
            let source = Value::from(format!("{}\nbegin({settings})", include_str!("prelude.py")));
            format!("exec(compile({source}, '<tools>', 'exec'), {{'__name__': 'tools'}})")
        }
        "javascript" | "js" | "node" | "typescript" | "ts" => format!("({})({settings});", include_str!("prelude.js")),
        _ => String::new(),
    }
}
