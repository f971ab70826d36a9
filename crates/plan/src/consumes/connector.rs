//! `type: sdk` operations, which a connector runs.

use std::sync::Arc;

use naftiko_spec::model::Parameter;
use naftiko_spec::{Code, loose, suggest};

use super::{Callee, Declared, Host};
use crate::compiler::{Checked, Compiler, all};
use crate::templates::Names;
use crate::want::{self, Want, type_named};
use crate::{Binding, ConnectorCall, Signature, SignatureParameter, Target};

impl Compiler<'_> {
    pub fn connector_call(&mut self, declared: Declared<'_>, host: &Host) -> Checked<Callee> {
        let Declared { upstream, resource, operation } = declared;
        let resource_name = resource.name.as_deref().unwrap_or("");
        let signatures = self.options.signatures;
        let is_it = |known: &&Signature| {
            loose(known.resource) == loose(resource_name) && loose(known.operation) == loose(&operation.name)
        };
        let Some(signature) = signatures.iter().find(is_it) else {
            let describe = |group: &[Signature]| {
                let operations: Vec<_> = group.iter().map(|known| known.operation).collect();
                Some(format!("{}/{{{}}}", group.first()?.resource, operations.join(",")))
            };
            let known: Vec<_> = signatures.chunk_by(|a, b| a.resource == b.resource).filter_map(describe).collect();
            let message = format!("no connector runs the `sdk` operation `{resource_name}/{}`", operation.name);
            return self.fail(
                Code::UnknownConnector,
                operation.name.span,
                message,
                format!("the connectors are: {}", known.join(", ")),
            );
        };
        let (mut wants, mut hidden, mut names) = (Vec::new(), Vec::new(), Names::default());
        let arguments = all(declared.parameters().map(|parameter| {
            let known = self.signature_parameter(signature, parameter)?;
            let Some(value) = parameter.value.as_ref().or(parameter.template.as_ref()) else {
                let mut want = self.declared(parameter, false)?;
                let offered = offered(known);
                if let (Some(own), Some(base)) = (&mut want.keywords, &offered.keywords) {
                    *own = Arc::new(
                        base.iter().chain(own.iter()).map(|(key, value)| (key.clone(), value.clone())).collect(),
                    );
                }
                let required = offered.required && parameter.default.is_none();
                want::add(&mut wants, Want { target: None, ..want });
                want::add(&mut wants, Want { key: parameter.name.value.clone(), required, ..offered });
                return Ok((Arc::from(known.name), Binding::Copy(parameter.name.value.clone())));
            };
            hidden.push(parameter.name.value.clone());
            Ok((known.name.into(), self.binding(value, &mut names)?))
        }));
        let (mut arguments, outputs) = (arguments?, self.step_outputs(&operation.outputs)?);
        for known in signature.parameters.iter().filter(|known| known.required) {
            if !arguments.iter().any(|(name, _)| **name == *known.name) {
                arguments.push((known.name.into(), Binding::Copy(known.name.into())));
                want::add(&mut wants, offered(known));
            }
        }
        names
            .wants
            .into_iter()
            .for_each(|want| want::add(&mut wants, Want { required: false, named_at: None, ..want }));
        let call = ConnectorCall {
            resource: signature.resource,
            operation: signature.operation,
            arguments,
            upstream: host.upstream.clone(),
            outputs,
            timeout: operation.timeout.or(upstream.timeout).map(|period| period.0),
            read_only: signature.read_only,
            runs_code: signature.runs_code,
        };
        Ok(Callee { target: Target::Connector(Arc::new(call)), wants, hidden })
    }

    fn signature_parameter<'s>(
        &mut self,
        signature: &'s Signature,
        parameter: &Parameter,
    ) -> Checked<&'s SignatureParameter> {
        let name = parameter.sent_as.as_ref().unwrap_or(&parameter.name);
        signature.parameters.iter().find(|known| loose(known.name) == loose(name)).map_or_else(
            || {
                let message =
                    format!("the connector `{}/{}` has no parameter `{name}`", signature.resource, signature.operation);
                self.fail(
                    Code::UnknownInput,
                    name.span,
                    message,
                    suggest(name, signature.parameters.iter().map(|known| known.name)),
                )
            },
            Ok,
        )
    }
}

fn offered(known: &SignatureParameter) -> Want {
    let mut keywords = known.schema.as_object().cloned().unwrap_or_default();
    let description = keywords.shift_remove("description").and_then(|text| text.as_str().map(Arc::from));
    let kind = keywords.get("type").and_then(|name| type_named(name.as_str()?));
    Want {
        key: known.name.into(),
        kind,
        description,
        keywords: Some(Arc::new(keywords)),
        required: known.required,
        ..Want::default()
    }
}
