//! Parses a file's templates and paths, and resolves each name in them: first as a claim or a bind, then in the scope.

use naftiko_spec::model::{AuthKind, Authentication};
use naftiko_spec::{Code, Node, NodeKind, Pairs, Span, Text};
use naftiko_template::{JsonPath, JsonTemplate, Mention, Resolved, Template};

use super::{Reference, Scope, Spelling};
use crate::report::{Checked, Report};
use crate::{Claim, Expr, binds, lint};

/// `x`, from `tools.x`, `rest.x` or `namespace.x`.
pub fn input_in<'t>(namespace: &str, text: &'t str) -> Option<&'t str> {
    let mut prefixes = [namespace, "tools", "tool", "rest"].into_iter().filter(|prefix| !prefix.is_empty());
    prefixes.find_map(|prefix| text.strip_prefix(prefix)?.strip_prefix('.')).filter(|name| !name.is_empty())
}

pub fn json_path(text: &Text, report: &mut Report) -> Checked<JsonPath> {
    // Between quotes it would parse, and then match nothing.
    if Template::parse(text).is_ok_and(|template| template.as_literal().is_none()) {
        let message = "a JSONPath cannot hold a template";
        let help = "to find entries by a value, use a `lookup` step, or a `script` step for all that match";
        return report.fail(Code::BadJsonPath, text.span, message, help);
    }
    report.parsed(JsonPath::parse(text), Code::BadJsonPath, text.span)
}

/// No input can stand in for it, whatever its name.
fn claim(mention: &Mention<'_>, span: Span, report: &mut Report) -> Checked<Expr> {
    let Some(name) = mention.name.strip_prefix("auth.claims.").filter(|name| !name.is_empty()) else {
        let message = "a template reads one claim at a time";
        return report.fail(Code::BadTemplate, span, message, "name it, as in `{{auth.claims.sub}}`");
    };
    // That leaves a section's subject, and a name with a `default`.
    let is_optional = mention.is_optional && !mention.leaves_gap && !mention.in_section;
    Ok(Expr::Claim(Claim { name: name.into(), is_optional }))
}

impl Scope<'_> {
    pub fn template(&mut self, text: &Text, report: &mut Report) -> Checked<Template<Expr>> {
        let parsed = self.parse(text, report)?;
        self.resolve(&parsed, text.span, report)
    }

    pub fn parse(&self, text: &Text, report: &mut Report) -> Checked<Template> {
        self.warn_if_foreign(text, report);
        report.parsed(Template::parse(text), Code::BadTemplate, text.span)
    }

    pub fn warn_if_foreign(&self, text: &Text, report: &mut Report) {
        if let Some(name) = binds::foreign_variable(text) {
            let message = format!("`${{{name}}}` is not Naftiko syntax, and is sent as it stands");
            report.warn(Code::ForeignTemplate, text.span, message, format!("write `{{{{{name}}}}}`"));
        }
    }

    pub fn resolve(&mut self, template: &Template, span: Span, report: &mut Report) -> Checked<Template<Expr>> {
        let mut result = Ok(());
        let resolved = template.resolve(&mut |mention| self.resolve_or_note(&mention, span, report, &mut result));
        result.map(|()| resolved)
    }

    pub fn resolve_tree(&mut self, tree: &JsonTemplate, span: Span, report: &mut Report) -> Checked<Expr> {
        let mut result = Ok(());
        let resolved = tree.resolve(&mut |mention| self.resolve_or_note(&mention, span, report, &mut result));
        result.map(|()| Expr::Tree(Box::new(resolved)))
    }

    /// Text is a template, at any depth. Anything else is a constant.
    pub fn value(&mut self, value: &Node, report: &mut Report) -> Checked<Expr> {
        if let (NodeKind::Text(_), Some(text)) = (&value.kind, value.text()) {
            return self.template(&text, report).map(Expr::of_template);
        }
        let json = value.to_json();
        let tree = report.parsed(JsonTemplate::from_value(&json), Code::BadTemplate, value.span)?;
        let mut has_variables = false;
        tree.for_each_variable(&mut |_| has_variables = true);
        match tree.render(&serde_json::Map::new()) {
            Ok(Some(constant)) if !has_variables => Ok(Expr::constant(constant)),
            _ => self.resolve_tree(&tree, value.span, report),
        }
    }

    /// A template whose value reaches the caller.
    pub fn public_value(&mut self, text: &Text, report: &mut Report) -> Checked<Expr> {
        let value = Expr::of_template(self.template(text, report)?);
        if self.mark_shown(&value) {
            return Ok(value);
        }
        let help = "write the value itself, if it is no secret";
        report.fail(Code::ExposedSecret, text.span, "this would show a bind to the caller", help)
    }

    /// Goes on after a mistake, so that every name of a template is checked.
    fn resolve_or_note(
        &mut self,
        mention: &Mention<'_>,
        span: Span,
        report: &mut Report,
        result: &mut Checked<()>,
    ) -> Resolved<Expr> {
        self.mention(mention, span, report).unwrap_or_else(|code| {
            *result = result.and(Err(code));
            Resolved::Plain(Expr::Absent)
        })
    }

    fn mention(&mut self, mention: &Mention<'_>, span: Span, report: &mut Report) -> Checked<Resolved<Expr>> {
        let name = mention.name;
        if super::is_within(name, "auth.claims") {
            if self.step("auth").is_none() {
                return claim(mention, span, report).map(Resolved::Unhideable);
            }
            let message = format!("`{name}` reads the step `auth` here, and not the caller's claims");
            report.warn(Code::AmbiguousParameter, span, message, "rename the step");
        }
        let mut bound = binds::find(self.context, name, span, report)?;
        if bound.is_none() && !mention.in_section && !self.is_ordinary_name(name) {
            bound = binds::undeclared(self.context, name, span, report)?;
        }
        if let Some(bound) = bound {
            return Ok(Resolved::Unhideable(Expr::Bind(
                binds::secret(self.context, &bound, span, report)?.keep(report),
            )));
        }
        if let Some(claim) = self.claim_meant_by(name) {
            let message =
                format!("`{name}` is no claim, so it would be an argument that any caller can set or leave out");
            let help = format!("write `{{{{auth.claims.{claim}}}}}`, or declare the input if one is meant");
            return report.fail(Code::BadTemplate, span, message, help);
        }
        let mut reference = match input_in(self.namespace, name) {
            Some(input) => Reference { spelling: Spelling::Prefixed, ..Reference::named(&input.into()) },
            None => Reference::named(name),
        };
        (reference.written_at, reference.in_section) = (Some(span), mention.in_section);
        (reference.parameter.required, reference.leaves_gap) = (!mention.is_optional, mention.leaves_gap);
        self.resolve_name(reference, span, report).map(Resolved::Plain)
    }

    /// Whether a name is something of the file's, even though it may be written like a variable.
    fn is_ordinary_name(&self, name: &str) -> bool {
        !binds::looks_like_a_variable(name) || self.is_declared(name)
    }

    fn is_declared(&self, name: &str) -> bool {
        self.declared.iter().any(|declared| **declared == *name)
            || self.step(name).is_some()
            || self.callee.as_deref().is_some_and(|callee| self.is_given_to(callee, name))
    }

    /// `sub`, for a slip such as `auth.sub` or `claims.sub` in a file whose callers have claims.
    fn claim_meant_by<'n>(&self, name: &'n str) -> Option<&'n str> {
        let (root, rest) = name.split_once('.')?;
        let is_near = |word: &str| ["auth", "claims", "claim"].iter().any(|near| word.eq_ignore_ascii_case(near));
        let names_callers = |guard: &Authentication| guard.kind == Some(AuthKind::OAuth2) || !guard.callers.is_empty();
        let is_slip = is_near(root)
            && !self.is_declared(root)
            && !self.is_declared(name)
            && self.context.document.all_adapters().filter_map(|it| it.authentication.as_ref()).any(names_callers);
        is_slip.then(|| rest.split_once('.').filter(|(word, _)| is_near(word)).map_or(rest, |(_, claim)| claim))
    }

    /// Whether some action that calls `callee` has `name` as an input or in its `with`.
    fn is_given_to(&self, callee: &str, name: &str) -> bool {
        let document = self.context.document;
        let functions = document.all_aggregates().flat_map(|aggregate| &aggregate.functions);
        let sets = |with: &Pairs<Node>| with.0.iter().any(|(key, _)| **key == *name);
        document.all_adapters().flat_map(lint::actions).chain(functions).any(|action| {
            let has_it = sets(&action.with) || action.inputs.iter().flatten().any(|input| *input.name == *name);
            (has_it && action.call.as_deref() == Some(callee))
                || naftiko_spec::model::all_steps(&action.steps)
                    .iter()
                    .any(|step| step.target().is_some_and(|it| **it == *callee) && (has_it || sets(&step.with)))
        })
    }
}
