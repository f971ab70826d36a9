//! What an operation or a function does: its steps, and the shape of its result.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use naftiko_template::JsonPath;
use serde_json::Value;

use crate::{Callee, Expr, Hints, Id, Language, Scripting, Signature, StepId, ValueType};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flow {
    /// `call` and `ref` are one step with no name, and a mock has none.
    pub steps: Vec<Step>,
    /// The order of the steps. Those of one group only read and do not depend on each other, so they run together.
    pub groups: Vec<Vec<StepId>>,
    pub shape: Shape,
    /// The media type of a binary result.
    pub media_type: Option<Arc<str>>,
    pub deadline: Option<Duration>,
    /// Where its outputs are declared, or else where it starts.
    pub line: Line,
    /// The keys of `with`, as written. Two tools of one name that differ in these are served as two.
    pub with_keys: Vec<Arc<str>>,
}

/// A place in a file, for errors at run time.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line {
    /// Without its folder, since callers see it.
    pub file: Arc<str>,
    pub number: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub name: Option<Arc<str>>,
    pub line: Line,
    pub node: Node,
    /// Whether an expression reads its result, or a later step writes. Otherwise its reply is not parsed.
    pub is_read: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Invoke(Invoke),
    Lookup(Lookup),
    Script(Script),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Invoke {
    pub target: Target,
    /// One for each parameter of the target, in order. What passes by name, and each default, is spelt out.
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Callee(Id<Callee>),
    Function(Id<Function>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Argument {
    pub value: Expr,
    /// What a step's `with` says, for the error if a required parameter gets no value.
    pub written: Option<Arc<str>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Lookup {
    pub index: Expr,
    pub field: Arc<str>,
    pub value: Expr,
    /// Empty, to keep every field.
    pub keep: Vec<Arc<str>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Script {
    pub language: Language,
    /// Each file's name and text: the dependencies, then the script.
    pub files: Vec<(Arc<str>, Arc<str>)>,
    /// In a function, the names of its caller. `context` is laid over them.
    pub inherited: Expr,
    /// Always [`Expr::Names`].
    pub context: Expr,
    pub settings: Id<Scripting>,
}

/// A function of an aggregate, which `ref` names. It runs in a frame of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// `aggregate.name`.
    pub name: Arc<str>,
    pub signature: Signature,
    pub flow: Flow,
    pub description: Option<Arc<str>>,
    pub tags: Vec<Arc<str>>,
    pub hints: Hints,
    pub output_schema: Option<Value>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Shape {
    /// The last step's reply, as it came.
    #[default]
    PassThrough,
    /// Taken from the last step's reply. The first that is not null is the result.
    Mapped(Vec<Extract>),
    /// Each value is written to a dotted target. One that is absent is left out.
    Assembled(Vec<(Vec<Arc<str>>, Expr)>),
}

pub type Members = Vec<(Arc<str>, Extract)>;

/// How one value is taken from a reply.
#[derive(Clone, Debug, PartialEq)]
pub enum Extract {
    /// A miss is null. Text is cut to `max_length` characters.
    Path {
        path: JsonPath,
        max_length: Option<usize>,
    },
    /// It is read as `kind` where it can be.
    Value {
        value: Expr,
        kind: Option<ValueType>,
    },
    Header {
        name: http::HeaderName,
        kind: Option<ValueType>,
    },
    /// Members are taken from the current value. If none is found there, from `within` instead.
    Object {
        members: Members,
        within: Option<JsonPath>,
    },
    /// Members are taken from the value at `path`. A miss is null.
    Within {
        path: JsonPath,
        members: Members,
    },
    /// Each element at `path` goes through `item`. From XML, one element or none counts as an array.
    Array {
        path: JsonPath,
        item: Option<Box<Extract>>,
    },
    /// These values, as an array.
    List(Vec<Extract>),
    /// Each value of the object at `path` goes through `value`.
    Values {
        path: JsonPath,
        value: Box<Extract>,
    },
}

impl Flow {
    /// Everything that it may call. What an operation writes, and so `--read-only`, is judged by this.
    pub fn invokes(&self) -> impl Iterator<Item = &Invoke> {
        self.steps.iter().filter_map(|step| match &step.node {
            Node::Invoke(invoke) => Some(invoke),
            Node::Lookup(_) | Node::Script(_) => None,
        })
    }

    /// What it calls, if it is a plain `call`.
    pub fn sole_callee(&self) -> Option<Id<Callee>> {
        match self.steps.as_slice() {
            [Step { name: None, node: Node::Invoke(Invoke { target: Target::Callee(id), .. }), .. }] => Some(*id),
            _ => None,
        }
    }

    pub(crate) fn has_script(&self) -> bool {
        self.steps.iter().any(|step| match step.node {
            Node::Script(_) => true,
            Node::Invoke(_) | Node::Lookup(_) => false,
        })
    }

    pub(crate) fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.steps.iter_mut().flat_map(Step::exprs_mut).chain(self.shape.exprs_mut())
    }
}

impl Step {
    pub(crate) fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        // Every field is named, here and wherever a step is compared or printed, so that a new one cannot be missed.
        let Step { name: _, line: _, node, is_read: _ } = self;
        match node {
            Node::Invoke(invoke) => invoke.arguments.iter_mut().map(|argument| &mut argument.value).collect(),
            Node::Lookup(lookup) => vec![&mut lookup.index, &mut lookup.value],
            Node::Script(script) => vec![&mut script.inherited, &mut script.context],
        }
    }
}

impl Shape {
    fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Shape::PassThrough => Vec::new(),
            Shape::Mapped(extracts) => extracts.iter_mut().flat_map(Extract::exprs_mut).collect(),
            Shape::Assembled(members) => members.iter_mut().map(|(_, value)| value).collect(),
        }
    }
}

impl Extract {
    pub(crate) fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Extract::Path { .. } | Extract::Header { .. } | Extract::Array { item: None, .. } => Vec::new(),
            Extract::Value { value, .. } => vec![value],
            Extract::Object { members, .. } | Extract::Within { members, .. } => {
                members.iter_mut().flat_map(|(_, member)| member.exprs_mut()).collect()
            }
            Extract::Array { item: Some(inner), .. } | Extract::Values { value: inner, .. } => inner.exprs_mut(),
            Extract::List(items) => items.iter_mut().flat_map(Extract::exprs_mut).collect(),
        }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.number)
    }
}
