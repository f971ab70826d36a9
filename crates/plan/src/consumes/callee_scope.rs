//! The names of one upstream operation: its parameters, its fixed values, and whatever else its templates read.

use std::sync::Arc;

use naftiko_spec::model::Output;
use naftiko_spec::{Code, Text};

use crate::context::Context;
use crate::report::{Checked, Report};
use crate::resolve::{Reference, Scope, numbered, step_outputs};
use crate::{Expr, InputId, Members, Parameter, Request, Signature};

pub struct CalleeScope<'s> {
    pub scope: Scope<'s>,
    /// Those that a caller may set.
    pub parameters: Vec<Parameter>,
    /// Those that the file sets. The templates that come after one can read it by name.
    fixed: Vec<FixedValue>,
    /// Those that a caller may not set: the fixed ones, the credential over again, and the like.
    pub reserved: Vec<Arc<str>>,
    /// How many references the parameters made. The rest are made by the path, the body and the outputs.
    first_after_parameters: usize,
    /// The references from this one on are made by `outputParameters`, and see no secret.
    first_in_outputs: usize,
}

struct FixedValue {
    name: Arc<str>,
    value: Expr,
    /// The first reference that was made after it.
    first_reader: usize,
}

/// What a protocol makes of an operation. Its signature still lacks what the scope has gathered.
pub struct OpenRequest {
    pub request: Request,
    pub signature: Signature,
}

impl<'s> CalleeScope<'s> {
    pub fn new(context: &'s Context<'s>, callee: String) -> Self {
        CalleeScope {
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

    /// Adds a parameter that the file sets. Its template made the references from `first` on.
    pub fn fix(&mut self, name: &Text, value: Expr, first: usize, is_essential: bool, report: &mut Report) {
        let (earlier, own) = self.scope.references.split_at(first);
        let reads_it = |reference: &&Reference| *reference.name() == name.value;
        // Its template may read the caller's value of the same name.
        if !own.iter().any(|reference| reads_it(&reference)) {
            self.reserved.push(name.value.clone());
            let too_early = earlier.iter().filter(reads_it).find_map(|reference| reference.written_at);
            if let Some(span) = too_early.filter(|_| !self.scope.declared.contains(&name.value)) {
                let message = format!("`{name}` is fixed further down, so it has no value here");
                report.warn(Code::NoEffect, span, message, format!("move the parameter `{name}` before this one"));
            }
        }
        if is_essential {
            self.mark_essential(first);
        }
        self.fixed.push(FixedValue { name: name.value.clone(), value, first_reader: self.scope.references.len() });
    }

    /// The request cannot do without the references from `first` on, except those whose template allows for a gap.
    pub fn mark_essential(&mut self, first: usize) {
        for reference in self.scope.references[first..].iter_mut().filter(|it| it.leaves_gap) {
            reference.parameter.is_essential = true;
        }
    }

    pub fn end_parameters(&mut self) {
        self.first_after_parameters = self.scope.references.len();
    }

    pub fn is_fixed(&self, name: &str) -> bool {
        self.fixed.iter().any(|fixed| *fixed.name == *name)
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
    pub fn close(mut self, open: OpenRequest, mut outputs: Members) -> (Signature, Request, Members) {
        self.add_undeclared();
        for reference in self.scope.references.iter().filter(|it| it.parameter.is_essential) {
            let filling = self.parameters.iter_mut().filter(|parameter| parameter.name == *reference.name());
            filling.for_each(|parameter| parameter.is_essential = true);
        }
        let values = self.values();
        let OpenRequest { mut request, mut signature } = open;
        request.close(&values, &self.parameters);
        request.exprs_mut(&mut |expr| expr.add_claims_to(&mut signature.claims));
        for expr in outputs.iter_mut().flat_map(|(_, output)| output.exprs_mut()) {
            expr.substitute(&values);
            expr.add_claims_to(&mut signature.claims);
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
            } else if !self.fixed_for(index).any(|fixed| fixed.name == *name) && !unlisted.iter().any(is_known) {
                unlisted.push(Parameter { is_unlisted: true, ..Parameter::named(name) });
            }
        }
        self.parameters.append(&mut unlisted);
    }

    /// The fixed values that the reference at `index` can see.
    fn fixed_for(&self, index: usize) -> impl Iterator<Item = &FixedValue> {
        // Among the parameters, one that a caller sets is never hidden by a fixed one of its name.
        let is_hidden = move |name: &Arc<str>| {
            index < self.first_after_parameters && self.parameters.iter().any(|parameter| parameter.name == *name)
        };
        let earlier = self.fixed.iter().filter(move |fixed| index >= fixed.first_reader && !is_hidden(&fixed.name));
        earlier.filter(move |fixed| index < self.first_in_outputs || !fixed.value.holds_secret())
    }

    /// What each reference stands for.
    fn values(&self) -> Vec<Expr> {
        let parameters = numbered(self.parameters.iter().map(|parameter| &parameter.name));
        let mut values: Vec<Expr> = Vec::new();
        for (index, reference) in self.scope.references.iter().enumerate() {
            let fixed = self.fixed_for(index).filter(|fixed| reference.reads(&fixed.name));
            let mut names: Vec<_> = fixed.map(|fixed| (fixed.name.clone(), fixed.value.clone())).collect();
            // A fixed value refers only to what stands before it, so its references have their answers by now.
            names.iter_mut().for_each(|(_, value)| value.substitute(&values));
            names.splice(..0, parameters.iter().filter(|(name, _)| reference.reads(name)).cloned());
            values.push(reference.find_in(&names));
        }
        values
    }
}
