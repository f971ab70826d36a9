//! `attach`: the URIs of resources that follow a tool's result or a prompt's message.

use naftiko_spec::model::Adapter;
use naftiko_spec::{Code, Text};
use naftiko_template::{Meaning, Template};

use crate::compiler::{Checked, Compiler, all};

impl Compiler<'_> {
    pub fn attachments(&mut self, uris: &[Text], inputs: &[&str], adapter: &Adapter) -> Checked<Vec<Template>> {
        all(uris.iter().map(|uri| self.attachment(uri, inputs, adapter)))
    }

    fn attachment(&mut self, uri: &Text, inputs: &[&str], adapter: &Adapter) -> Checked<Template> {
        let mut template = match Template::parse(uri) {
            Ok(template) => template,
            Err(error) => return self.fail(Code::BadTemplate, uri.span, error.message, error.help),
        };
        let mut unknown = None;
        template.resolve(&mut |name, in_section, _| {
            if !in_section && !inputs.contains(&name) {
                unknown = Some(format!("`{name}` is not an input"));
            }
            Meaning::Scope(name.into())
        });
        if let Some(message) = unknown {
            return self.fail(Code::UnknownInput, uri.span, message, "declare it, or write a fixed URI");
        }
        // Folders and templates are only known by how they start.
        let start = |uri: &Text| uri.split('{').next().unwrap_or_default().to_owned();
        let mut declared = adapter.mcp_resources.iter().filter_map(|resource| resource.uri.as_ref().map(start));
        if !declared.any(|known| uri.starts_with(&known) || (uri.contains('{') && known.starts_with(&start(uri)))) {
            let message = format!("this adapter has no resource `{uri}`");
            return self.fail(Code::UnknownOperation, uri.span, message, "declare it under `resources`");
        }
        Ok(template)
    }
}
