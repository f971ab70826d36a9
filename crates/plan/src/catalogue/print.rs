//! A catalogue as text to read and to compare: what each served operation takes, does and sends.

use std::fmt::{self, Display, Formatter, Result};

use crate::{
    Body, Callee, Catalogue, Expr, Field, Flow, HttpTemplate, Input, Invoke, Node, Parameter, PathPart, Request, Shape,
    Step, Target,
};

impl Display for Catalogue {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let (mut functions, mut callees) = (Vec::new(), Vec::new());
        for operation in self.operations() {
            writeln!(f, "{} {}", format!("{:?}", operation.kind).to_lowercase(), operation.name)?;
            operation.authorization.iter().try_for_each(|rule| writeln!(f, "  needs {rule}"))?;
            operation.inputs.iter().enumerate().try_for_each(|(index, input)| write_input(f, index, input))?;
            operation.approval.question().iter().try_for_each(|question| writeln!(f, "  confirm {question:?}"))?;
            self.write_flow(f, &operation.flow)?;
            let mut flows = vec![&*operation.flow];
            while let Some(flow) = flows.pop() {
                for invoke in flow.invokes() {
                    if let Target::Function(id) = invoke.target
                        && !functions.contains(&id)
                    {
                        functions.push(id);
                        flows.push(&self.tables.functions[id].flow);
                    }
                }
            }
            for id in &operation.callees {
                callees.extend((!callees.contains(id)).then_some(*id));
            }
        }
        for function in functions.into_iter().map(|id| &self.tables.functions[id]) {
            writeln!(f, "function {}", function.name)?;
            write_parameters(f, &function.signature.parameters)?;
            self.write_flow(f, &function.flow)?;
        }
        callees.into_iter().try_for_each(|id| self.write_callee(f, &self.tables.callees[id]))?;
        self.left_out.iter().try_for_each(|out| writeln!(f, "left out {}: {}", out.name, out.cause.name()))
    }
}

impl Catalogue {
    fn write_flow(&self, f: &mut Formatter<'_>, flow: &Flow) -> Result {
        flow.deadline.iter().try_for_each(|deadline| writeln!(f, "  deadline {deadline:?}"))?;
        flow.steps.iter().try_for_each(|step| self.write_step(f, step, "  "))?;
        if flow.steps.len() > 1 {
            let groups: Vec<Vec<usize>> =
                flow.groups.iter().map(|group| group.iter().map(|id| id.0).collect()).collect();
            writeln!(f, "  order {groups:?}")?;
        }
        match &flow.shape {
            Shape::PassThrough => Ok(()),
            Shape::Mapped(outputs) => outputs.iter().try_for_each(|output| writeln!(f, "  output {output:?}")),
            Shape::Assembled(members) => {
                members.iter().try_for_each(|it| writeln!(f, "  result.{} = {:?}", it.target.join("."), it.value))
            }
        }
    }

    fn write_step(&self, f: &mut Formatter<'_>, step: &Step, indent: &str) -> Result {
        let Step { id, name, line: _, only_if, node, criteria, is_read: _ } = step;
        write!(f, "{indent}step[{}]{} = ", id.0, name.as_ref().map(|name| format!(" {name}")).unwrap_or_default())?;
        match node {
            Node::Invoke(invoke) => self.write_invoke(f, invoke),
            Node::Lookup(it) => {
                writeln!(f, "lookup {:?} where {} is {:?}, keep {:?}", it.index, it.field, it.value, it.keep)
            }
            Node::Script(script) => writeln!(f, "script with {:?} over {:?}", script.context, script.inherited),
            control => writeln!(f, "{}{}", control.kind(), control.settings()),
        }?;
        only_if.iter().try_for_each(|condition| writeln!(f, "{indent}  only if {condition:?}"))?;
        criteria.iter().try_for_each(|criterion| writeln!(f, "{indent}  succeeds if {criterion:?}"))?;
        node.steps().into_iter().try_for_each(|inner| self.write_step(f, inner, &format!("{indent}  ")))
    }

    fn write_invoke(&self, f: &mut Formatter<'_>, invoke: &Invoke) -> Result {
        let (name, signature) = match invoke.target {
            Target::Callee(id) => (&self.tables.callees[id].name, &self.tables.callees[id].signature),
            Target::Function(id) => (&self.tables.functions[id].name, &self.tables.functions[id].signature),
        };
        let given = signature.parameters.iter().zip(&invoke.arguments).filter(|(_, it)| it.value != Expr::Absent);
        let given: Vec<String> = given.map(|(parameter, it)| format!("{}: {:?}", parameter.name, it.value)).collect();
        writeln!(f, "{name}({})", given.join(", "))
    }

    fn write_callee(&self, f: &mut Formatter<'_>, callee: &Callee) -> Result {
        let upstream = &self.tables.upstreams[callee.upstream];
        writeln!(f, "callee {} at {} {}", callee.name, upstream.protocol, upstream.origin)?;
        write_parameters(f, &callee.signature.parameters)?;
        upstream.credential.iter().try_for_each(|credential| writeln!(f, "  credential {credential:?}"))?;
        match &callee.request {
            Request::Http(template) => write_http(f, template),
            Request::Named(named) => {
                writeln!(f, "  {}.{} {:?}", named.resource, named.operation, named.arguments)?;
                named.text.iter().try_for_each(|text| writeln!(f, "  sends {text:?}"))?;
                named.endpoint.iter().try_for_each(|endpoint| write_http(f, endpoint))
            }
        }?;
        callee.outputs.iter().try_for_each(|(name, output)| writeln!(f, "  output {name} = {output:?}"))
    }
}

fn write_input(f: &mut Formatter<'_>, index: usize, input: &Input) -> Result {
    write!(f, "  input[{index}] {}{}", input.name, if input.required { "" } else { "?" })?;
    input.kind.iter().try_for_each(|kind| write!(f, ": {}", kind.name()))?;
    input.default_value().iter().try_for_each(|default| write!(f, " = {default}"))?;
    if !input.sources.is_empty() {
        write!(f, " from {:?}", input.sources)?;
    }
    writeln!(f)
}

fn write_parameters(f: &mut Formatter<'_>, parameters: &[Parameter]) -> Result {
    parameters.iter().enumerate().try_for_each(|(index, it)| write_input(f, index, &Input::of(it.clone())))
}

fn write_http(f: &mut Formatter<'_>, template: &HttpTemplate) -> Result {
    let part = |part: &PathPart| match part {
        PathPart::Literal(text) => text.to_string(),
        PathPart::Bound(name) => format!("{{{name:?}}}"),
        PathPart::Value(field) => format!("{{{:?}}}", field.value),
    };
    let method = if template.trusted_headers.is_some() { "ANY" } else { template.method.name() };
    writeln!(f, "  {method} {}", template.path.iter().map(part).collect::<String>())?;
    template.bound_query.iter().try_for_each(|query| writeln!(f, "  query {query:?}"))?;
    template.written_query.iter().try_for_each(|query| writeln!(f, "  query {query:?}"))?;
    write_fields(f, &"query", &template.query)?;
    write_fields(f, &"header", &template.headers)?;
    write_fields(f, &"cookie", &template.cookies)?;
    match &template.body {
        Body::None => Ok(()),
        Body::Fields { fields, encoding, instead, .. } => {
            write_fields(f, &format_args!("{} field", encoding.name()), fields)?;
            write_fields(f, &"or the body", instead.as_deref().map_or(&[], std::slice::from_ref))
        }
        other => writeln!(f, "  body {other:?}"),
    }?;
    template.paginate.iter().try_for_each(|rule| writeln!(f, "  {rule:?}"))
}

fn write_fields(f: &mut Formatter<'_>, place: &dyn fmt::Display, fields: &[Field]) -> Result {
    fields.iter().try_for_each(|field| writeln!(f, "  {place} {} = {:?}", field.name, field.value))
}
