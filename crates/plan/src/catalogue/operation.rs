//! Something that can be invoked: its inputs, what it does, and the shape of its result.

use std::sync::{Arc, OnceLock};

use naftiko_template::{JsonPath, JsonTemplate, Template};
use serde_json::{Map, Value, json};

use crate::{About, Language, Request, Scripting, Span, Upstream, ValueType};

#[derive(Debug, Default)]
pub struct Operation {
    /// As the file names it. A listener may serve it under a prefixed name.
    pub name: Arc<str>,
    /// Its adapter's.
    pub namespace: Arc<str>,
    pub title: Option<Arc<str>>,
    pub description: Option<Arc<str>>,
    /// Its own, its upstream operation's and its file's.
    pub tags: Vec<Arc<str>>,
    pub hints: Hints,
    pub inputs: Vec<Input>,
    /// JSON Schema keywords for the arguments as a whole.
    pub input_rules: Option<Arc<Map<String, Value>>>,
    /// Present where the file declares the shape. Any member may be null or absent.
    pub output_schema: Option<Value>,
    pub flow: Arc<Flow>,
    /// The adapter's cap on binary results, for requests that set none.
    pub max_binary_size: Option<usize>,
    /// On a tool: URIs of resources that follow its result over MCP, rendered over the arguments.
    pub attach: Vec<Template>,
    pub about: Arc<About>,
    pub span: Span,
    /// For the engine to fill from [`Operation::input_schema`] on first use.
    pub validator: OnceLock<Result<jsonschema::Validator, String>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hints {
    pub read_only: Option<bool>,
    pub destructive: Option<bool>,
    pub idempotent: Option<bool>,
    pub open_world: Option<bool>,
}

#[derive(Clone, Debug, Default)]
pub struct Input {
    /// The argument's name.
    pub name: Arc<str>,
    /// Its name in the scope. It differs only where `name` is a safe alias.
    pub key: Arc<str>,
    pub kind: Option<ValueType>,
    pub description: Option<Arc<str>>,
    /// JSON Schema keywords beyond `type` and `description`, `default` among them.
    pub keywords: Option<Arc<Map<String, Value>>>,
    pub required: bool,
    /// On a route: where to look for it. The first that has a value wins.
    pub sources: Vec<InputSource>,
}

#[derive(Clone, Debug)]
pub enum InputSource {
    RouteVariable(Arc<str>),
    Query(Arc<str>),
    Header(Arc<str>),
    Cookie(Arc<str>),
    BodyField(Arc<str>),
    BodyPath(JsonPath),
    WholeBody,
}

/// The scope starts as the arguments by [`Input::key`]. `with` is evaluated against that and laid over it.
#[derive(Clone, Debug, Default)]
pub struct Flow {
    /// Of a function's inputs, which its caller need not offer.
    pub defaults: Vec<(Arc<str>, Value)>,
    pub with: Vec<(Arc<str>, Binding)>,
    pub action: Action,
    pub shape: Shape,
    /// The media type of a binary result.
    pub media_type: Option<Arc<str>>,
}

/// A value for a name. Where it yields nothing, the name has no value.
#[derive(Clone, Debug)]
pub enum Binding {
    /// A member of the scope, with its type.
    Copy(Arc<str>),
    Constant(Value),
    /// Evaluated with `Template::value`.
    Template(Template),
    /// An object or array with templates in it.
    Tree(JsonTemplate),
    /// A path into the scope, which starts at a step's name.
    Step(JsonPath),
}

#[derive(Clone, Debug, Default)]
pub enum Action {
    /// No call: the shape alone makes the result.
    #[default]
    Mock,
    Call(Target),
    /// Each result joins the scope under its step's name.
    Steps(Vec<Step>),
    /// Runs a function on the scope. The shape here applies to its result.
    Ref {
        name: Arc<str>,
        flow: Arc<Flow>,
    },
    /// The argument `path`, if any, follows the base URL, slashes kept.
    Forward {
        request: Arc<Request>,
        trusted_headers: Vec<http::HeaderName>,
    },
}

#[derive(Clone, Debug)]
pub enum Target {
    Http(Arc<Request>),
    Connector(Arc<ConnectorCall>),
}

#[derive(Clone, Debug, Default)]
pub struct ConnectorCall {
    /// As its `Signature` spells them.
    pub resource: &'static str,
    pub operation: &'static str,
    /// The connector's arguments, by the signature's names.
    pub arguments: Vec<(Arc<str>, Binding)>,
    pub upstream: Arc<Upstream>,
    pub outputs: Vec<(Arc<str>, Extract)>,
    /// Only where the file sets one.
    pub timeout: Option<std::time::Duration>,
    pub read_only: bool,
    pub runs_code: bool,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub name: Arc<str>,
    /// For this step alone.
    pub with: Vec<(Arc<str>, Binding)>,
    /// The earlier steps whose results it reads, by index.
    pub needs: Vec<usize>,
    pub kind: StepKind,
}

#[derive(Clone, Debug)]
pub enum StepKind {
    Call(Target),
    /// An empty `keep` keeps every field.
    Lookup {
        index: Arc<str>,
        field: Arc<str>,
        value: Binding,
        keep: Vec<Arc<str>>,
    },
    Script(Arc<Script>),
}

#[derive(Clone, Debug)]
pub struct Script {
    pub language: Language,
    /// Each file's name and text: the dependencies, then the script.
    pub files: Vec<(Arc<str>, Arc<str>)>,
    /// Members of the scope that hold binds, and stay out of `context`.
    pub hidden: Vec<Arc<str>>,
    pub settings: Arc<Scripting>,
}

#[derive(Clone, Debug, Default)]
pub enum Shape {
    /// The reply as it came. After steps, the last step's result.
    #[default]
    PassThrough,
    /// The first that is not null is the result; with none, the reply as it came.
    Mapped(Vec<Extract>),
    /// Each path into the scope is written to a dotted target. Misses are left out.
    Orchestrated(Vec<(Vec<Arc<str>>, JsonPath)>),
}

/// How one value is taken from a reply.
#[derive(Clone, Debug)]
pub enum Extract {
    /// A miss is null. Text is cut to `max_length` characters.
    Path {
        path: JsonPath,
        max_length: Option<usize>,
    },
    /// Rendered over the scope, then read as `kind` where it can be.
    Template {
        template: Template,
        kind: Option<ValueType>,
    },
    Constant(Value),
    Header {
        name: http::HeaderName,
        kind: Option<ValueType>,
    },
    /// Members are taken from the current value. If none is found there, from `within` instead.
    Object {
        members: Vec<(Arc<str>, Extract)>,
        within: Option<JsonPath>,
    },
    /// Members are taken from the value at `path`. A miss is null.
    Within {
        path: JsonPath,
        members: Vec<(Arc<str>, Extract)>,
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

impl Input {
    pub fn schema(&self) -> Map<String, Value> {
        let mut schema = Map::new();
        schema.extend(self.kind.map(|kind| ("type".to_owned(), kind.name().into())));
        schema.extend(self.keywords.iter().flat_map(|keywords| (**keywords).clone()));
        schema.extend(self.description.as_deref().map(|text| ("description".to_owned(), text.into())));
        schema
    }

    pub fn default_value(&self) -> Option<&Value> {
        self.keywords.as_ref()?.get("default")
    }
}

impl Operation {
    pub fn input_schema(&self) -> Map<String, Value> {
        let (mut properties, mut definitions) = (Map::new(), Map::new());
        let mut rules = self.input_rules.as_deref().cloned().unwrap_or_default();
        if let Some(Value::Object(shared)) = rules.shift_remove("$defs") {
            definitions = shared;
        }
        for input in &self.inputs {
            let mut schema = input.schema();
            // `#/$defs/…` counts from the root, so each input's definitions move there.
            if let Some(Value::Object(own)) = schema.shift_remove("$defs") {
                definitions.extend(own);
            }
            properties.insert(input.name.to_string(), schema.into());
        }
        let required: Vec<&str> = self.inputs.iter().filter(|input| input.required).map(|input| &*input.name).collect();
        let mut schema =
            Map::from_iter([("type".to_owned(), json!("object")), ("properties".to_owned(), properties.into())]);
        schema.extend((!required.is_empty()).then(|| ("required".to_owned(), json!(required))));
        schema.extend((!definitions.is_empty()).then(|| ("$defs".to_owned(), definitions.into())));
        schema.extend(rules);
        schema
    }

    pub fn runs_code(&self) -> bool {
        self.flow.targets().iter().any(|target| matches!(target, Target::Connector(call) if call.runs_code))
    }
}

impl Flow {
    /// Everything upstream that it may call.
    pub fn targets(&self) -> Vec<Target> {
        match &self.action {
            Action::Mock => Vec::new(),
            Action::Call(target) => vec![target.clone()],
            Action::Ref { flow, .. } => flow.targets(),
            Action::Forward { request, .. } => vec![Target::Http(request.clone())],
            Action::Steps(steps) => steps
                .iter()
                .filter_map(|step| if let StepKind::Call(target) = &step.kind { Some(target.clone()) } else { None })
                .collect(),
        }
    }
}

impl Target {
    pub fn upstream(&self) -> &Arc<Upstream> {
        match self {
            Target::Http(request) => &request.upstream,
            Target::Connector(call) => &call.upstream,
        }
    }

    pub fn is_read_only(&self) -> bool {
        use crate::Method::{Get, Head, Options};
        match self {
            Target::Http(request) => matches!(request.method, Get | Head | Options),
            Target::Connector(call) => call.read_only,
        }
    }
}
