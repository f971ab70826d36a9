//! `run-code`: a sandbox in which every served tool is a function.

mod answer;
pub(crate) mod signature;
mod turns;

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use naftiko_engine::{Arguments, Bridge, Call, CallError, CodeRunner, Engine, Entrance, Outcome};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use answer::Answerer;
pub(crate) use turns::Turns;

use crate::directory::Directory;

/// How many calls of one run are in flight at once.
const WINDOW: usize = 16;

/// What sandboxed code sends. None of it is trusted.
#[derive(Deserialize)]
struct Message {
    run: String,
    /// A number, since it becomes part of a path.
    id: u64,
    name: Value,
    arguments: Value,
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
        let settings =
            json!({ "run": token, "prefix": reply_prefix(&token), "mediaType": Bridge::MEDIA_TYPE, "window": WINDOW });
        let prelude = prelude(arguments.get("language").and_then(Value::as_str).unwrap_or_default(), &settings);

        let (messages, incoming) = mpsc::channel(WINDOW);
        let (outgoing, files) = mpsc::channel(WINDOW);
        let run = self.runner.run(arguments, Bridge { prelude, messages, files }, self.call);
        tokio::pin!(run);
        // Calls that are still in flight when the code ends are dropped, and so cancelled.
        tokio::select! {
            outcome = &mut run => outcome,
            () = self.serve(&token, incoming, outgoing) => run.await,
        }
    }

    async fn serve(&self, token: &str, mut incoming: mpsc::Receiver<Value>, outgoing: mpsc::Sender<(String, Bytes)>) {
        let call = Call { entrance: Entrance::Nested, progress: None, ..self.call.clone() };
        let answerer = Answerer { engine: self.engine, directory: self.directory, call: &call };
        let (answerer, outgoing) = (&answerer, &outgoing);
        let mut in_flight = FuturesUnordered::new();
        let mut count = 0;
        loop {
            let message = tokio::select! {
                Some(()) = in_flight.next() => continue,
                message = incoming.recv(), if in_flight.len() < WINDOW => message,
            };
            let Some(message) = message else { return };
            let message = message.as_str().and_then(|text| serde_json::from_str::<Message>(text).ok());
            let Some(message) = message.filter(|message| message.run == token) else { continue };
            count += 1;
            in_flight.push(async move {
                let reply = match count > self.max_calls {
                    true => answer::past_the_cap(self.max_calls),
                    false => answerer.answer(&message.name, message.arguments).await,
                };
                // The receiver is gone only when the run is over.
                _ = outgoing.send((format!("{}{}", reply_prefix(token), message.id), reply.to_string().into())).await;
            });
        }
    }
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
