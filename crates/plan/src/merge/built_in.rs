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
                if built_in.replaces {
                    replace_tools(view, built_in, &mut self.generated);
                } else {
                    add_search(view, built_in, &mut self.generated);
                }
            }
        }
    }
}

fn replace_tools(view: &mut McpView, built_in: BuiltInTools<'_>, rows: &mut FileRows) {
    view.search = None;
    let upstream = add_upstream(built_in.protocol, rows);
    let tools =
        (built_in.tools)(view).into_iter().map(|tool| (tool.name.into(), operation(tool, view, upstream, rows)));
    let tools = tools.collect();
    view.unlisted = Some(Unlisted { tools: std::mem::replace(&mut view.tools, tools), upstream });
}

/// For a file's `toolSearch`. Its two tools come first, and the files' own can still be called by name.
fn add_search(view: &mut McpView, built_in: BuiltInTools<'_>, rows: &mut FileRows) {
    // A tool of another file on this port may have one of the two names.
    view.search
        .take_if(|search| [&search.search_name, &search.call_name].iter().any(|name| view.tools.contains_key(*name)));
    let Some(search) = view.search.clone() else { return };
    let upstream = add_upstream(built_in.protocol, rows);
    let deferred = view.tools.iter().filter(|(_, tool)| search.defers(tool));
    view.unlisted =
        Some(Unlisted { tools: deferred.map(|(name, tool)| (name.clone(), tool.clone())).collect(), upstream });
    let names = [search.search_name.clone(), search.call_name.clone()];
    let added: Vec<_> = names
        .into_iter()
        .zip((built_in.tools)(view).into_iter().map(|tool| operation(tool, view, upstream, rows)))
        .collect();
    view.tools = added.into_iter().chain(std::mem::take(&mut view.tools)).collect();
}

fn add_upstream(protocol: &'static str, rows: &mut FileRows) -> Id<Upstream> {
    rows.upstreams.push(Upstream { namespace: protocol.into(), protocol, ..Upstream::default() })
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
        request: Request::Named(NamedRequest {
            resource,
            operation: name.into(),
            arguments: names,
            ..Default::default()
        }),
        reply: Default::default(),
        outputs: Vec::new(),
        description: None,
        tags: Vec::new(),
    });
    let node = Node::Invoke(Invoke { target: Target::Callee(callee), arguments });
    let steps = vec![Step::sole(Default::default(), node)];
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
        mount: Default::default(),
        max_requests: None,
        guard: None,
        trust: None,
        demands_scopes: true,
        rate_limit: None,
        surface: Surface::Control(control),
        span: Default::default(),
    }
}
