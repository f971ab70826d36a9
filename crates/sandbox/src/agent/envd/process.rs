//! The calls of `process.Process`.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{Json, Router, extract::State, http::HeaderMap, response::Response, routing::post};
use naftiko_e2b_wire::{
    header::CONNECT_TIMEOUT_MS,
    process::{
        self as wire, Input, InputRequest, ListResponse, ProcessEvent, ProcessResponse, SelectRequest, Selector,
        SignalRequest, StartRequest, UpdateRequest,
    },
};
use nix::sys::signal::Signal;
use serde_json::Value;

use super::{
    rpc::{Call, Code, Fault, done, stream_reply},
    running::Running,
};
use crate::{agent::Agent, lock, reply::header};

const PING: ProcessResponse = ProcessResponse { event: ProcessEvent::Keepalive {} };

struct Processes {
    agent: Arc<Agent>,
    started: Mutex<Vec<Arc<Running>>>,
}

type Shared = State<Arc<Processes>>;
type Done = Result<Json<Value>, Fault>;

impl Processes {
    fn live(&self) -> Vec<Arc<Running>> {
        lock(&self.started).iter().filter(|process| process.child.exit().is_none()).cloned().collect()
    }

    fn find(&self, selector: &Selector) -> Result<Arc<Running>, Fault> {
        let (found, name) = match selector {
            Selector::Pid(pid) => (self.live().into_iter().find(|it| it.info.pid == *pid), format!("pid {pid}")),
            Selector::Tag(tag) => {
                (self.live().into_iter().find(|it| it.info.tag.as_ref() == Some(tag)), format!("tag {tag}"))
            }
        };
        found.ok_or_else(|| Fault::new(Code::NotFound, format!("process with {name} not found")))
    }
}

pub fn routes(agent: Arc<Agent>) -> Router {
    Router::new()
        .route("/Start", post(start))
        .route("/Connect", post(connect))
        .route("/List", post(list))
        .route("/SendInput", post(send_input))
        .route("/CloseStdin", post(close_stdin))
        .route("/SendSignal", post(send_signal))
        .route("/Update", post(update))
        .with_state(Arc::new(Processes { agent, started: Mutex::default() }))
}

/// The timeout kills the process. Hanging up does not.
async fn start(State(processes): Shared, headers: HeaderMap, Call(request): Call<StartRequest>) -> Response {
    let milliseconds = header(&headers, CONNECT_TIMEOUT_MS).and_then(|text| text.parse().ok());
    let time_limit = milliseconds.filter(|&milliseconds| milliseconds > 0).map(Duration::from_millis);
    let events = Running::start(&processes.agent, request).map(|(process, outputs)| {
        let events = process.subscribe();
        lock(&processes.started).push(process.clone());
        tokio::spawn(async move {
            process.attend(&processes.agent, outputs, time_limit).await;
            lock(&processes.started).retain(|other| !Arc::ptr_eq(other, &process));
        });
        events
    });
    stream_reply(&headers, &PING, events)
}

async fn connect(State(processes): Shared, headers: HeaderMap, Call(request): Call<SelectRequest>) -> Response {
    stream_reply(&headers, &PING, processes.find(&request.process).map(|process| process.subscribe()))
}

async fn list(State(processes): Shared) -> Json<ListResponse> {
    Json(ListResponse { processes: processes.live().iter().map(|process| process.info.clone()).collect() })
}

async fn send_input(State(processes): Shared, Call(request): Call<InputRequest>) -> Done {
    let (Input::Stdin(bytes) | Input::Pty(bytes)) = request.input;
    processes.find(&request.process)?.write(&bytes).await.map(|()| done())
}

async fn close_stdin(State(processes): Shared, Call(request): Call<SelectRequest>) -> Done {
    processes.find(&request.process)?.close_input().await.map(|()| done())
}

async fn send_signal(State(processes): Shared, Call(request): Call<SignalRequest>) -> Done {
    let process = processes.find(&request.process)?;
    if request.signal == wire::Signal::Kill {
        process.child.signal(Signal::SIGKILL);
        // So that a caller who looks straight afterwards finds it gone.
        process.child.wait().await;
    } else {
        process.child.signal(Signal::SIGTERM);
    }
    Ok(done())
}

async fn update(State(processes): Shared, Call(request): Call<UpdateRequest>) -> Done {
    let process = processes.find(&request.process)?;
    request.pty.map_or(Ok(()), |pty| process.resize(pty.size)).map(|()| done())
}
