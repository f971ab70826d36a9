//! The generated `SKILL.md`.

use super::example;
use crate::Endpoints;
use crate::folder::OfferedFile;
use naftiko_plan::{Operation, Skill, SkillSource, SkillTool};
use serde_yaml::{Mapping, Value};

pub(super) fn generate(skill: &Skill, files: &[OfferedFile], endpoints: &Endpoints) -> String {
    let introduction = skill.instructions.as_deref().unwrap_or(&skill.description).trim();
    let mut parts = vec![format!("---\n{}---", front_matter(skill))];
    if !introduction.starts_with("# ") {
        parts.push(format!("# {}", skill.name));
    }
    parts.push(introduction.to_owned());
    if !skill.tools.is_empty() {
        parts.push("## Tools".to_owned());
        parts.extend(skill.tools.iter().flat_map(|tool| section(tool, endpoints)));
    }
    if !files.is_empty() {
        parts.push("## Files".to_owned());
        parts.push(files.iter().map(|file| format!("- {}", link(&file.path))).collect::<Vec<_>>().join("\n"));
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n") + "\n"
}

/// The format refuses other keys, so the three that only some clients know go under `metadata`.
fn front_matter(skill: &Skill) -> String {
    // Common readers end the front matter at the first `---`, even inside a value.
    let text =
        |text: &str, most: usize| Value::from(text.trim().replace("---", "—").chars().take(most).collect::<String>());
    let description = if skill.description.trim().is_empty() { &skill.name } else { &skill.description };
    let mut fields = Mapping::new();
    for (key, value, most) in [
        ("name", Some(&skill.name), 64),
        ("description", Some(description), 1024),
        ("license", skill.license.as_ref(), usize::MAX),
        ("compatibility", skill.compatibility.as_ref(), 500),
        ("allowed-tools", skill.allowed_tools.as_ref(), usize::MAX),
    ] {
        fields.extend(value.map(|value| (key.into(), text(value, most))));
    }
    let further = [
        ("argument-hint", skill.argument_hint.as_deref().map(str::to_owned)),
        ("user-invocable", skill.user_invocable.map(|flag| flag.to_string())),
        ("disable-model-invocation", skill.disable_model_invocation.map(|flag| flag.to_string())),
    ];
    let further = further.iter().filter_map(|(key, value)| Some((*key, value.as_deref()?)));
    let metadata = skill.metadata.iter().map(|(key, value)| (&**key, &**value)).chain(further);
    let metadata: Mapping = metadata.map(|(key, value)| (text(key, usize::MAX), text(value, usize::MAX))).collect();
    if !metadata.is_empty() {
        fields.insert("metadata".into(), metadata.into());
    }
    serde_yaml::to_string(&fields).unwrap_or_default()
}

fn section(tool: &SkillTool, endpoints: &Endpoints) -> Vec<String> {
    let mut parts = vec![format!("### {}", tool.name), tool.description.trim().to_owned()];
    let (operation, usage, command, endpoint) = match &tool.source {
        SkillSource::Instruction(path) => {
            parts.push(format!("Follow {}.", link(path)));
            return parts;
        }
        SkillSource::Tool { name, port, operation } => match port.and_then(|port| endpoints.get(port, operation)) {
            Some(endpoint) => {
                let usage = format!("Call the MCP tool `{name}` at `{}/mcp`, or from a shell:", endpoint.url);
                (operation, usage, example::mcp(name, operation, None, endpoint), Some(endpoint))
            }
            None => {
                let usage = format!("Call the MCP tool `{name}`, or from a shell:");
                (operation, usage, example::command(operation, None, &endpoints.call_flags), None)
            }
        },
        SkillSource::Route { port, route } => {
            let Some(endpoint) = endpoints.get(*port, &route.operation) else { return parts };
            let usage = format!("Send `{} {}`:", example::method(route), route.path);
            (&route.operation, usage, example::rest(route, None, endpoint), Some(endpoint))
        }
    };
    parts.extend([arguments(operation), usage, format!("```sh\n{command}\n```")]);
    if endpoint.is_some_and(|endpoint| endpoint.guard.is_some()) {
        parts.push(format!("Set `{}` to your credential for this server first.", example::CREDENTIAL));
    }
    parts
}

fn arguments(operation: &Operation) -> String {
    if operation.inputs.is_empty() {
        return "It takes no arguments.".to_owned();
    }
    let cell = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|");
    let mut rows = vec!["| Argument | Type | Required | Meaning |".to_owned(), "|---|---|---|---|".to_owned()];
    for input in &operation.inputs {
        let mut meaning = input.description.as_deref().unwrap_or_default().to_owned();
        for (keyword, label) in [("enum", "One of"), ("default", "Default:")] {
            if let Some(value) = input.keywords.as_ref().and_then(|keywords| keywords.get(keyword)) {
                meaning += &format!(" {label} `{value}`.");
            }
        }
        let kind = input.kind.map_or("any", |kind| kind.name());
        let required = if input.required { "yes" } else { "no" };
        rows.push(format!("| `{}` | {kind} | {required} | {} |", cell(&input.name), cell(&meaning)));
    }
    rows.join("\n")
}

fn link(path: &str) -> String {
    format!("[{}]({})", path.replace('[', "\\[").replace(']', "\\]"), crate::pattern::encode_path(path))
}
