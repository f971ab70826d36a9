//! Parses a file's templates and paths, and settles what each name in them means.

use std::sync::Arc;

use naftiko_spec::{Code, Node, NodeKind, Span, Text};
use naftiko_template::{Escape, JsonPath, JsonTemplate, Meaning, ParseError, Scope, Secret, Template};

use crate::Binding;
use crate::compiler::{Checked, Compiler};
use crate::want::Want;

/// The names around a template, and what it turns out to need.
#[derive(Default)]
pub struct Names<'n> {
    /// Prefixes that mean the caller's input, beside `tools.` and `rest.`.
    pub namespace: &'n str,
    /// Names that are parameters even though they are written like variables.
    pub declared: Vec<Arc<str>>,
    /// The consumed operation that the template is part of.
    pub callee: Option<String>,
    pub wants: Vec<Want>,
    pub uses_binds: bool,
}

impl Names<'_> {
    /// `x`, from `tools.x`, `rest.x` or `namespace.x`.
    pub fn input_in<'t>(&self, text: &'t str) -> Option<&'t str> {
        let mut prefixes = [self.namespace, "tools", "tool", "rest"].into_iter().filter(|prefix| !prefix.is_empty());
        prefixes.find_map(|prefix| text.strip_prefix(prefix)?.strip_prefix('.')).filter(|name| !name.is_empty())
    }
}

type Decide<'d> = &'d mut dyn FnMut(&str, bool, bool) -> Meaning;

impl Compiler<'_> {
    pub fn parsed<T>(&mut self, result: Result<T, ParseError>, code: Code, span: Span) -> Checked<T> {
        result.or_else(|error| self.fail(code, span, error.message, error.help))
    }

    pub fn json_path(&mut self, text: &Text) -> Checked<JsonPath> {
        self.parsed(JsonPath::parse(text), Code::BadJsonPath, text.span)
    }

    pub fn template(&mut self, text: &Text, names: &mut Names<'_>) -> Checked<Template> {
        self.check_foreign(text);
        let mut template = self.parsed(Template::parse(text), Code::BadTemplate, text.span)?;
        self.resolve(text.span, names, |decide| template.resolve(decide))?;
        Ok(template)
    }

    pub fn json_template(&mut self, tree: &Node, names: &mut Names<'_>) -> Checked<JsonTemplate> {
        let mut template = self.parsed(JsonTemplate::from_value(&tree.to_json()), Code::BadTemplate, tree.span)?;
        self.resolve(tree.span, names, |decide| template.resolve(decide))?;
        Ok(template)
    }

    /// Text is a template, at any depth. Anything else is a constant.
    pub fn binding(&mut self, value: &Node, names: &mut Names<'_>) -> Checked<Binding> {
        let (NodeKind::Text(_), Some(text)) = (&value.kind, value.text()) else {
            return match value.to_json() {
                tree if tree.to_string().contains("{{") => self.json_template(value, names).map(Binding::Tree),
                constant => Ok(Binding::Constant(constant)),
            };
        };
        let template = self.template(&text, names)?;
        Ok(match template.sole_name() {
            Some(name) => Binding::Copy(name.clone()),
            None if !text.contains("{{") => Binding::Constant((*text).into()),
            None => Binding::Template(template),
        })
    }

    pub fn check_foreign(&mut self, text: &Text) {
        if let Some(name) = foreign_variable(text) {
            let message = format!("`${{{name}}}` is not Naftiko syntax, and is sent as it stands");
            self.warn(Code::ForeignTemplate, text.span, message, format!("write `{{{{{name}}}}}`"));
        }
    }

    fn resolve(&mut self, span: Span, names: &mut Names<'_>, walk: impl FnOnce(Decide<'_>)) -> Checked<()> {
        let mut result = Ok(());
        walk(&mut |name, in_section, optional| {
            self.meaning(name, span, in_section, optional, names).unwrap_or_else(|code| {
                result = result.and(Err(code));
                Meaning::Scope(name.into())
            })
        });
        result
    }

    fn meaning(
        &mut self,
        name: &str,
        span: Span,
        in_section: bool,
        optional: bool,
        names: &mut Names<'_>,
    ) -> Checked<Meaning> {
        let mut bound = self.find_bind(name, span)?;
        let is_declared = || {
            names.declared.iter().any(|declared| **declared == *name)
                || names.callee.as_deref().is_some_and(|callee| self.is_given_to(callee, name))
        };
        if bound.is_none() && !in_section && !is_declared() {
            bound = self.undeclared_bind(name, span)?;
        }
        if let Some(bound) = bound {
            names.uses_binds = true;
            return self.secret(&bound, span).map(Meaning::Secret);
        }
        let key: Arc<str> = names.input_in(name).unwrap_or(name).into();
        names.wants.push(Want {
            key: key.clone(),
            named_at: Some(span),
            required: !optional,
            in_section,
            ..Want::default()
        });
        Ok(Meaning::Scope(key))
    }

    /// Renders a template in which every name must be a bind, taking each value from `value_of`.
    pub fn fill(
        &mut self,
        text: &Text,
        mut value_of: impl FnMut(&mut Self, &crate::binds::Bound<'_>) -> Checked<Secret>,
    ) -> Checked<String> {
        if let Some(name) = foreign_variable(text) {
            let message = format!("`${{{name}}}` is not Naftiko syntax");
            return self.fail(
                Code::BadTemplate,
                text.span,
                message,
                format!("write `{{{{env.{}}}}}`", name.trim_start_matches("env.")),
            );
        }
        let mut template = self.parsed(Template::parse(text), Code::BadTemplate, text.span)?;
        let mut result = Ok(());
        template.resolve(&mut |name, _, _| {
            let secret = self.demand_bind(name, text.span).and_then(|bound| value_of(self, &bound));
            Meaning::Secret(
                secret.inspect_err(|code| result = result.and(Err(*code))).unwrap_or_else(|_| Secret::new("")),
            )
        });
        result?;
        (template.render(&Scope::new(), Escape::None)).or_else(|_| {
            self.fail(
                Code::BadTemplate,
                text.span,
                "a filter fails on the bind's value",
                "use a filter that takes text",
            )
        })
    }

    /// A field of a credential.
    pub fn credential_text(&mut self, text: &Text) -> Checked<String> {
        self.fill(text, |compiler, bound| compiler.secret(bound, text.span))
    }

    /// A field of a credential that should never be written into a file.
    pub fn secret_text(&mut self, text: &Text) -> Checked<Secret> {
        let filled = self.credential_text(text)?;
        if text.is_empty() || text.contains("{{") {
            return Ok(Secret::new(filled));
        }
        self.warn_written_secret(text.span);
        Ok(self.keep_secret(filled))
    }

    pub fn warn_written_secret(&mut self, span: Span) {
        let help = "write `{{env.NAME}}` here, and give the value in the environment or with `--env-file`";
        self.warn(Code::WrittenSecret, span, "a secret is written into the file", help);
    }

    /// A setting that may name binds, but is no secret. None if one of them has no value for this purpose.
    pub fn setting(&mut self, text: &Text) -> Checked<Option<String>> {
        let mut complete = true;
        let filled = self.fill(text, |compiler, bound| {
            let value = compiler.look_up(bound, text.span)?;
            complete &= value.is_some();
            Ok(Secret::new(value.unwrap_or_default()))
        })?;
        Ok(complete.then_some(filled))
    }

    /// A URL that we will call.
    pub fn url_setting(&mut self, text: &Text) -> Checked<String> {
        let Some(written) = self.setting(text)? else { return Ok(crate::UNKNOWN_BASE_URI.to_owned()) };
        match url::Url::parse(&written) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => self.check_host(&url, text.span).map(|()| written),
            _ => self.fail(
                Code::InvalidValue,
                text.span,
                format!("`{text}` is not an HTTP or HTTPS URL"),
                "start it with `https://`",
            ),
        }
    }
}

fn foreign_variable(text: &str) -> Option<&str> {
    let (name, _) = text.split_once("${")?.1.split_once('}')?;
    name.starts_with(|c: char| c.is_alphabetic()).then_some(name)
}
