//! Questions to the caller, tasks, and what a server keeps of both.

use crate::key::{extension, key};
use crate::record::{choice, record};
use crate::{Node, Text};

choice! { QuestionMode { Form = "form", Url = "url", } }
choice! { FieldType { String = "string", Number = "number", Integer = "integer", Boolean = "boolean", Array = "array", } }
choice! { FieldFormat { Email = "email", Uri = "uri", Date = "date", DateTime = "date-time", } }
choice! { InteractionMode { Inline = "inline", Task = "task", } }
choice! { DurabilityMode { None = "none", Memory = "memory", Local = "local", } }
choice! { StoreType { Memory = "memory", Sqlite = "sqlite" | "h2", } }

record! {
    /// One thing that a question asks for.
    Field("a field") {
        /// The default is `string`. An `array` is a choice of several.
        kind: Option<FieldType> = key("type"),
        /// Its label in a form.
        title: Option<Text> = extension("title"),
        /// What to enter.
        description: Option<Text> = key("description"),
        /// The values to choose from.
        choices: Vec<Text> = key("enum").filled(),
        /// A label for each value of `enum`, in the form that older clients know.
        choice_names: Vec<Text> = extension("enumNames"),
        /// The values to choose from, each with a label.
        titled_choices: Vec<TitledChoice> = extension("oneOf"),
        /// The form of a string.
        format: Option<FieldFormat> = key("format"),
        /// The least number, length of a string, or count of choices.
        minimum: Option<Node> = extension("minimum"),
        /// The greatest number, length of a string, or count of choices.
        maximum: Option<Node> = extension("maximum"),
        /// Offered in the form, and used if the answer leaves the field out.
        default: Option<Node> = extension("default"),
        /// Whether an answer must have it. The default is true.
        required: Option<bool> = extension("required"),
    }
}

record! {
    /// A value to choose, with its label.
    TitledChoice("a choice") {
        /// The value.
        value: Text = extension("const").required(),
        /// Its label.
        title: Text = extension("title").required(),
    }
}

record! {
    /// How a caller waits for the result.
    Interaction("`interaction`") {
        /// With `task`, an MCP client that takes tasks gets one at once, and asks later for its result.
        mode: Option<InteractionMode> = key("mode"),
        /// How long it usually takes. Over 30,000, an MCP client that takes no tasks is refused.
        expected_duration_ms: Option<u32> = key("expectedDurationMs"),
    }
}

record! {
    /// Where tasks are kept, and how the state of a call that asks is sealed.
    Durability("`durability`") {
        /// With `memory` tasks end with the process, and with `local` they are kept in a file. The default is `none`.
        mode: Option<DurabilityMode> = key("mode"),
        /// The store of a `local` mode.
        store: Option<TaskStore> = key("store"),
        /// How long a task is kept from its start, such as `P7D` or `12h`.
        retention: Option<Text> = key("retention"),
        /// A bind that holds 16, 24 or 32 random bytes in base64. Replicas share it.
        sealing_key: Option<Text> = key("sealingKey"),
    }
}

record! {
    /// Where tasks are kept.
    TaskStore("`store`") {
        /// A file is always SQLite's, also under the name `h2`.
        kind: Option<StoreType> = key("type"),
        /// The file, from the capability's folder. It may name binds.
        path: Option<Text> = key("path"),
    }
}
