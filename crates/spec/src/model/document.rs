//! The top of a file.

use std::path::PathBuf;

use super::{Action, Adapter, Upstream};
use crate::key::{Form, extension, key, label, recent};
use crate::record::record;
use crate::{Node, Pairs, Text, Version};

/// One file, with its imports and overlays in place.
#[derive(Clone, Debug)]
pub struct Capability {
    pub path: PathBuf,
    pub version: Version,
    pub document: Document,
    /// Namespaces whose import failed, with the reason, so that their users are not reported as well.
    pub failed_imports: Vec<(Text, crate::Code)>,
    /// Each `baseUri` that an overlay set, with the one that it replaced.
    pub moved_base_uris: Vec<(crate::Span, Text)>,
}

record! {
    /// A capability file.
    Document("a capability file") {
        /// The language version, such as `1.0.0-alpha2`.
        version: Option<Text> = key("naftiko").later("ikanos").demanded(),
        /// What the capability is, for people.
        info: Option<Info> = key("info"),
        /// The secrets and settings that templates may name.
        binds: Vec<Bind> = key("binds").filled(),
        /// What is consumed and what is exposed.
        capability: Option<Sections> = key("capability"),
        /// Upstreams for other files to import.
        consumes: Vec<Upstream> = key("consumes").role("consumes").filled(),
        /// Adapters for other files to import.
        exposes: Vec<Adapter> = key("exposes").role("exposes").since(Version::Alpha3).filled(),
        /// Aggregates for other files to import.
        aggregates: Vec<Aggregate> = key("aggregates").keyed_by("namespace").since(Version::Alpha3).filled(),
        /// Schemas that the upstreams for other files share.
        definitions: Option<Definitions> = extension("definitions"),
    }
}

record! {
    /// What a capability consumes and exposes.
    Sections("`capability`") {
        /// The secrets and settings that templates may name.
        binds: Vec<Bind> = key("binds").filled(),
        /// The upstream APIs.
        consumes: Vec<Upstream> = key("consumes").role("consumes").filled(),
        /// The MCP, REST, skill and control adapters.
        exposes: Vec<Adapter> = key("exposes").role("exposes").filled(),
        /// Functions that several adapters share through `ref`.
        aggregates: Vec<Aggregate> = key("aggregates").keyed_by("namespace").since(Version::Alpha2).filled(),
        /// Schemas that parameters and replies share.
        definitions: Option<Definitions> = extension("definitions"),
        /// Found in some published files. It is not run: use `steps`.
        workflow: Option<Node> = extension("workflow").later("orchestration"),
    }
}

record! {
    /// Pieces that are written once and used by name.
    Definitions("`definitions`") {
        /// JSON Schemas. `schema: NAME` takes one whole, and `$ref: "#/$defs/NAME"` takes one inside another.
        schemas: Pairs<Node> = key("schemas"),
    }
}

record! {
    /// Pieces that one adapter or aggregate writes once and uses by name.
    LocalDefinitions("`definitions`") {
        /// Groups of inputs, for `inputParameterSets`.
        input_sets: Pairs<Node> = key("inputParameterSets"),
        /// JSON Schemas, for the `schema` of an input, of an output, or of a part of another schema.
        schemas: Pairs<Node> = key("schemas"),
    }
}

record! {
    /// What the capability is, for people.
    Info("`info`", alone = true) {
        /// A short title.
        label: Option<Text> = label().demanded(),
        /// What it does.
        description: Option<Text> = key("description").demanded(),
        /// Words to find it by.
        tags: Vec<Text> = key("tags"),
        /// The day it was written.
        created: Option<Text> = key("created").form(Form::Date),
        /// The day it last changed.
        modified: Option<Text> = key("modified").form(Form::Date),
        /// The capability's own version, which MCP clients are told.
        version: Option<Text> = key("version").since(Version::Beta4),
        /// Who looks after it.
        stakeholders: Vec<Stakeholder> = key("stakeholders"),
        /// Who publishes it, as a reversed domain such as `test.harbour`. It starts the name on a server card.
        publisher: Option<Text> = recent("publisher"),
        /// Its home page, for a server card.
        website: Option<Text> = recent("websiteUrl"),
        /// Its source, for a server card.
        repository: Option<Text> = recent("repositoryUrl"),
        /// Its pictures, for a server card.
        icons: Vec<super::Icon> = recent("icons"),
        /// Related material, for people.
        related: Option<Node> = extension("related"),
    }
}

record! {
    /// Someone who looks after a capability.
    Stakeholder("a stakeholder") {
        /// What they answer for.
        role: Option<Text> = key("role").demanded(),
        /// Their name.
        full_name: Option<Text> = key("fullName").demanded(),
        /// Their address.
        email: Option<Text> = key("email"),
    }
}

record! {
    /// Values that come from outside the file.
    Bind("a bind", alone = true) {
        /// The prefix in `{{namespace.NAME}}`.
        namespace: Option<Text> = key("namespace").demanded().form(Form::Kebab),
        /// What the values are for.
        description: Option<Text> = key("description"),
        /// A YAML, JSON or `.env` file that holds the values. Without it they come from the environment.
        location: Option<Text> = key("location").form(Form::Uri),
        /// Each name that templates use, with its key in the file or the environment.
        keys: Pairs<Text> = key("keys").required(),
        /// With `false`, its values are not masked where an upstream sends them back, as suits a user's name.
        secret: Option<bool> = extension("secret"),
    }
}

record! {
    /// A group of functions.
    Aggregate("an aggregate", alone = true, around = crate::shorthand::with_definitions) {
        /// The prefix in `ref: namespace.function`.
        namespace: Text = key("namespace").required().form(Form::Kebab),
        /// A short title.
        label: Option<Text> = label().demanded(),
        /// What the functions have in common.
        description: Option<Text> = extension("description"),
        /// Inputs and schemas that its functions share.
        definitions: Option<LocalDefinitions> = recent("definitions"),
        /// The functions.
        functions: Vec<Action> = key("functions").later("flows").role("function").keyed().required().filled(),
    }
}

record! {
    /// An entry copied from another file.
    Import("an import", alone = true) {
        /// The namespace of the entry in that file.
        import: Text = key("import").required().form(Form::Kebab),
        /// The file, looked for beside this one and then in the working folder.
        location: Text = key("location").later("from").required(),
        /// The namespace to give it here.
        rename: Option<Text> = key("as").form(Form::Kebab),
        /// Why it is imported.
        description: Option<Text> = key("description"),
    }
}

macro_rules! sections {
    ($($method:ident: $field:ident of $type:ty;)*) => {
        /// Each section may stand at the top of the file or under `capability`.
        impl Document {
            $(pub fn $method(&self) -> impl Iterator<Item = &$type> + Clone {
                self.$field.iter().chain(self.capability.iter().flat_map(|sections| &sections.$field))
            })*
        }
    };
}

sections! {
    all_binds: binds of Bind;
    all_upstreams: consumes of Upstream;
    all_adapters: exposes of Adapter;
    all_aggregates: aggregates of Aggregate;
    all_definitions: definitions of Definitions;
}
