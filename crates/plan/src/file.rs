//! The passes over one file, in order. Each reads the results of those before it, and changes none of them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::context::Context;
use crate::exposes::Exposed;
use crate::report::Report;
use crate::resolve::Callables;
use crate::{
    Callee, Expr, Flow, Function, LeftOut, Operation, Purpose, Rows, Scripting, Target, Upstream, consumes, exposes,
    link, lint, resolve,
};

pub struct CompiledFile {
    pub rows: FileRows,
    pub adapters: Vec<Exposed>,
    pub left_out: Vec<LeftOut>,
    pub report: Report,
}

/// One file's part of each of the catalogue's tables.
pub struct FileRows {
    pub operations: Rows<Operation, Arc<Operation>>,
    pub functions: Rows<Function>,
    pub callees: Rows<Callee>,
    pub upstreams: Rows<Upstream>,
    pub scripting: Rows<Scripting>,
}

pub fn compile(context: &Context<'_>) -> CompiledFile {
    let mut report = Report::default();
    let mut scripting = Rows::new(context.file);
    let scripting_id = scripting.push(exposes::scripting(context));

    // 1. Which operation does each `call` name, and which functions are used?
    let adapters = exposes::served_adapters(context);
    let links = link::link(context, &adapters, &mut report);
    context.record(|symbols| symbols.file(context, &links));
    // 2. Those operations, each with a signature and a request.
    let consumed = consumes::compile(context, &links, &mut report);
    // 3. The functions, which call them.
    let mut callables =
        Callables { consumed: &consumed, functions: None, scripting: (scripting_id, &scripting[scripting_id]) };
    let functions = resolve::functions(context, &links, callables, &mut report);
    // 4. The adapters, whose tools, resources and routes call both.
    callables.functions = Some(&functions);
    let exposed = exposes::compile(context, &adapters, callables, &mut report);

    if context.options.purpose == Purpose::Validate {
        lint::check(context.capability, context.options.strict, &mut report);
    }
    // A mistake in an upstream is met once by each of its callers.
    let mut seen = HashSet::new();
    report.diagnostics.retain(|found| seen.insert((found.code, found.span, found.message.clone())));

    let (operations, functions) = (exposed.operations, functions.rows);
    let mut rows =
        FileRows { operations, functions, callees: consumed.callees, upstreams: consumed.upstreams, scripting };
    note_variables_in_arguments(&mut rows, &report);
    CompiledFile { rows, adapters: exposed.adapters, left_out: exposed.left_out, report }
}

impl FileRows {
    pub fn new(file: usize) -> Self {
        FileRows {
            operations: Rows::new(file),
            functions: Rows::new(file),
            callees: Rows::new(file),
            upstreams: Rows::new(file),
            scripting: Rows::new(file),
        }
    }
}

/// `list` shows where each secret goes, and `with` can send one to an upstream that does not name it.
fn note_variables_in_arguments(rows: &mut FileRows, report: &Report) {
    let variables: HashMap<_, _> = report.variables.iter().map(|(name, variable)| (name, variable)).collect();
    let flows = rows.operations.iter().map(|it| &*it.flow).chain(rows.functions.iter().map(|it| &it.flow));
    for invoke in flows.flat_map(Flow::invokes) {
        let (mut targets, mut next) = (vec![invoke.target], 0);
        while let Some(target) = targets.get(next) {
            if let Target::Function(id) = *target {
                targets.extend(rows.functions[id].flow.invokes().map(|inner| inner.target));
            }
            next += 1;
        }
        let mut note = |part: &Expr| {
            let Expr::Bind(name) = part else { return };
            for target in &targets {
                if let (Target::Callee(id), Some(variable)) = (target, variables.get(name)) {
                    rows.upstreams[rows.callees[*id].upstream].variables.insert((*variable).clone());
                }
            }
        };
        invoke.arguments.iter().for_each(|argument| argument.value.walk(&mut note));
    }
}
