//! A generated tool, with the functions and operations that it uses and the arguments of one call.
//!
//! The types have serde's traits only so that `shrink` can take them apart. `capability` writes them as YAML.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The name of the bind that holds the secret. Inputs, steps and parameters may have this name too.
pub const BIND: &str = "key";

#[derive(Clone, Serialize, Deserialize)]
pub struct Flow {
    pub tool: Action,
    /// A name that is not here is absent. A name that the tool does not take is not passed.
    pub arguments: Vec<(String, Argument)>,
    /// Without this, a required input always gets a value, so that most calls get past the argument check.
    pub may_omit_required: bool,
}

/// The value itself depends on the type that the tool lists for the input.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Argument {
    /// A value that no lookup finds.
    Unknown,
    /// A value that a lookup finds.
    Known,
    Empty,
    Null,
}

/// A tool or a function.
#[derive(Clone, Serialize, Deserialize)]
pub struct Action {
    pub inputs: Vec<Input>,
    pub with: With,
    pub body: Body,
    pub output: Option<Output>,
}

pub type With = Vec<(String, Expr)>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    pub kind: Kind,
    pub optional: bool,
    pub default: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    String,
    Integer,
    Array,
    Object,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Body {
    Call(Operation),
    Steps(Vec<Step>),
    Ref(Box<Action>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Step {
    pub name: String,
    pub task: Task,
    pub wrapping: Option<Wrapping>,
}

/// Control flow around a step's task. `model/` knows nothing of it, so only the other properties get any.
#[derive(Clone, Serialize, Deserialize)]
pub enum Wrapping {
    OnlyIf(Path),
    /// The task is the `else` of a `fail` that quotes this path.
    Choice(Path),
    /// The task runs for two items, which go by this name.
    ForEach(String),
    Repeat,
    Parallel,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Task {
    Call(Operation, With),
    /// Matches the member `owner` of the entries of the step `index`.
    Lookup {
        index: String,
        value: Expr,
    },
    /// Returns its `context`.
    Script(With),
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Output {
    /// `outputParameters`: an object of templates.
    Templates(Vec<Path>),
    Mappings(Vec<Path>),
}

/// `name` or `name.member`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Path {
    pub name: String,
    pub member: Option<String>,
}

/// A value in `with`.
#[derive(Clone, Serialize, Deserialize)]
pub enum Expr {
    /// `"{{x.key}}"`
    Name(Path),
    /// `tools.x`
    Prefixed {
        prefix: String,
        name: String,
    },
    /// `$.x.key` or `$['x'].key`
    JsonPath {
        path: Path,
        brackets: bool,
    },
    /// `"to-{{x.key}}"`, or with the filter `default("")`
    Text {
        path: Path,
        has_default: bool,
    },
    /// `["{{x.key}}", "last"]`
    List(Path),
    /// `{id: "{{x.key}}"}`
    Object(Path),
    /// `"{{!}}$.id"`
    Escaped,
    Constant(Value),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Operation {
    /// No two operations of a flow have the same number.
    pub number: usize,
    pub method: Method,
    pub parameters: Vec<Parameter>,
    pub reply: Reply,
    /// Its upstream's `baseUri` is a bind.
    pub bound_address: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Method {
    Get,
    Post,
    Delete,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    Record,
    List,
    EmptyList,
    NotFound,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub place: Place,
    pub kind: Kind,
    pub required: bool,
    pub default: Option<Value>,
    pub fixed: Option<Fixed>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    Path,
    Query,
    Header,
    Body,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Fixed {
    Text,
    Secret,
}

impl Flow {
    /// The tool, and then each function that it leads to.
    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        std::iter::successors(Some(&self.tool), |action| match &action.body {
            Body::Ref(function) => Some(function),
            _ => None,
        })
    }

    pub fn has_control_flow(&self) -> bool {
        self.actions().flat_map(Action::steps).any(|step| step.wrapping.is_some())
    }

    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.actions().flat_map(Action::operations)
    }
}

impl Action {
    pub fn steps(&self) -> &[Step] {
        match &self.body {
            Body::Steps(steps) => steps,
            _ => &[],
        }
    }

    pub fn operations(&self) -> Vec<&Operation> {
        if let Body::Call(operation) = &self.body {
            return vec![operation];
        }
        let calls = self.steps().iter().filter_map(|step| match &step.task {
            Task::Call(operation, _) => Some(operation),
            _ => None,
        });
        calls.collect()
    }

    pub fn declares(&self, name: &str) -> bool {
        self.inputs.iter().any(|input| input.name == name)
    }

    pub fn has_script(&self) -> bool {
        self.steps().iter().any(|step| matches!(step.task, Task::Script(_)))
    }
}

impl Parameter {
    pub fn is_required(&self) -> bool {
        self.required || self.place == Place::Path
    }
}
