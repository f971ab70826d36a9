//! What lets a call stop and go on later, perhaps in another process.
//!
//! A call that needs an answer ends with [`ErrorKind::Waiting`], and so holds no slot and spends no deadline while
//! a person thinks. Whoever made it gets the answer, and invokes it again with the same journal. In that round the
//! steps that had finished are restored, and not run.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::{Answer, Arguments, CallError, Dialogue, ErrorKind, Question};

/// All that one round leaves for the next. Whoever stores it gives it a format version.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Notes {
    /// The record of each finished step, by its path.
    pub steps: BTreeMap<String, String>,
    pub dialogue: Dialogue,
}

/// Stores each finished step before the next begins.
#[async_trait]
pub trait Keeper: Send + Sync {
    async fn keep(&self, path: &str, record: &str) -> Result<(), CallError>;
}

#[derive(Default)]
pub struct Journal {
    book: Arc<Book>,
    /// Keeps apart the operations of one request.
    prefix: String,
}

#[derive(Default)]
struct Book {
    notes: Mutex<Notes>,
    keeper: Option<Box<dyn Keeper>>,
    is_paused: AtomicBool,
}

impl Journal {
    pub fn new(notes: Notes, keeper: Option<Box<dyn Keeper>>) -> Arc<Journal> {
        let book = Book { notes: Mutex::new(notes), keeper, is_paused: AtomicBool::new(false) };
        Arc::new(Journal { book: Arc::new(book), prefix: String::new() })
    }

    /// The same journal, for one of several operations that a request runs.
    pub fn within(&self, name: &str) -> Arc<Journal> {
        Arc::new(Journal { book: self.book.clone(), prefix: format!("{}{name}/", self.prefix) })
    }

    pub fn notes(&self) -> MutexGuard<'_, Notes> {
        self.book.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The questions that the last round ended on.
    pub fn waiting(&self) -> Vec<Question> {
        self.notes().dialogue.waiting().to_vec()
    }

    /// The way to ask the caller anything. It gives the accepted fields, or the error that ends this round.
    pub fn ask(&self, question: Question) -> Result<Arguments, CallError> {
        let question = Question { key: format!("{}{}", self.prefix, question.key), ..question };
        let (kind, message) = match self.notes().dialogue.ask(question) {
            Some(Answer::Accept(content)) => return Ok(content),
            Some(Answer::Decline) => (ErrorKind::Declined, "the question was declined".to_owned()),
            Some(Answer::Cancel) => (ErrorKind::Declined, "the question was cancelled".to_owned()),
            Some(Answer::Missing(reason)) => (ErrorKind::Declined, reason),
            None => return Err(CallError::waiting()),
        };
        Err(CallError::new(kind, message))
    }

    /// Puts an upstream's question, for which a refusal is an answer like any other. Each answer is given once.
    /// None means that the round must end with [`CallError::waiting`].
    pub fn relay(&self, question: Question) -> Option<Answer> {
        self.notes().dialogue.take(Question { key: format!("{}{}", self.prefix, question.key), ..question })
    }

    /// While it is paused, a call ends with [`ErrorKind::Paused`] where it would next call an upstream or run a script.
    pub fn set_paused(&self, is_paused: bool) {
        self.book.is_paused.store(is_paused, Ordering::Relaxed);
    }

    pub(crate) fn is_task(&self) -> bool {
        self.book.keeper.is_some()
    }

    /// Whether its caller has been given a task or a question, and so counts on the call going on.
    pub(crate) fn is_owed(&self) -> bool {
        self.is_task() || !self.notes().dialogue.is_empty()
    }

    pub(crate) fn check_not_paused(&self) -> Result<(), CallError> {
        match self.book.is_paused.load(Ordering::Relaxed) {
            true => Err(CallError::new(ErrorKind::Paused, "the call was paused")),
            false => Ok(()),
        }
    }

    pub fn recall(&self, path: &str) -> Option<String> {
        self.notes().steps.get(&format!("{}{path}", self.prefix)).cloned()
    }

    /// Whether the step at `path`, or one inside it, has finished.
    pub(crate) fn has_reached(&self, path: &str) -> bool {
        let path = format!("{}{path}", self.prefix);
        self.notes().steps.range(path.clone()..).next().is_some_and(|(next, _)| next.starts_with(&path))
    }

    pub async fn record(&self, path: &str, record: String) -> Result<(), CallError> {
        let path = format!("{}{path}", self.prefix);
        if let Some(keeper) = &self.book.keeper {
            keeper.keep(&path, &record).await?;
        }
        self.notes().steps.insert(path, record);
        Ok(())
    }
}
