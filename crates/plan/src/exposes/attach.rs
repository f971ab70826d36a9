//! `attach`: the URIs of resources that follow a tool's result or a prompt's message.

use naftiko_spec::model::Adapter;
use naftiko_spec::{Code, Text};
use naftiko_template::{Resolved, Template};

use crate::Expr;
use crate::report::{Checked, Report, all};
use crate::resolve::Names;

pub fn attachments(
    uris: &[Text],
    inputs: &Names,
    adapter: &Adapter,
    report: &mut Report,
) -> Checked<Vec<Template<Expr>>> {
    all(uris.iter().map(|uri| attachment(uri, inputs, adapter, report)))
}

/// A template that can read `inputs` and nothing else. `help` is for one that names something else.
pub fn template_of_inputs(text: &Text, inputs: &Names, help: &str, report: &mut Report) -> Checked<Template<Expr>> {
    let mut unknown = None;
    let template = report.parsed(Template::parse(text), Code::BadTemplate, text.span)?.resolve(&mut |mention| {
        let value = inputs.iter().find(|(name, _)| name == mention.name).map(|(_, value)| value.clone());
        if value.is_none() && !mention.in_section {
            unknown = Some(format!("`{}` is not an input", mention.name));
        }
        Resolved::Plain(value.unwrap_or_default())
    });
    unknown.map_or(Ok(template), |message| report.fail(Code::UnknownInput, text.span, message, help))
}

fn attachment(uri: &Text, inputs: &Names, adapter: &Adapter, report: &mut Report) -> Checked<Template<Expr>> {
    let template = template_of_inputs(uri, inputs, "declare it, or write a fixed URI", report)?;
    // Folders and templates are only known by how they start.
    let start = |uri: &Text| uri.split('{').next().unwrap_or_default().to_owned();
    let mut declared = adapter.mcp_resources.iter().filter_map(|resource| resource.uri.as_ref().map(start));
    if !declared.any(|known| uri.starts_with(&known) || (uri.contains('{') && known.starts_with(&start(uri)))) {
        let message = format!("this adapter has no resource `{uri}`");
        return report.fail(Code::UnknownOperation, uri.span, message, "declare it under `resources`");
    }
    Ok(template)
}
