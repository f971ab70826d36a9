//! Something that callers can invoke: a tool, a route or a resource.

use std::sync::Arc;

use naftiko_template::{JsonPath, Template};
use serde_json::{Map, Value, json};

use crate::{
    About, BodyEncoding, Callee, Durability, Expr, Extent, Flow, Id, Parameter, SharedSchemas, Span, TaskMode,
    ValueType,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Operation {
    pub id: Id<Operation>,
    pub kind: OperationKind,
    /// As the file names it. A listener may serve it under a prefixed name.
    pub name: Arc<str>,
    /// Its adapter's.
    pub namespace: Arc<str>,
    pub title: Option<Arc<str>>,
    pub description: Option<Arc<str>>,
    /// Its own, its upstream operation's and its file's.
    pub tags: Vec<Arc<str>>,
    pub hints: Hints,
    /// What a caller needs for it, beyond passing the guard.
    pub authorization: Option<Arc<crate::Authorization>>,
    /// On a tool: its `_meta.ui`, as a part of an MCP App.
    pub ui: Option<Arc<Value>>,
    pub inputs: Vec<Input>,
    /// JSON Schema keywords for the arguments as a whole.
    pub input_rules: Option<Arc<Map<String, Value>>>,
    /// Present where the file declares the shape. Any member may be null or absent.
    pub output_schema: Option<Value>,
    pub flow: Arc<Flow>,
    /// Everything upstream that it may call, through a function too.
    pub callees: Vec<Id<Callee>>,
    pub caller_needs: crate::CallerNeeds,
    /// Whether any of those writes, and whether any runs a caller's code.
    pub writes: bool,
    pub runs_code: bool,
    /// Whether it may ask its caller a question, through a function too.
    pub asks: bool,
    pub approval: crate::Approval,
    pub task: Option<TaskMode>,
    /// Its file's.
    pub durability: Option<Arc<Durability>>,
    /// How a body that is passed on whole is sent upstream, if there is one.
    pub whole_body: Option<BodyEncoding>,
    /// Present where the file says that the result is binary.
    pub binary_media_type: Option<Arc<str>>,
    /// The adapter's cap on binary results, for requests that set none.
    pub max_binary_size: Option<usize>,
    /// On a tool: URIs of resources that follow its result over MCP.
    pub attach: Vec<Template<Expr>>,
    pub about: Arc<About>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperationKind {
    Tool,
    Resource,
    Route,
    /// A route that passes the caller's request on as it is.
    Forward,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hints {
    pub read_only: Option<bool>,
    pub destructive: Option<bool>,
    pub idempotent: Option<bool>,
    pub open_world: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Input {
    /// The argument's name.
    pub name: Arc<str>,
    /// Its name in the file. It differs only where `name` is a safe alias.
    pub key: Arc<str>,
    pub kind: Option<ValueType>,
    pub description: Option<Arc<str>>,
    /// JSON Schema keywords beyond `type` and `description`, `default` among them.
    pub keywords: Option<Arc<Map<String, Value>>>,
    /// Present if `keywords` are, or refer to, one of its file's shared schemas.
    pub shared: Option<Arc<SharedSchemas>>,
    pub required: bool,
    /// On a route: where to look for it. The first that has a value wins.
    pub sources: Vec<InputSource>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum InputSource {
    RouteVariable(Arc<str>),
    Query(Arc<str>),
    Header(Arc<str>),
    Cookie(Arc<str>),
    BodyField(Arc<str>),
    BodyPath(JsonPath),
    WholeBody,
}

impl Hints {
    /// As MCP reads hints that are missing.
    pub fn may_destroy(self) -> bool {
        self.read_only != Some(true) && self.destructive != Some(false)
    }
}

impl Input {
    pub fn of(parameter: Parameter) -> Input {
        let Parameter { name, kind, description, keywords, shared, required, .. } = parameter;
        Input { key: name.clone(), name, kind, description, keywords, shared, required, sources: Vec::new() }
    }

    /// Its schema, which stands alone.
    pub fn schema(&self) -> Map<String, Value> {
        self.schema_with(Extent::Listed)
    }

    pub fn schema_with(&self, extent: Extent) -> Map<String, Value> {
        let mut schema = self.own_schema();
        self.shared.iter().for_each(|shared| shared.attach(&mut schema, extent));
        schema
    }

    /// Without the shared schemas that it refers to.
    pub fn own_schema(&self) -> Map<String, Value> {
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
    /// One that takes nothing and does nothing, for the caller to fill in.
    pub(crate) fn new(id: Id<Operation>, kind: OperationKind, name: &str, namespace: &Arc<str>) -> Operation {
        Operation {
            id,
            kind,
            name: name.into(),
            namespace: namespace.clone(),
            title: None,
            description: None,
            tags: Vec::new(),
            hints: Hints::default(),
            authorization: None,
            ui: None,
            inputs: Vec::new(),
            input_rules: None,
            output_schema: None,
            flow: Arc::default(),
            callees: Vec::new(),
            caller_needs: Default::default(),
            writes: false,
            runs_code: false,
            asks: false,
            approval: Default::default(),
            task: None,
            durability: None,
            whole_body: None,
            binary_media_type: None,
            max_binary_size: None,
            attach: Vec::new(),
            about: Arc::default(),
            span: Span::default(),
        }
    }

    /// False for the tools that the toolbox adds.
    pub fn is_declared(&self) -> bool {
        self.span != Span::default()
    }

    /// The schema that callers are shown. The far parts of a very large one are left open.
    pub fn input_schema(&self) -> Map<String, Value> {
        self.schema_with(Extent::Listed)
    }

    /// The schema that arguments are held to.
    pub fn checked_schema(&self) -> Map<String, Value> {
        self.schema_with(Extent::Whole)
    }

    fn schema_with(&self, extent: Extent) -> Map<String, Value> {
        let (mut properties, mut definitions) = (Map::new(), Map::new());
        let mut rules = self.input_rules.as_deref().cloned().unwrap_or_default();
        if let Some(Value::Object(shared)) = rules.shift_remove("$defs") {
            definitions = shared;
        }
        for input in &self.inputs {
            let mut schema = input.own_schema();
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
        if let Some(shared) = self.inputs.iter().find_map(|input| input.shared.as_ref()) {
            shared.attach(&mut schema, extent);
        }
        schema
    }
}
