//! An API on loopback that records what it is sent.

use std::sync::{Arc, Mutex};

use axum::http::HeaderMap;
use serde_json::Value;
use tokio::sync::oneshot;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// The path and query, as they were sent.
    pub target: String,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Request {
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|error| panic!("{error}: {}", self.text()))
    }
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn new(content_type: &str, body: impl Into<Vec<u8>>) -> Reply {
        Reply { status: 200, headers: Vec::new(), body: body.into() }.header("content-type", content_type)
    }

    pub fn json(value: Value) -> Reply {
        Reply::new("application/json", value.to_string())
    }

    pub fn status(self, status: u16) -> Reply {
        Reply { status, ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Reply {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }
}

pub struct Upstream {
    /// `http://127.0.0.1:PORT`
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
    _stop_on_drop: oneshot::Sender<()>,
}

impl Upstream {
    /// Answers every request with the same JSON.
    pub fn json(value: Value) -> Upstream {
        Upstream::start(move |_| Reply::json(value.clone()))
    }

    /// `answer` runs on a thread of its own for each request, so it may block.
    pub fn start(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Upstream {
        let (answer, requests) = (Arc::new(answer), Arc::new(Mutex::new(Vec::new())));
        let recorded = requests.clone();
        let handle = move |request: axum::extract::Request| async move {
            let (head, body) = request.into_parts();
            let body = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default().to_vec();
            let request =
                Request { method: head.method.to_string(), target: head.uri.to_string(), headers: head.headers, body };
            recorded.lock().unwrap().push(request.clone());
            let reply = tokio::task::spawn_blocking(move || answer(&request)).await.unwrap();
            let response = axum::http::Response::builder().status(reply.status);
            let response = reply.headers.iter().fold(response, |response, (name, value)| response.header(name, value));
            response.body(axum::body::Body::from(reply.body)).unwrap()
        };
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (stop, stopped) = oneshot::channel();
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
            runtime.block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener).unwrap();
                tokio::spawn(axum::serve(listener, axum::Router::new().fallback(handle)).into_future());
                let _ = stopped.await;
            });
            runtime.shutdown_background();
        });
        Upstream { url, requests, _stop_on_drop: stop }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    #[track_caller]
    pub fn last(&self) -> Request {
        self.requests().pop().expect("the upstream got no request")
    }
}
