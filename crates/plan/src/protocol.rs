//! The seam through which an upstream type's own crate checks and compiles what a file says of it.
//!
//! A protocol gives plain data for the catalogue, as JSON in a shape of its own, which its connector reads back.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use naftiko_spec::model::{self, UpstreamKind};
use naftiko_spec::{Node, Span, Text};
use naftiko_template::Secret;
use serde_json::Value;

use crate::binds::{self, NamedSecret};
use crate::context::Context;
use crate::report::{Checked, Report, all, fail_if_broken};
use crate::{Options, Parameter, SecretName, Signature, locations, parameter};

pub trait Protocol: Sync {
    fn kind(&self) -> UpstreamKind;

    /// An `endpoint`, its credential and its headers are compiled as those of HTTP are, and need no word here.
    fn upstream(&self, spec: &model::Upstream, checker: &mut Checker<'_>) -> Checked<ProtocolUpstream>;
}

pub struct ProtocolUpstream {
    /// Where it is, for people to read, if it has no `endpoint`. It may hold no secret.
    pub address: Option<String>,
    pub settings: Value,
    pub secrets: BTreeMap<String, SecretName>,
    /// See [`Upstream::uses_transport`](crate::Upstream::uses_transport).
    pub uses_transport: bool,
    pub operations: Box<dyn Operations>,
}

/// Holds what all the operations of one upstream are checked against, such as its schema or its dialect.
pub trait Operations {
    /// Compiles the one at `index` of the upstream's own list. Its outputs and its timeout need no word here.
    fn operation(&self, spec: &model::Upstream, index: usize, checker: &mut Checker<'_>) -> Checked<ProtocolOperation>;
}

#[derive(Default)]
pub struct ProtocolOperation {
    pub inputs: Vec<ProtocolInput>,
    /// Without `parameters`, which are made from `inputs`.
    pub signature: Signature,
    pub definition: Value,
    /// What is sent beside the arguments, such as a statement, for a dry run or a trace to show.
    pub text: Option<Arc<str>>,
    /// See [`NamedRequest::verb`](crate::NamedRequest::verb).
    pub verb: Option<&'static str>,
}

pub struct ProtocolInput {
    /// Its key in the arguments that the connector gets: its `wireName`, or else its name.
    pub sent_as: Text,
    pub parameter: Parameter,
    /// The template that the file gives as its `value`. It is then no parameter.
    pub fixed: Option<Node>,
}

/// What a protocol may read while it compiles, and where it reports.
pub struct Checker<'c> {
    pub(crate) context: &'c Context<'c>,
    pub report: &'c mut Report,
}

impl<'c> Checker<'c> {
    pub fn options(&self) -> &'c Options<'c> {
        self.context.options
    }

    pub fn inputs(&mut self, specs: &[model::Parameter], required_by_default: bool) -> Checked<Vec<ProtocolInput>> {
        all(specs.iter().map(|spec| {
            fail_if_broken(spec.fault)?;
            let parameter = parameter::declared(self.context, spec, required_by_default, self.report)?;
            Ok(ProtocolInput {
                sent_as: spec.sent_as.as_ref().unwrap_or(&spec.name).clone(),
                parameter: Parameter { place: None, ..parameter },
                fixed: spec.value.as_ref().or(spec.template.as_ref()).cloned(),
            })
        }))
    }

    /// The value of `key`, a JSON Schema or the name of a shared one, as a schema that stands alone.
    pub fn schema(&mut self, key: &str, node: &Node) -> Checked<Value> {
        let definitions = &self.context.definitions;
        let mut schema = Arc::unwrap_or_clone(definitions.schema(key, node, self.report)?);
        definitions.schemas.attach(&mut schema, crate::Extent::Whole);
        Ok(schema.into())
    }

    /// Fills a template from binds. None if one of them has no value for this purpose. Nothing masks the result, so
    /// give any secret part of it to [`Checker::hide`].
    pub fn setting(&mut self, text: &Text) -> Checked<Option<String>> {
        binds::setting(self.context, text, self.report)
    }

    /// A template that is no secret if the file spells it out, such as a user's name. The binds in it are masked.
    pub fn credential(&mut self, text: &Text) -> Checked<SecretName> {
        Ok(binds::credential_text(self.context, text, self.report)?.keep(self.report))
    }

    /// A template that should never be spelt out in a file, such as a password.
    pub fn secret(&mut self, text: &Text) -> Checked<SecretName> {
        Ok(binds::secret_text(self.context, text, self.report)?.keep(self.report))
    }

    /// Keeps a value that was found inside a setting as a secret, and has it masked. `what` is a word such as `password`.
    pub fn hide(&mut self, what: &str, value: &Secret) -> SecretName {
        let name = SecretName::derived(what, &[], value.reveal());
        NamedSecret::hide(self.context, name, value.reveal(), self.report).keep(self.report)
    }

    /// Where the bytes from `start` on of a text's value stand in its file, whatever the quoting and the indentation.
    pub fn span_within(&self, text: &Text, start: usize) -> Span {
        let source = self.options().sources.get(text.span);
        let find = || {
            let (before, rest) = text.split_at_checked(start)?;
            let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
            let first = rest.chars().next().filter(|first| !first.is_whitespace())?.len_utf8();
            let word = rest.get(..first + rest.get(first..)?.find(|c| !is_in_word(c)).unwrap_or(rest.len() - first))?;
            let written = source.text.get(text.span.start as usize..text.span.end as usize)?;
            let start = text.span.start + written.match_indices(word).nth(before.matches(word).count())?.0 as u32;
            Some(Span { start, end: start + word.len() as u32, ..text.span })
        };
        find().unwrap_or(text.span)
    }

    /// Under `--allow-host`, refuses a URL whose host is not allowed.
    pub fn check_host(&mut self, url: &url::Url, span: Span) -> Checked<()> {
        locations::check_host(self.context, url, span, self.report)
    }

    /// Finds a file that the capability names, within the fence.
    pub fn locate(&mut self, location: &Text) -> Checked<PathBuf> {
        locations::locate(self.context, location, self.report)
    }

    pub fn read(&mut self, location: &Text) -> Checked<String> {
        locations::read_location(self.context, location, self.report)
    }
}
