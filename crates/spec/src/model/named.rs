//! What the operations of every upstream type share, where they stand directly in the upstream, by name.

use super::{Resource, Upstream};
use crate::Node;
use crate::reader::Reader;
use crate::record::Plain;

/// As `record!`, with the keys that every named operation has. Its `common` gives those as an `Operation`.
macro_rules! named_operation {
    ($(#[doc = $about:literal])+ $name:ident($noun:literal) { $($fields:tt)* }) => {
        $crate::record::record! {
            $(#[doc = $about])+
            $name($noun, alone = true) {
                /// The name in `call: namespace.name`.
                name: $crate::Text = $crate::key::key("name").required(),
                /// A short title.
                label: Option<$crate::Text> = $crate::key::label(),
                /// What it does.
                description: Option<$crate::Text> = $crate::key::key("description").demanded(),
                /// Words to find it by.
                tags: Vec<$crate::Text> = $crate::key::key("tags"),
                /// The values that it takes.
                inputs: Vec<$crate::model::Parameter> = $crate::key::key("inputParameters").keyed().role("operation"),
                /// The parts of its result that later steps see.
                outputs: Vec<$crate::model::Output> = $crate::key::key("outputParameters").keyed(),
                /// The JSON Schema of its result, or the name of one in `definitions`. It tells callers, and is not enforced.
                returns: Option<$crate::Node> = $crate::key::extension("returns"),
                /// The milliseconds that it may take. The default is the upstream's `timeout`, or 30,000.
                timeout_ms: Option<u32> = $crate::key::key("timeoutMs"),
                /// Another way to write `timeoutMs`, such as `90s`.
                timeout: Option<$crate::Period> = $crate::key::extension("timeout"),
                $($fields)*
            }
        }

        impl $name {
            pub(super) fn common(&self) -> $crate::model::Operation {
                let in_ms = self.timeout_ms.map(|ms| $crate::Period(std::time::Duration::from_millis(ms.into())));
                $crate::model::Operation {
                    name: self.name.clone(),
                    label: self.label.clone(),
                    description: self.description.clone(),
                    tags: self.tags.clone(),
                    inputs: self.inputs.clone(),
                    outputs: self.outputs.clone(),
                    returns: self.returns.clone(),
                    timeout: self.timeout.or(in_ms),
                    span: self.span,
                    fault: self.fault,
                    written_in: self.written_in,
                    ..Default::default()
                }
            }
        }
    };
}

pub(super) use named_operation;

/// The keys under which an upstream has its named operations.
pub const NAMED_OPERATIONS: [&str; 3] = ["operations", "tools", "procedures"];

/// Adds the named operations as one resource, in their order, so that whatever walks an upstream finds them too.
pub(super) fn as_resource(node: &Node, reader: &mut Reader<'_>, read: Plain<Upstream>) -> Option<Upstream> {
    let mut upstream = read(node, reader)?;
    let mut operations = Vec::new();
    operations.extend(upstream.graphql_operations.iter().map(|it| it.common()));
    operations.extend(upstream.procedures.iter().map(|it| it.common()));
    operations.extend(upstream.tools.iter().map(|it| it.common()));
    if !operations.is_empty() {
        upstream.resources.push(Resource { operations, span: upstream.span, ..Resource::default() });
    }
    Some(upstream)
}
