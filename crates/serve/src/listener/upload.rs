//! A request whose body may be large.

use axum::body::Body;
use axum::response::Response;
use http_body_util::BodyExt;
use naftiko_engine::heavy::Movable;
use naftiko_engine::memory::Charge;
use std::cell::Cell;
use std::time::Duration;
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::time::timeout;

/// A peer that has sent nothing for this long has read its refusal, or never will.
const SILENCE: Duration = Duration::from_secs(2);

tokio::task_local! {
    static BUILT: Cell<Charge>;
}

/// Lets the answering leave the async workers, and keeps what was built from the body charged until the reply's end.
/// That can be long after its head, as when it is a stream of events.
pub(super) async fn answer(answering: impl Future<Output = Response>) -> Response {
    let answering = async { (Movable::new(Box::pin(answering), false).await, BUILT.with(Cell::take)) };
    let (response, charge) = BUILT.scope(Cell::default(), answering).await;
    if charge.is_empty() {
        return response;
    }
    // Of the ways to wrap a body, this one keeps its length known.
    response.map(|body| {
        Body::new(body.map_err(move |error| {
            let _until_sent = &charge;
            error
        }))
    })
}

pub(crate) fn keep_until_answered(charge: Charge) {
    BUILT.try_with(|built| built.set(charge)).ok();
}

/// Reads what is left of a refused body. Closing with that unread would reset the connection, and a client that sends
/// all before it reads would never see why.
pub(super) async fn discard_rest(stream: &mut TcpStream, patience: Duration) {
    let mut scrap = vec![0; 16 << 10];
    let discard = async { while let Ok(Ok(1..)) = timeout(SILENCE, stream.read(&mut scrap)).await {} };
    timeout(patience, discard).await.ok();
}
