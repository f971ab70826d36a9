//! What a recording holds. The console's page reads it as JSON.

use naftiko_plan::Line;
use serde::Serialize;

/// A call, or something that happened within one.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Part {
    /// The position of the part that it is in.
    pub parent: Option<usize>,
    pub kind: Kind,
    /// A step's is its path, and a request's its method and URL.
    pub name: String,
    /// A step's `type`, or an upstream's.
    pub label: &'static str,
    pub place: Option<Place>,
    pub state: State,
    /// From the start of the call.
    pub start_ms: f64,
    pub took_ms: Option<f64>,
    /// Of a call: as its caller gave them.
    pub arguments: Option<Excerpt>,
    /// The function or upstream operation that it calls, and what it passes to that.
    pub target: Option<String>,
    pub passed: Option<Excerpt>,
    /// What an upstream is sent beside the arguments, such as SQL.
    pub statement: Option<Excerpt>,
    pub request: Option<Message>,
    pub reply: Option<Message>,
    pub printed: Option<Excerpt>,
    pub notes: Vec<Note>,
    pub result: Option<Excerpt>,
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    #[default]
    Call,
    Function,
    Step,
    /// One HTTP request, with its reply.
    Request,
    /// The work of a connector that knows its operations by name.
    Upstream,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    #[default]
    Running,
    Ok,
    Failed,
    Skipped,
    /// It has asked a question.
    Waiting,
    /// It finished in a round that was not recorded with this one.
    Restored,
    Cancelled,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Place {
    pub file: String,
    pub line: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Excerpt {
    pub text: String,
    /// False if `text` is only the start, or only says what there was.
    pub is_whole: bool,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Message {
    /// Of a reply, as in `404 Not Found`.
    pub status: Option<String>,
    pub headers: Vec<(String, String)>,
    pub body: Option<Excerpt>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Note {
    pub text: String,
    /// Whether something found nothing, which is more often a mistake than a condition that does not hold.
    pub is_miss: bool,
    pub place: Option<Place>,
    /// How often it happened, as in each element of a list.
    pub count: usize,
}

impl Place {
    /// None for what stands in no file, such as a built-in tool.
    pub fn of(line: &Line) -> Option<Place> {
        (line.number > 0).then(|| Place { file: line.file.to_string(), line: line.number })
    }
}
