//! What an operation or a function does: its steps, and the shape of its result.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use naftiko_template::JsonPath;
use serde_json::Value;

use crate::{
    Ask, Callee, Choice, Expr, Fail, ForEach, Formula, Hints, Id, Language, Repeat, Scripting, Signature, StepId,
    TaskMode, ValueType,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flow {
    /// `call` and `ref` are one step with no name, and a mock has none.
    pub steps: Vec<Step>,
    /// The order of the steps. Those of one group only read and do not depend on each other, so they run together.
    pub groups: Vec<Vec<StepId>>,
    /// How many ids its steps and items have, which is the room that its frame needs. A plain `call` needs none.
    pub ids: usize,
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
    pub id: StepId,
    pub name: Option<Arc<str>>,
    pub line: Line,
    pub only_if: Option<Formula>,
    pub node: Node,
    /// If there are any, one must hold, and the step has then succeeded whatever its status.
    pub criteria: Vec<Formula>,
    /// Whether an expression reads its result, or a later step writes. Otherwise its reply is not parsed.
    pub is_read: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Invoke(Invoke),
    Lookup(Lookup),
    Script(Script),
    ForEach(ForEach),
    Repeat(Repeat),
    Parallel(Vec<Step>),
    Sequence(Vec<Step>),
    Choice(Choice),
    End,
    Fail(Fail),
    Ask(Ask),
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

/// A function of an aggregate, which `ref`, a step or another function names. It runs in a frame of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// `aggregate.name`.
    pub name: Arc<str>,
    pub signature: Signature,
    pub flow: Flow,
    pub description: Option<Arc<str>>,
    pub tags: Vec<Arc<str>>,
    pub hints: Hints,
    pub task: Option<TaskMode>,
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
    Assembled(Vec<Mapping>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mapping {
    pub target: Vec<Arc<str>>,
    pub value: Expr,
    pub line: Line,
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
    /// Its steps and all those within them, in the order written.
    pub fn all_steps(&self) -> Vec<&Step> {
        let (mut all, mut waiting) = (Vec::new(), Vec::from_iter(self.steps.iter().rev()));
        while let Some(step) = waiting.pop() {
            all.push(step);
            waiting.extend(step.node.steps().into_iter().rev());
        }
        all
    }

    /// Everything that it may call. What an operation writes, and so `--read-only`, is judged by this.
    pub fn invokes(&self) -> impl Iterator<Item = &Invoke> {
        self.all_steps().into_iter().filter_map(|step| if let Node::Invoke(it) = &step.node { Some(it) } else { None })
    }

    /// What it calls, if it is a plain `call`.
    pub fn sole_callee(&self) -> Option<Id<Callee>> {
        match self.steps.as_slice() {
            [Step { name: None, node: Node::Invoke(Invoke { target: Target::Callee(id), .. }), .. }] => Some(*id),
            _ => None,
        }
    }

    /// The step whose reply is the flow's, if that is the same one on every call.
    pub fn answering_step(&self) -> Option<&Step> {
        self.steps.last().filter(|last| last.always_answers() && self.steps.iter().all(|it| it.node != Node::End))
    }

    pub(crate) fn has_script(&self) -> bool {
        self.steps.iter().any(Step::has_script)
    }

    pub(crate) fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.steps.iter_mut().flat_map(Step::exprs_mut).chain(self.shape.exprs_mut())
    }
}

impl Target {
    pub fn is_callee(self) -> bool {
        matches!(self, Target::Callee(_))
    }
}

impl Step {
    /// The one step of a `call` or `ref`.
    pub(crate) fn sole(line: Line, node: Node) -> Step {
        Step { id: StepId(0), name: None, line, only_if: None, node, criteria: Vec::new(), is_read: false }
    }

    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    /// Whether it has a reply whenever the flow gets past it.
    pub fn always_answers(&self) -> bool {
        let answers = matches!(
            self.node,
            Node::Invoke(_) | Node::Lookup(_) | Node::Script(_) | Node::ForEach(_) | Node::Parallel(_) | Node::Ask(_)
        );
        answers && self.only_if.is_none() && self.criteria.is_empty()
    }

    pub(crate) fn has_script(&self) -> bool {
        matches!(self.node, Node::Script(_)) || self.node.steps().into_iter().any(Step::has_script)
    }

    /// Its own, and those of the steps within it.
    pub(crate) fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        // Every field is named, here and wherever a step is compared or printed, so that a new one cannot be missed.
        let Step { id: _, name: _, line: _, only_if, node, criteria, is_read: _ } = self;
        let mut exprs: Vec<&mut Expr> = match node {
            Node::Invoke(invoke) => invoke.arguments.iter_mut().map(|argument| &mut argument.value).collect(),
            Node::Lookup(lookup) => vec![&mut lookup.index, &mut lookup.value],
            Node::Script(script) => vec![&mut script.inherited, &mut script.context],
            Node::ForEach(ForEach { items, limit, item: _, concurrency: _, turn }) => {
                [items].into_iter().chain(limit).flat_map(Formula::exprs_mut).chain(turn.step.exprs_mut()).collect()
            }
            Node::Repeat(Repeat { turn, until, every: _, timeout: _ }) => {
                until.exprs_mut().chain(turn.step.exprs_mut()).collect()
            }
            Node::Parallel(steps) | Node::Sequence(steps) => steps.iter_mut().flat_map(Step::exprs_mut).collect(),
            Node::Choice(Choice { condition, then, otherwise }) => {
                condition.exprs_mut().chain([then].into_iter().chain(otherwise).flat_map(|it| it.exprs_mut())).collect()
            }
            Node::End => Vec::new(),
            Node::Fail(Fail { message, status: _ }) | Node::Ask(Ask { message, schema: _ }) => vec![message],
        };
        exprs.extend(only_if.iter_mut().chain(criteria).flat_map(Formula::exprs_mut));
        exprs
    }

    /// Visits it and every step within it.
    pub(crate) fn walk_mut(&mut self, visit: &mut dyn FnMut(&mut Step)) {
        visit(self);
        match &mut self.node {
            Node::ForEach(ForEach { turn, .. }) | Node::Repeat(Repeat { turn, .. }) => turn.step.walk_mut(visit),
            Node::Parallel(steps) | Node::Sequence(steps) => steps.iter_mut().for_each(|step| step.walk_mut(visit)),
            Node::Choice(it) => [&mut it.then].into_iter().chain(&mut it.otherwise).for_each(|it| it.walk_mut(visit)),
            Node::Invoke(_) | Node::Lookup(_) | Node::Script(_) | Node::End | Node::Fail(_) | Node::Ask(_) => {}
        }
    }
}

impl Node {
    /// Its `type`, as a file writes it.
    pub fn kind(&self) -> &'static str {
        match self {
            Node::Invoke(_) => "call",
            Node::Lookup(_) => "lookup",
            Node::Script(_) => "script",
            Node::ForEach(_) => "forEach",
            Node::Repeat(_) => "repeat",
            Node::Parallel(_) => "parallel",
            Node::Sequence(_) => "sequence",
            Node::Choice(_) => "choice",
            Node::End => "end",
            Node::Fail(_) => "fail",
            Node::Ask(_) => "elicit",
        }
    }

    /// The steps directly within it.
    pub fn steps(&self) -> Vec<&Step> {
        match self {
            Node::ForEach(ForEach { turn, .. }) | Node::Repeat(Repeat { turn, .. }) => vec![&turn.step],
            Node::Parallel(steps) | Node::Sequence(steps) => steps.iter().collect(),
            Node::Choice(choice) => [&*choice.then].into_iter().chain(choice.otherwise.as_deref()).collect(),
            Node::Invoke(_) | Node::Lookup(_) | Node::Script(_) | Node::End | Node::Fail(_) | Node::Ask(_) => {
                Vec::new()
            }
        }
    }

    /// What a step of control flow says beside its inner steps, for printing and comparing.
    pub(crate) fn settings(&self) -> String {
        match self {
            Node::ForEach(ForEach { items, limit, item, concurrency, turn: _ }) => {
                let limit = limit.as_ref().map(|limit| format!(", at most {limit:?}")).unwrap_or_default();
                format!(" step[{}] in {items:?}{limit}, {concurrency} at once", item.0)
            }
            Node::Repeat(Repeat { turn: _, until, every, timeout }) => {
                format!(" until {until:?}, every {every:?} for {timeout:?}")
            }
            Node::Choice(Choice { condition, then: _, otherwise: _ }) => format!(" by {condition:?}"),
            Node::Fail(Fail { message, status }) => format!(" with {} {message:?}", status.as_u16()),
            Node::Ask(Ask { message, schema }) => format!(" {message:?} for {schema}"),
            Node::Parallel(_) | Node::Sequence(_) | Node::End => String::new(),
            Node::Invoke(_) | Node::Lookup(_) | Node::Script(_) => String::new(),
        }
    }
}

impl Shape {
    fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Shape::PassThrough => Vec::new(),
            Shape::Mapped(extracts) => extracts.iter_mut().flat_map(Extract::exprs_mut).collect(),
            Shape::Assembled(members) => members.iter_mut().map(|it| &mut it.value).collect(),
        }
    }
}

impl Extract {
    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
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
