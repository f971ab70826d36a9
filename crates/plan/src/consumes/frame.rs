//! The names of one upstream operation: its parameters, its fixed values, and whatever else its templates read.

use std::sync::Arc;

use naftiko_spec::model::Output;

use crate::context::Context;
use crate::report::{Checked, Report};
use crate::resolve::{Reference, Scope, numbered, step_outputs};
use crate::{Expr, InputId, Members, Parameter, Request, Signature};

pub struct Frame<'s> {
    pub scope: Scope<'s>,
    /// Those that a caller may set.
    pub parameters: Vec<Parameter>,
    /// Those that the file sets. The request's other templates can read them by name.
    pub fixed: Vec<(Arc<str>, Expr)>,
    /// Those that a caller may not set: the fixed ones, the credential over again, and the like.
    pub reserved: Vec<Arc<str>>,
    /// The references before this one are made by the parameters themselves, and see no fixed value.
    first_after_parameters: usize,
    /// The references from this one on are made by `outputParameters`, and see no secret.
    first_in_outputs: usize,
}

/// What a protocol makes of an operation. Its signature still lacks what the frame has gathered.
pub struct Draft {
    pub request: Request,
    pub signature: Signature,
}

impl<'s> Frame<'s> {
    pub fn new(context: &'s Context<'s>, callee: String) -> Self {
        Frame {
            scope: Scope { callee: Some(callee), ..Scope::new(context) },
            parameters: Vec::new(),
            fixed: Vec::new(),
            reserved: Vec::new(),
            first_after_parameters: usize::MAX,
            first_in_outputs: usize::MAX,
        }
    }

    /// Adds a parameter, or joins it to the one of its name, and gives its value.
    pub fn declare(&mut self, parameter: Parameter) -> Expr {
        let mut reference = Reference::named(&parameter.name);
        reference.parameter.is_unlisted = true;
        match self.parameters.iter_mut().find(|known| known.name == parameter.name) {
            Some(known) => known.join(&parameter),
            None => self.parameters.push(parameter),
        }
        self.scope.refer(reference)
    }

    pub fn end_parameters(&mut self) {
        self.first_after_parameters = self.scope.references.len();
    }

    pub fn is_fixed(&self, name: &str) -> bool {
        self.fixed.iter().any(|(fixed, _)| **fixed == *name)
    }

    /// The names that its templates read.
    pub fn read_names(&self) -> impl Iterator<Item = &Reference> {
        self.scope.references.iter().filter(|reference| !reference.parameter.is_unlisted)
    }

    pub fn outputs(&mut self, outputs: &[Output], report: &mut Report) -> Checked<Members> {
        self.first_in_outputs = self.scope.references.len();
        step_outputs(&mut self.scope, outputs, report)
    }

    /// Makes a parameter of each name that a template reads and nothing declares, and numbers them all.
    pub fn close(mut self, draft: Draft, mut outputs: Members) -> (Signature, Request, Members) {
        self.add_undeclared();
        let values = self.values();
        let Draft { mut request, signature } = draft;
        request.close(&values, &self.parameters);
        for expr in outputs.iter_mut().flat_map(|(_, output)| output.exprs_mut()) {
            expr.substitute(&values);
            expr.walk(&mut |part| {
                if let Expr::Input(InputId(index)) = part {
                    self.parameters[*index].is_shown = true;
                }
            });
        }
        (Signature { parameters: self.parameters, reserved: self.reserved, ..signature }, request, outputs)
    }

    fn add_undeclared(&mut self) {
        let mut unlisted: Vec<Parameter> = Vec::new();
        for (index, reference) in self.scope.references.iter().enumerate() {
            let name = reference.name();
            let whole = name.split('.').next().unwrap_or(name);
            let is_known = |known: &Parameter| *known.name == *whole || known.name == *name;
            if reference.parameter.is_unlisted || self.parameters.iter().any(is_known) {
                continue;
            }
            let is_fixed = self.is_fixed(name) && self.reserved.contains(name);
            if !is_fixed && index < self.first_in_outputs {
                self.parameters.push(Parameter { required: false, ..reference.parameter.clone() });
            } else if !self.fixed_for(index).any(|(fixed, _)| fixed == name) && !unlisted.iter().any(is_known) {
                unlisted.push(Parameter { is_unlisted: true, ..Parameter::named(name) });
            }
        }
        self.parameters.append(&mut unlisted);
    }

    /// The fixed values that the reference at `index` can see.
    fn fixed_for(&self, index: usize) -> impl Iterator<Item = &(Arc<str>, Expr)> {
        let fixed = self.fixed.iter().filter(move |_| index >= self.first_after_parameters);
        fixed.filter(move |(_, value)| index < self.first_in_outputs || !value.holds_secret())
    }

    /// What each reference stands for.
    fn values(&self) -> Vec<Expr> {
        let parameters = numbered(self.parameters.iter().map(|parameter| &parameter.name));
        let mut values: Vec<Expr> = Vec::new();
        for (index, reference) in self.scope.references.iter().enumerate() {
            let fixed = self.fixed_for(index).filter(|(name, _)| reference.reads(name)).cloned();
            let mut names: Vec<_> = fixed.collect();
            // A fixed value refers only to what stands before it, so its references have their answers by now.
            names.iter_mut().for_each(|(_, value)| value.substitute(&values));
            names.splice(..0, parameters.iter().filter(|(name, _)| reference.reads(name)).cloned());
            values.push(reference.find_in(&names));
        }
        values
    }
}
