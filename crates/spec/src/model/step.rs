//! The steps of an action, and the steps within those.

use serde_json::Value;

use super::{Field, QuestionMode};
use crate::key::{Form, Key, extension, key};
use crate::reader::{Definitions, Read, Reader};
use crate::record::{choice, record};
use crate::{Node, Pairs, Period, Spanned, Text, Version};

choice! {
    StepKind else Unsupported {
        Call = "call", Lookup = "lookup", Script = "script", End = "end", ForEach = "forEach", Parallel = "parallel",
        Sequence = "sequence", Choice = "choice", Repeat = "repeat", Fail = "fail", Elicit = "elicit",
    }
}
choice! { Language { JavaScript = "javascript" | "js", Python = "python", Groovy = "groovy", } }

/// A key that came with control flow.
const fn control(name: &'static str, types: &'static [&'static str]) -> Key {
    key(name).only(types).since(Version::Beta11)
}

record! {
    /// One step. Later steps and mappings read its result under its name.
    Step("a step", types = StepKind::WORDS) {
        /// What it does. The default is `call`.
        kind: Option<StepKind> = key("type").role("step").demanded(),
        /// Its name.
        name: Text = key("name").required().form(Form::Kebab),
        /// A note for people.
        description: Option<Text> = extension("description"),
        /// A condition, in CEL. Unless it holds, the step is skipped.
        only_if: Option<Text> = control("onlyIf", &[]),
        /// The upstream operation or the function, as `namespace.name`.
        call: Option<Text> = key("call").only(&["call"]).form(Form::Call),
        /// Another name for `call`.
        what: Option<Text> = control("what", &["call"]).form(Form::Call),
        /// Values for this step alone. `$.step.key` reads an earlier step.
        with: Pairs<Node> = key("with").only(&["call", "script"]),
        /// Conditions, of which one must hold. They replace the rule that an error status fails the call.
        criteria: Option<Vec<Text>> = control("successCriteria", &["call"]),
        /// The earlier step whose entries are searched.
        index: Text = key("index").only(&["lookup"]).required().form(Form::Kebab),
        /// The field of each entry that is compared.
        field: Text = key("match").only(&["lookup"]).required().form(Form::Kebab),
        /// What to find: `$.step.key` or a template. An array finds one entry for each element.
        lookup_value: Text = key("lookupValue").only(&["lookup"]).required(),
        /// The fields to keep of what is found. The default is all.
        kept_fields: Vec<Text> = key("outputParameters").only(&["lookup"]).demanded().filled(),
        /// The script's language.
        language: Option<Language> = key("language").only(&["script"]),
        /// The folder that holds the script.
        location: Option<Text> = key("location").only(&["script"]).form(Form::FileUri),
        /// The script's file. It reads `context` and sets `result`.
        file: Option<Text> = key("file").only(&["script"]).since(Version::Alpha2),
        /// The script itself, in place of `file`.
        source: Option<Text> = extension("source").only(&["script"]),
        /// Scripts to run before it.
        dependencies: Vec<Text> = key("dependencies").only(&["script"]).filled(),
        /// The list to go through, in CEL, such as `order.lines`.
        items: Text = control("items", &["forEach"]).required(),
        /// The name under which `do` reads each item. The default is `item`.
        item_name: Option<Text> = control("as", &["forEach"]),
        /// The most items to take: a number, or CEL that gives one.
        limit: Option<Node> = control("limit", &["forEach"]),
        /// How many items may run at once. The default is 1.
        concurrency: Option<Spanned<u16>> = extension("concurrency").only(&["forEach"]),
        /// The step to run each time.
        body: Option<Inner> = control("do", &["forEach", "repeat"]).required(),
        /// The condition that ends the repetition. It reads the latest result under this step's name.
        until: Text = extension("until").only(&["repeat"]).required(),
        /// The wait between two turns. The default is `1s`.
        every: Option<Period> = extension("every").only(&["repeat"]),
        /// How long to go on before the call fails. The default is `30s`.
        timeout: Option<Period> = extension("timeout").only(&["repeat"]),
        /// Two or more named steps, which run at once.
        tracks: Vec<Step> = control("tracks", &["parallel"]).keyed().or_list().required(),
        /// Steps that run in order, where only one step can stand.
        steps: Vec<Step> = control("steps", &["sequence"]).keyed().or_list().required(),
        /// The condition that chooses between `then` and `else`.
        condition: Text = control("if", &["choice"]).required(),
        /// The step to run if the condition holds.
        then: Option<Inner> = control("then", &["choice"]).required(),
        /// The step to run if it does not.
        otherwise: Option<Inner> = control("else", &["choice"]),
        /// What the caller is told. It is a template.
        message: Text = extension("message").only(&["fail"]).required(),
        /// The HTTP status of the failure, from 400 to 599. The default is 422.
        status: Option<Spanned<u16>> = extension("status").only(&["fail"]),
        /// What the caller is asked. It is a template. The default is the step's name.
        question: Option<Text> = control("message", &["elicit"]),
        /// What the answer holds, by name. With none, the caller only accepts or declines.
        fields: Pairs<Field> = control("fields", &["elicit"]),
        /// Only `form` is supported.
        mode: Option<QuestionMode> = control("mode", &["elicit"]),
        /// For `mode: url`, which is not supported.
        url: Option<Node> = control("url", &["elicit"]),
        /// For `mode: url`, which is not supported.
        check: Option<Node> = control("check", &["elicit"]),
    }
}

/// The step under `do`, `then` or `else`, whose name is that key unless it has one.
#[derive(Clone, Debug)]
pub struct Inner(pub Box<Step>);

impl Read for Inner {
    fn read(node: &Node, reader: &mut Reader<'_>) -> Option<Self> {
        if !node.items().is_empty() {
            return reader.wrong_type(node, "one step", "`type: sequence` here, and the list under its `steps`");
        }
        let mut named = node.clone();
        if node.is_map() && node.get("name").is_none() {
            named.set(Text::new("name", node.span), Node::from_text(&Text::new(reader.key.name, node.span)));
        }
        Box::read(&named, reader).map(Inner)
    }

    fn schema(key: &Key, definitions: &mut Definitions) -> Value {
        Step::schema(key, definitions)
    }
}

impl Step {
    /// What it calls, under either key.
    pub fn target(&self) -> Option<&Text> {
        self.call.as_ref().or(self.what.as_ref())
    }
}

/// These steps and all those within them, in the order written.
pub fn all_steps(steps: &[Step]) -> Vec<&Step> {
    let mut all = Vec::new();
    for step in steps {
        let alone = [&step.body, &step.then, &step.otherwise].into_iter().flatten().map(|inner| &*inner.0);
        all.push(step);
        all.extend(alone.chain(&step.tracks).chain(&step.steps).flat_map(|it| all_steps(std::slice::from_ref(it))));
    }
    all
}
