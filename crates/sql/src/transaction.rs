//! One call of a procedure, from taking a connection to giving it back.

use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;
use naftiko_engine::CallError;
use tokio::time::timeout;

use crate::failure::Failure;
use crate::pool::Pool;
use crate::rows::Answer;
use crate::session::{Job, Session};

pub struct Failed {
    pub failure: Failure,
    /// The commit was sent, and no answer to it came.
    pub may_have_written: bool,
}

/// A statement is sent at most once. Only a connection that was dead before it is replaced.
pub async fn run(pool: &Arc<Pool>, job: &Arc<Job>, time: Duration) -> Result<Answer, Failed> {
    let mut is_committing = false;
    let ending = loop {
        let mut lease = pool.lease().await.map_err(|failure| Failed { failure, may_have_written: false })?;
        let Some(session) = lease.session() else { continue };
        let Ok(ending) = timeout(time, transact(session, job, &mut is_committing)).await else {
            let message = format!("no answer in {} ms, so it was cancelled; see `timeoutMs`", time.as_millis());
            break Err(Failure::Own(CallError::timed_out(message)));
        };
        match ending {
            Ending::Clean(result) => {
                lease.give_back();
                return result.map_err(|failure| Failed { failure, may_have_written: false });
            }
            Ending::Busy(answer) => break Ok(answer),
            Ending::Dead(Failure::Stale(_)) if !lease.is_new => lease.discard(),
            Ending::Dead(failure) => {
                lease.discard();
                break Err(failure);
            }
        }
    };
    ending.map_err(|failure| Failed { failure, may_have_written: is_committing })
}

/// With the state in which it leaves the connection.
enum Ending {
    Clean(Result<Answer, Failure>),
    Busy(Answer),
    Dead(Failure),
}

async fn transact(session: &mut dyn Session, job: &Arc<Job>, is_committing: &mut bool) -> Ending {
    let result = match session.run(job).await {
        Ok(answer) if session.is_busy() => return Ending::Busy(answer),
        Ok(answer) => within_limit(answer, job),
        Err(failure @ (Failure::Stale(_) | Failure::Lost(_))) => return Ending::Dead(failure),
        Err(failure) => Err(failure),
    };
    *is_committing = job.procedure.writes && result.is_ok();
    match session.end(*is_committing).await {
        Ok(()) => Ending::Clean(result),
        // A deferred constraint fails only now.
        Err(failure @ Failure::Refused { .. }) if *is_committing => Ending::Clean(Err(failure)),
        Err(failure) => Ending::Dead(result.err().unwrap_or(failure)),
    }
}

fn within_limit(answer: Answer, job: &Job) -> Result<Answer, Failure> {
    match (answer.changed, job.procedure.max_affected_rows) {
        (Some(changed), Some(most)) if changed > most => {
            let said =
                format!("it would change {changed} rows, and `maxAffectedRows` is {most}, so it was rolled back");
            Err(Failure::Own(CallError::reported(StatusCode::CONFLICT, "", said)))
        }
        _ => Ok(answer),
    }
}
