//! The routes of a REST adapter, and where in a request each input is found.

use std::collections::HashMap;
use std::sync::Arc;

use naftiko_spec::model::{self, Adapter, Parameter, Place, RestResource, UpstreamKind};
use naftiko_spec::{Code, Node, Text, loose, suggest};

use super::Offer;
use super::operation::action_name;
use crate::compiler::{Checked, Compiler, all, shared, sound};
use crate::consumes::{Declared, Piece, takes_a_body};
use crate::flow::Site;
use crate::templates::Names;
use crate::want::Want;
use crate::{Action, Binding, Flow, Guard, Input, InputSource, Method, Operation, Route, Target};

/// A path without its variables' names. Two routes of one shape cannot be told apart.
pub fn route_shape(path: &str) -> String {
    path.split('{').map(|part| part.split_once('}').map_or(part, |(_, after)| after)).collect::<Vec<_>>().join("{}")
}

struct Pattern {
    path: String,
    variables: Vec<Arc<str>>,
}

struct Owner<'a, 'o> {
    adapter: &'a Adapter,
    namespace: &'o Arc<str>,
    resource: &'a RestResource,
    guard: Option<&'o Guard>,
}

impl<'a> Compiler<'a> {
    pub fn rest(&mut self, adapter: &'a Adapter, namespace: &Arc<str>, guard: Option<&Guard>) -> Offer {
        let (mut routes, mut seen) = (Vec::new(), HashMap::new());
        for resource in &adapter.rest_resources {
            let owner = Owner { adapter, namespace, resource, guard };
            let forward = resource.forward.as_ref().map(|_| None);
            for spec in resource.operations.iter().map(Some).chain(forward) {
                let method = spec.map(|spec| spec.method.unwrap_or(Method::Get));
                let written = spec.and_then(|spec| spec.path.as_ref()).unwrap_or(&resource.path);
                let title = format!("{} {written}", method.map_or("ANY", Method::name));
                let name = spec
                    .map_or(resource.name.clone(), action_name)
                    .map_or_else(|| title.clone(), |name| name.to_string());
                routes.extend(self.entry(&name, namespace, |compiler| {
                    sound(resource.fault)?;
                    let pattern = compiler.pattern(written)?;
                    let span = spec.map_or(written.span, |spec| spec.span);
                    let first = *seen.entry((method, route_shape(&pattern.path))).or_insert(span);
                    let operation = match spec {
                        Some(spec) => compiler.route_operation(spec, &name, &pattern, &owner),
                        None => compiler.forward(&name, &pattern, &owner),
                    };
                    if first != span {
                        let message = format!(
                            "the route `{title}` is shadowed by the one at line {}",
                            compiler.options.sources.locate(first).line
                        );
                        return compiler.fail(
                            Code::ShadowedRoute,
                            span,
                            message,
                            "give it a path or method of its own",
                        );
                    }
                    let (binary_status, binary_media_type) = spec.map(binary_reply).unwrap_or_default();
                    let spans_slashes = pattern.path.ends_with("/{path}");
                    Ok(Route {
                        method,
                        path: pattern.path,
                        spans_slashes,
                        operation: Arc::new(operation?),
                        binary_status,
                        binary_media_type,
                    })
                }));
            }
        }
        Offer { routes, ..Offer::default() }
    }

    fn pattern(&mut self, written: &Text) -> Checked<Pattern> {
        let [pieces, _] = self.pieces(written)?;
        let mut pattern =
            Pattern { path: if written.starts_with('/') { "" } else { "/" }.to_owned(), variables: Vec::new() };
        for piece in pieces {
            match piece {
                Piece::Literal(text) => pattern.path += text,
                Piece::Name(name) | Piece::Template(name) => {
                    let name = name.trim_matches(['{', '}', ' ']);
                    pattern.path += &format!("{{{name}}}");
                    pattern.variables.push(name.into());
                }
            }
        }
        Ok(pattern)
    }

    fn route_operation(
        &mut self,
        spec: &'a model::Action,
        name: &str,
        pattern: &Pattern,
        owner: &Owner<'a, '_>,
    ) -> Checked<Operation> {
        let misplaced = [
            ("uri", spec.uri.is_some()),
            ("semantics", spec.semantics.is_some()),
            ("attach", !spec.attach.is_empty()),
            ("inputSchema", spec.input_schema.is_some()),
        ];
        self.warn_misplaced(spec, "a route", &misplaced);
        let mut declared: Vec<&Parameter> = Vec::new();
        for parameter in owner.adapter.inputs.iter().chain(&owner.resource.inputs).chain(spec.inputs.iter().flatten()) {
            declared.retain(|outer| outer.name.value != parameter.name.value);
            declared.push(parameter);
        }
        let mut site = Site {
            method: Some(spec.method.unwrap_or(Method::Get)),
            ..Site::new(owner.namespace, declared.iter().copied())
        };
        site.inputs.extend(pattern.variables.iter().cloned());
        let compiled = self.flow(spec, &site);
        let own = all(declared.iter().map(|parameter| self.route_input(parameter, pattern)));
        let (mut compiled, own) = (compiled?, own?);
        let mut wants = std::mem::take(&mut compiled.wants);
        let (mut inputs, mut fixed) = (Vec::new(), Vec::new());
        if !declared.is_empty() || spec.inputs.is_some() {
            let known = declared
                .iter()
                .map(|parameter| Want { key: parameter.name.value.clone(), ..Want::default() })
                .collect();
            for (parameter, own) in declared.iter().zip(own) {
                match own {
                    Ok(mut input) => {
                        let is_needed = wants.iter().any(|want| want.key == input.key && want.required);
                        input.required |= is_needed && parameter.required.is_none() && parameter.default.is_none();
                        inputs.push(input);
                    }
                    Err(binding) => fixed.push((parameter.name.value.clone(), binding)),
                }
            }
            wants = self.add_undeclared(known, wants, &pattern.variables)?.split_off(declared.len());
        }
        let inherits_a_body = compiled.function.is_some() && site.method.is_some_and(takes_a_body);
        let input =
            |want: Want| Input { sources: sources(&want, pattern, owner.guard, inherits_a_body), ..want.into_input() };
        inputs.extend(wants.into_iter().map(input));
        // Scripts may read a route's variables without naming them anywhere that we can see.
        for variable in &pattern.variables {
            let reads_it =
                |source: &InputSource| matches!(source, InputSource::RouteVariable(name) if name == variable);
            if !inputs.iter().any(|input| input.key == *variable || input.sources.iter().any(reads_it)) {
                let want = Want { key: variable.clone(), required: true, ..Want::default() };
                inputs.push(Input { sources: vec![InputSource::RouteVariable(variable.clone())], ..want.into_input() });
            }
        }
        if !fixed.is_empty() {
            // Constants must be in the scope before `with` reads it.
            let inner = std::mem::take(&mut compiled.flow);
            let schema = crate::flow::output_schema(spec, &inner);
            compiled.flow = Flow {
                with: fixed,
                action: Action::Ref { name: name.into(), flow: Arc::new(inner) },
                ..Flow::default()
            };
            let operation = self.operation(name, spec, (owner.adapter, owner.namespace), compiled, inputs);
            return Ok(Operation { output_schema: schema.or(operation.output_schema), ..operation });
        }
        Ok(self.operation(name, spec, (owner.adapter, owner.namespace), compiled, inputs))
    }

    /// A declared input, or the fixed value that stands in its place.
    fn route_input(&mut self, parameter: &Parameter, pattern: &Pattern) -> Checked<Result<Input, Binding>> {
        let name = &parameter.name;
        let variable = find_variable(pattern, name);
        let path = parameter.value.as_ref().and_then(Node::text).filter(|text| text.starts_with('$'));
        let source = match (&parameter.value, path, parameter.place) {
            (_, Some(path), _) => InputSource::BodyPath(self.json_path(&path)?),
            (Some(value), ..) => {
                let text = value.text().unwrap_or_default();
                return if text.contains("{{") {
                    self.public_template(&text, &mut Names::default()).map(Binding::Template)
                } else {
                    Ok(Binding::Constant(value.to_json()))
                }
                .map(Err);
            }
            (_, _, Some(Place::Environment)) => {
                let help = "declare a bind, and name it in the upstream's parameters";
                return self.fail(
                    Code::ExposedSecret,
                    parameter.span,
                    "a route's input cannot come from the environment",
                    help,
                );
            }
            (_, _, Some(Place::Query)) => InputSource::Query(name.value.clone()),
            (_, _, Some(Place::Header)) => InputSource::Header(name.value.clone()),
            (_, _, Some(Place::Cookie)) => InputSource::Cookie(name.value.clone()),
            (_, _, Some(Place::Path) | None) if variable.is_some() => {
                InputSource::RouteVariable(variable.unwrap_or_default())
            }
            (_, _, Some(Place::Path)) => {
                let message = format!("the path parameter `{name}` has no placeholder in `{}`", pattern.path);
                return self.fail(
                    Code::MissingPlaceholder,
                    name.span,
                    message,
                    suggest(name, pattern.variables.iter().map(|name| &**name)),
                );
            }
            _ => InputSource::BodyField(name.value.clone()),
        };
        let mut sources = vec![source];
        // Without such a field, an input named `body` means all of it.
        sources.extend(
            (**name == *"body"
                && matches!(sources[..], [InputSource::BodyField(_)])
                && parameter.kind != Some(crate::ValueType::String))
            .then_some(InputSource::WholeBody),
        );
        if parameter.place.is_none() && matches!(sources[..], [InputSource::BodyField(_)]) {
            sources.push(InputSource::Query(name.value.clone()));
        }
        let want = self.declared(parameter, matches!(sources[..], [InputSource::RouteVariable(_)]))?;
        Ok(Ok(Input { sources, ..want.into_input() }))
    }

    fn forward(&mut self, name: &str, pattern: &Pattern, owner: &Owner<'a, '_>) -> Checked<Operation> {
        let spec = owner.resource.forward.as_ref().ok_or(Code::MissingKey)?;
        let upstreams =
            self.capability.document.all_upstreams().filter(|upstream| upstream.kind != Some(UpstreamKind::Sdk));
        let Some(upstream) = upstreams.clone().find(|upstream| upstream.namespace.value == spec.target.value) else {
            sound(self.failed_import(&spec.target))?;
            let help = suggest(&spec.target, upstreams.map(|upstream| &*upstream.namespace));
            return self.fail(
                Code::UnknownOperation,
                spec.target.span,
                format!("there is no `http` upstream `{}`", spec.target),
                help,
            );
        };
        let trusted_headers = all(spec.trusted_headers.iter().map(|name| self.header_name(name)));
        let operation =
            model::Operation { name: Text::new("forward", spec.span), span: spec.span, ..model::Operation::default() };
        let declared = Declared { upstream, resource: &model::Resource::default(), operation: &operation };
        let Target::Http(request) = self.callee_with(declared, &[])?.target else { return Err(Code::UnknownOperation) };
        let input = |name: &Arc<str>| Input {
            sources: vec![InputSource::RouteVariable(name.clone())],
            ..Want { key: name.clone(), ..Want::default() }.into_input()
        };
        Ok(Operation {
            name: name.into(),
            namespace: owner.namespace.clone(),
            description: shared(&owner.resource.description),
            inputs: pattern.variables.iter().map(input).collect(),
            flow: Arc::new(Flow {
                action: Action::Forward { request, trusted_headers: trusted_headers? },
                ..Flow::default()
            }),
            about: self.about.clone(),
            span: spec.span,
            ..Operation::default()
        })
    }
}

fn find_variable(pattern: &Pattern, name: &str) -> Option<Arc<str>> {
    let exact = pattern.variables.iter().find(|variable| ***variable == *name);
    exact.or_else(|| pattern.variables.iter().find(|variable| loose(variable) == loose(name))).cloned()
}

/// Where to look for an input that the route does not declare.
fn sources(want: &Want, pattern: &Pattern, guard: Option<&Guard>, inherits_a_body: bool) -> Vec<InputSource> {
    use InputSource::{BodyField, Cookie, Header, Query, RouteVariable, WholeBody};
    let name = want.source.as_ref().map_or(&want.key, |(_, name)| name).clone();
    let variable = find_variable(pattern, &name);
    let is_body = &*name == "body" && (want.is_whole_body || want.target.is_none() || want.source.is_some());
    let mut sources = match (want.source.as_ref().map(|(place, _)| *place), want.target) {
        (Some(Place::Query), _) => return vec![Query(name)],
        (Some(Place::Header), _) => vec![Header(name.clone())],
        (Some(Place::Body) | None, _) if is_body => return vec![WholeBody],
        (Some(Place::Body), _) => return vec![BodyField(name)],
        (None, _) if want.is_whole_body && want.named_at.is_none() => return vec![WholeBody],
        (_, Some(Place::Path)) if variable.is_some() => Vec::new(),
        (_, Some(Place::Path | Place::Query)) => vec![Query(name.clone())],
        (_, Some(Place::Header)) => vec![Query(name.clone()), Header(name.clone())],
        (_, Some(Place::Cookie)) => vec![Query(name.clone()), Cookie(name.clone())],
        _ => vec![BodyField(name.clone()), Query(name.clone())],
    };
    // What callers present to us is never passed upstream.
    let guards = |header: &str| match guard {
        Some(Guard::ApiKey { name, .. }) => name.eq_ignore_ascii_case(header),
        Some(_) => header.eq_ignore_ascii_case("authorization"),
        None => false,
    };
    sources.retain(|source| !matches!(source, Header(header) if guards(header)));
    if let Some(variable) = variable {
        sources.insert(if variable == name { 0 } else { sources.len() }, RouteVariable(variable));
    } else if inherits_a_body && want.source.is_none() && !matches!(sources.first(), Some(BodyField(_))) {
        // A function's callers cannot see where its inputs go upstream.
        sources.push(BodyField(name));
    }
    sources
}

fn binary_reply(spec: &model::Action) -> (Option<u16>, Option<Arc<str>>) {
    if let Some(binary) = &spec.response_binary {
        return (binary.status, Some(binary.media_type.value.clone()));
    }
    let found = spec.responses.iter().flat_map(Node::entries).find_map(|reply| {
        let is_binary = |content: &Node| content.text_at("binary").as_deref() == Some("true");
        let content = reply.value.get("content")?.entries().iter().find(|content| is_binary(&content.value))?;
        Some((reply.key.parse().ok(), Some(content.key.value.clone())))
    });
    found.unwrap_or_default()
}
