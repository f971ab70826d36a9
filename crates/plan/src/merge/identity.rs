//! Whether two operations are the same: the same inputs, requests, credentials and result.

use std::fmt::{Debug, Write};

use crate::{Callee, Expr, Flow, Node, Operation, Secrets, Step, Tables, Target};

/// Equal for operations that differ only in their file, namespaces, prose and limits on requests.
pub fn identity(operation: &Operation, tables: &Tables, secrets: &Secrets) -> String {
    let mut identity = Identity { text: String::new(), tables, secrets };
    for input in &operation.inputs {
        identity.note(&(&input.name, &input.key, input.kind, input.required, &input.keywords, &input.sources));
    }
    identity.note(&(&operation.input_rules, &operation.attach));
    operation.authorization.iter().for_each(|rule| identity.note(rule));
    operation.approval.question().iter().for_each(|question| identity.note(question));
    identity.flow(&operation.flow);
    identity.text
}

/// Ids differ from file to file, so what each stands for is written in its place.
struct Identity<'i> {
    text: String,
    tables: &'i Tables,
    secrets: &'i Secrets,
}

impl Identity<'_> {
    fn note(&mut self, value: &dyn Debug) {
        // Writing to a string cannot fail.
        write!(self.text, "{value:?}").ok();
    }

    fn flow(&mut self, flow: &Flow) {
        self.note(&(&flow.with_keys, &flow.shape, flow.deadline));
        for Step { id, name, line: _, only_if, node, criteria, is_read: _ } in flow.all_steps() {
            self.note(&(id, name, only_if, criteria));
            match node {
                Node::Lookup(lookup) => self.note(lookup),
                Node::Script(it) => {
                    self.note(&(it.language, &it.files, &it.context, &self.tables.scripting[it.settings]))
                }
                Node::Invoke(invoke) => {
                    invoke.arguments.iter().for_each(|argument| self.value(&argument.value));
                    match invoke.target {
                        Target::Function(id) => self.flow(&self.tables.functions[id].flow),
                        Target::Callee(id) => self.callee(&self.tables.callees[id]),
                    }
                }
                control => self.note(&(control.kind(), control.settings(), control.steps().len())),
            }
        }
    }

    fn value(&mut self, value: &Expr) {
        self.note(value);
        value.walk(&mut |part| {
            if let Expr::Bind(name) = part {
                self.note(self.secrets.get(name));
            }
        });
    }

    fn callee(&mut self, callee: &Callee) {
        let (upstream, secrets) = (&self.tables.upstreams[callee.upstream], self.secrets);
        // Without the secrets' values, as in `list` and `validate`, their names must tell credentials apart.
        self.note(&(
            &upstream.origin,
            upstream.credential.as_ref().map(|it| it.map(|name| secrets.get(name))),
            &upstream.variables,
            upstream.connection.certificate.as_ref().map(|name| (name, secrets.get(name))),
        ));
        self.note(&(&upstream.settings, upstream.secrets.values().map(|name| secrets.get(name)).collect::<Vec<_>>()));
        self.note(&(callee.reply.format, &callee.reply.schema, &callee.outputs));
        callee.signature.parameters.iter().for_each(|parameter| self.note(&parameter.required));
        let mut request = callee.request.clone();
        request.exprs_mut(&mut |expr| self.value(expr));
        self.text += &request.fingerprint();
    }
}
