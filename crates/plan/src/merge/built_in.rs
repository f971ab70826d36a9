//! What the operator's flags add to the files' own listeners: built-in tools, and a control adapter.

use std::sync::Arc;

use super::Merger;
use crate::file::FileRows;
use crate::resolve::numbered;
use crate::{
    Argument, BuiltInTool, BuiltInTools, Callee, Control, Flow, Id, Invoke, Listener, McpView, NamedRequest, Node,
    Operation, OperationKind, Parameter, Propagation, Request, Signature, Step, StepId, Surface, Target, Unlisted,
    Upstream,
};

impl Merger<'_> {
    pub(super) fn add_built_in_tools(&mut self, listeners: &mut [Listener]) {
        let Some(built_in) = self.options.built_in else { return };
        for listener in listeners {
            let Surface::Mcp(surface) = &mut listener.surface else { continue };
            for view in std::iter::once(&mut surface.all).chain(surface.by_namespace.values_mut()) {
                replace_tools(view, built_in, &mut self.generated);
            }
        }
    }
}

fn replace_tools(view: &mut McpView, built_in: BuiltInTools<'_>, rows: &mut FileRows) {
    let protocol = built_in.protocol;
    let upstream = rows.upstreams.push(Upstream { namespace: protocol.into(), protocol, ..Upstream::default() });
    let tools =
        (built_in.tools)(view).into_iter().map(|tool| (tool.name.into(), operation(tool, view, upstream, rows)));
    let tools = tools.collect();
    view.unlisted = Some(Unlisted { tools: std::mem::replace(&mut view.tools, tools), upstream });
}

fn operation(tool: BuiltInTool, view: &McpView, upstream: Id<Upstream>, rows: &mut FileRows) -> Arc<Operation> {
    let BuiltInTool { name, description, hints, inputs, runs_code } = tool;
    let (resource, writes) = (rows.upstreams[upstream].namespace.clone(), hints.read_only != Some(true));
    let names = numbered(inputs.iter().map(|input| &input.key));
    let arguments = names.iter().map(|(_, value)| Argument { value: value.clone(), written: None }).collect();
    let parameters = inputs.iter().map(|input| Parameter::named(&input.key)).collect();
    let callee = rows.callees.push(Callee {
        name: name.into(),
        upstream,
        signature: Signature { parameters, writes, runs_code, ..Signature::default() },
        request: Request::Named(NamedRequest { resource, operation: name.into(), arguments: names, timeout: None }),
        reply: Default::default(),
        outputs: Vec::new(),
        description: None,
        tags: Vec::new(),
    });
    let node = Node::Invoke(Invoke { target: Target::Callee(callee), arguments });
    let steps = vec![Step { name: None, line: Default::default(), node, is_read: false }];
    let operation = Operation {
        description: Some(description.into()),
        hints,
        inputs,
        flow: Arc::new(Flow { steps, groups: vec![vec![StepId(0)]], ..Flow::default() }),
        callees: vec![callee],
        writes,
        runs_code,
        about: view.tools.first().map(|(_, first)| first.about.clone()).unwrap_or_default(),
        ..Operation::new(rows.operations.next_id(), OperationKind::Tool, name, &view.namespace)
    };
    let id = rows.operations.push(Arc::new(operation));
    rows.operations[id].clone()
}

/// `--control-port`. It has no guard, so it shows nothing of single calls and changes nothing.
pub(super) fn control_listener(port: u16, others: &[Listener]) -> Listener {
    let control = Control {
        about: others.iter().flat_map(Listener::operations).next().map(|it| it.about.clone()).unwrap_or_default(),
        health: true,
        info: false,
        metrics: true,
        observed: true,
        trace_buffer: None,
        sampling: 1.0,
        propagation: Propagation::W3c,
        otlp_endpoint: None,
        scripting: None,
    };
    Listener {
        port: Some(port),
        address: None,
        guard: None,
        surface: Surface::Control(control),
        span: Default::default(),
    }
}
