//! One conversation with a server, from the greeting that finds the revision which both sides speak.

use std::io::ErrorKind;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use naftiko_engine::CallError;
use naftiko_template::Redactor;
use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, RunningService, serve_client_with_lifecycle};
use rmcp::transport::Transport;
use rmcp::{Peer, RoleClient};
use serde_json::json;
use tokio::sync::RwLock;
use tokio::time::{Instant, timeout};

use crate::discovery::Listing;
use crate::exchange::Visit;
use crate::held;
use crate::link::child::{Child, Ended, Ending, Launch};
use crate::link::courier::Courier;
use crate::link::event_stream::EventStream;
use crate::link::routes::{Client, Inbox, Routed, Routes};
use crate::link::streamable::{self, HttpError};
use crate::settings::Settings;

/// The least time that a command has to start. `npx` and `uvx` may first have to download the server.
const START_TIME: Duration = Duration::from_secs(120);

type Service = RunningService<RoleClient, Client>;
type Greeted = Result<Session, Box<ClientInitializeError>>;

pub struct Session {
    pub peer: Peer<RoleClient>,
    pub routes: Arc<Routes>,
    pub courier: Option<Arc<Courier>>,
    pub ended: Option<Ended>,
    pub began: Instant,
    /// Present where a question does not say which call it belongs to. A call that may ask then runs alone.
    pub floor: Option<RwLock<()>>,
    pub listing: tokio::sync::Mutex<Option<Arc<Listing>>>,
    service: Mutex<Option<Service>>,
}

/// All that it takes to start a command, away from the call that needs it.
pub struct Start {
    pub name: Arc<str>,
    launch: Launch,
    settings: Settings,
    redactor: Redactor,
    limit: usize,
    patience: Duration,
}

impl Start {
    pub fn new(launch: &Launch, Visit { invocation, server, timeout, .. }: &Visit<'_>) -> Self {
        Start {
            name: server.name.clone(),
            launch: launch.clone(),
            settings: server.settings.clone(),
            redactor: invocation.engine.secrets().redactor().clone(),
            limit: invocation.engine.limits().max_reply_bytes,
            patience: START_TIME.max(*timeout),
        }
    }

    fn spawn(&self) -> Result<(Child, Ended), CallError> {
        Child::start(&self.launch, &self.name, &self.redactor, self.limit).map_err(|error| {
            let Launch { program, folder, .. } = &self.launch;
            let cause = match error.kind() {
                _ if !folder.is_dir() => format!("there is no folder {}", folder.display()),
                ErrorKind::NotFound if program.contains(' ') => {
                    format!("there is no program `{program}`; its arguments belong under `args`")
                }
                ErrorKind::NotFound => format!("there is no program `{program}`; install it, or give its whole path"),
                _ => format!("`{program}`: {error}"),
            };
            self.failure(&cause)
        })
    }

    fn failure(&self, cause: &str) -> CallError {
        CallError::unreachable(format!("the MCP server `{}` did not start: {cause}", self.name))
    }
}

fn pinned(settings: &Settings) -> Option<ProtocolVersion> {
    serde_json::from_value(json!(settings.revision)).ok()
}

/// The greetings to try in turn. `first` is the one for a server of which nothing is known.
fn greetings(settings: &Settings, first: ClientLifecycleMode) -> Vec<ClientLifecycleMode> {
    match pinned(settings) {
        Some(revision) if revision < ProtocolVersion::V_2026_07_28 => vec![ClientLifecycleMode::Initialize],
        Some(revision) => vec![ClientLifecycleMode::Discover { preferred_versions: vec![revision] }],
        None => vec![first, ClientLifecycleMode::Initialize],
    }
}

impl Session {
    /// A server that ends on a method which it does not know is started once more, and greeted the old way.
    pub async fn start(start: Start) -> Result<Arc<Session>, CallError> {
        let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
        let (mut cause, mut last) = (String::new(), None);
        for greeting in
            greetings(&start.settings, ClientLifecycleMode::Auto { preferred_versions, legacy_version: None })
        {
            let (child, ended) = start.spawn()?;
            let greeted = timeout(start.patience, Session::greet(child, &start.settings, greeting, false)).await;
            let error = match greeted {
                Ok(Ok(session)) => {
                    tokio::spawn(log_if_lost(start.name, ended.clone(), session.routes.clone()));
                    return Ok(Arc::new(Session { ended: Some(ended), ..session }));
                }
                Ok(Err(error)) => Some(error),
                Err(_) => None,
            };
            last = ended.wait().await;
            cause = match (error.as_deref(), &last) {
                (None, _) => {
                    format!("it gave no answer in {} s; does it speak MCP on stdout?", start.patience.as_secs())
                }
                (
                    Some(ClientInitializeError::ConnectionClosed(_) | ClientInitializeError::TransportError { .. }),
                    Some(ending),
                ) => format!("it ended ({}); the log has what it said", ending.status),
                (Some(error), _) => error.to_string(),
            };
            if error.is_none() {
                break;
            }
        }
        last.iter().for_each(|ending| log_ending(&start.name, ending));
        Err(start.failure(&cause))
    }

    pub async fn connect(visit: &Visit<'_>) -> Result<Arc<Session>, CallError> {
        let (engine, settings) = (visit.invocation.engine, &visit.server.settings);
        let courier = Courier::new(engine.limits().max_reply_bytes);
        let (inbox, notes) = Inbox::new();
        courier.set_helper(inbox);
        let greet = async {
            let mut failure = CallError::cancelled();
            let discover = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
            for greeting in greetings(settings, discover) {
                let transport = streamable::transport(courier.clone(), settings.takes_questions);
                match Session::greet(transport, settings, greeting, true).await.map_err(|it| explain(&it, visit)) {
                    Ok(session) => return Ok(session),
                    // The server may speak another revision.
                    Err(error) if error.kind == naftiko_engine::ErrorKind::BadReply => failure = error,
                    Err(error) if matches!(error.status().as_u16(), 400 | 404 | 405) => failure = error,
                    Err(error) => return Err(error),
                }
            }
            let Some(stream) = EventStream::open(courier.clone()).await else { return Err(failure) };
            Session::greet(stream, settings, ClientLifecycleMode::Initialize, false)
                .await
                .map_err(|it| explain(&it, visit))
        };
        let session = visit.running_errands(notes, greet).await?;
        Ok(Arc::new(Session { courier: Some(courier), ..session }))
    }

    async fn greet<T: Transport<RoleClient> + 'static>(
        transport: T,
        settings: &Settings,
        greeting: ClientLifecycleMode,
        has_a_stream_for_each: bool,
    ) -> Greeted {
        let capabilities = if settings.takes_questions { json!({"elicitation": {"form": {}}}) } else { json!({}) };
        let capabilities: ClientCapabilities = serde_json::from_value(capabilities).unwrap_or_default();
        let revision = pinned(settings).filter(|it| *it < ProtocolVersion::V_2026_07_28);
        let info = ClientConfig::new(capabilities, Implementation::new("naftiko-rs", env!("CARGO_PKG_VERSION")))
            .with_protocol_version(revision.unwrap_or(ProtocolVersion::V_2025_11_25));
        let routes = Arc::new(Routes::default());
        let (client, transport) =
            (Client { info, routes: routes.clone() }, Routed { transport, routes: routes.clone() });
        let service = Box::pin(serve_client_with_lifecycle(client, transport, greeting)).await.map_err(Box::new)?;
        let peer = service.peer().clone();
        let is_old = peer.peer_info().is_some_and(|info| info.protocol_version < ProtocolVersion::V_2026_07_28);
        Ok(Session {
            peer,
            routes,
            courier: None,
            ended: None,
            began: Instant::now(),
            floor: (settings.takes_questions && is_old && !has_a_stream_for_each).then(RwLock::default),
            listing: Default::default(),
            service: Mutex::new(Some(service)),
        })
    }

    pub fn is_open(&self) -> bool {
        !self.routes.has_ended.load(Ordering::Relaxed) && !self.peer.is_transport_closed()
    }

    /// No further call will use it. Those under way end as they will.
    pub fn give_up(&self) {
        self.routes.has_ended.store(true, Ordering::Relaxed);
    }

    /// Says how its process ended, if it had one.
    pub async fn close(&self) -> Option<Ending> {
        let service = held(&self.service).take();
        if let Some(service) = service {
            service.cancel().await.ok();
        }
        self.ended.as_ref()?.wait().await
    }
}

fn explain(error: &ClientInitializeError, visit: &Visit<'_>) -> CallError {
    if let ClientInitializeError::TransportError { error, .. } = error
        && let Some(HttpError::Client(error)) = error.error.downcast_ref()
    {
        return error.clone();
    }
    CallError::bad_reply(format!("`{}` did not answer as an MCP server does: {error}", visit.server.name))
}

async fn log_if_lost(name: Arc<str>, ended: Ended, routes: Arc<Routes>) {
    if let Some(ending) = ended.wait().await.filter(|_| routes.has_ended.load(Ordering::Relaxed)) {
        log_ending(&name, &ending);
    }
}

fn log_ending(name: &str, Ending { status, last_words, .. }: &Ending) {
    let said = if last_words.is_empty() { String::new() } else { format!(", and last said:\n{last_words}") };
    tracing::warn!("the MCP server `{name}` ended ({status}){said}");
}
