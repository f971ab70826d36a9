//! `naftiko-rs export skill`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use naftiko_plan::{About, Catalogue, Operation, Skill, SkillSource, SkillTool, Surface};
use naftiko_serve::{Endpoints, Settings, skill_files};
use serde_json::{Map, Value};

use super::{absolute, loading_arguments};
use crate::error::Result;
use crate::load::{self, LoadFlags};
use crate::output::{Overwrite, print};
use crate::{builtin, logs};

const MANIFEST: &str = "SKILL.md";

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  naftiko-rs export skill shop.yaml -o .claude/skills
  naftiko-rs export skill shop.yaml -o skills --public-url https://tools.shop.test")]
pub struct Args {
    /// Files, folders or builtin:NAME
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// The folder in which each skill gets a folder
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Where the tools are served. Without it, their examples use `naftiko-rs call`, which needs no server
    #[arg(long, value_name = "URL")]
    public_url: Option<url::Url>,
    /// Who reads the skills [default: claude-code for a DIR under .claude, or else any]
    #[arg(long, value_name = "NAME")]
    client: Option<Client>,
    #[command(flatten)]
    overwrite: Overwrite,
    #[command(flatten)]
    load: LoadFlags,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Client {
    /// Keep to the Agent Skills format, with a client's own keys under `metadata`
    Any,
    /// Write disable-model-invocation, user-invocable and argument-hint at the top level, where it reads them
    ClaudeCode,
}

pub fn run(args: Args) -> Result<()> {
    // The examples name the files, and are run from other folders.
    let paths: Vec<PathBuf> = args.paths.iter().map(|path| absolute(path).map(PathBuf::from)).collect::<Result<_>>()?;
    let catalogue = load::describe(&paths, &args.load)?.catalogue;
    let mut skills = declared(&catalogue);
    skills.extend(derived(&catalogue, &skills));
    if skills.is_empty() {
        return Err("there is no skill, tool or route to write a skill for".to_owned().into());
    }
    let settings = Settings { public_url: args.public_url.clone(), ..Settings::default() };
    let endpoints = Endpoints::declared(&catalogue, &settings, loading_arguments(&args.load)?);
    let is_claudes = Path::new(&absolute(&args.output)?).iter().any(|folder| folder == ".claude");
    let client = args.client.or(is_claudes.then_some(Client::ClaudeCode));

    let (mut taken, mut files, mut folders) = (HashSet::new(), Vec::new(), String::new());
    for mut skill in skills {
        let wanted = skill.name.clone();
        for number in 2.. {
            if taken.insert(skill.name.clone()) {
                break;
            }
            skill.name = naftiko_openapi::kebab(&format!("{wanted} {number}"), "skill").into();
        }
        for tool in &mut skill.tools {
            if let SkillSource::Tool { port, .. } = &mut tool.source {
                *port = port.filter(|_| args.public_url.is_some());
            }
        }
        let folder = args.output.join(&*skill.name);
        if client.is_none() && skill.disable_model_invocation == Some(true) {
            logs::warning(&format!(
                "Claude Code will not see that `{}` has disable-model-invocation, unless you pass --client claude-code",
                skill.name
            ));
        }
        let lifted = if client == Some(Client::ClaudeCode) { take_client_keys(&mut skill)? } else { String::new() };
        let unreadable = |error| format!("cannot read the files of the skill `{}`: {error}", skill.name);
        for file in skill_files(&skill, &endpoints).map_err(unreadable)? {
            let mut content = Vec::from(file.read().map_err(unreadable)?);
            if file.path == MANIFEST && !lifted.is_empty() {
                content = String::from_utf8_lossy(&content).replacen("\n---", &format!("\n{lifted}---"), 1).into();
            }
            files.push((folder.join(&file.path), content));
        }
        folders.push_str(&format!("{}\n", folder.display()));
    }
    files.iter().try_for_each(|(path, _)| args.overwrite.check(path))?;
    files.iter().try_for_each(|(path, content)| args.overwrite.write(path, content))?;
    print(folders)
}

/// The lines of front matter that only Claude Code reads. A `SKILL.md` that the skill brings is left as it is.
fn take_client_keys(skill: &mut Skill) -> Result<String> {
    let brings_one = skill.files.iter().any(|(path, _)| **path == *MANIFEST)
        || skill.location.as_ref().is_some_and(|location| location.join(MANIFEST).is_file());
    // Common readers end the front matter at the first `---`, even inside a value.
    let keys = [
        ("argument-hint", skill.argument_hint.take().map(|hint| Value::from(hint.trim().replace("---", "—")))),
        ("user-invocable", skill.user_invocable.take().map(Value::from)),
        ("disable-model-invocation", skill.disable_model_invocation.take().map(Value::from)),
    ];
    let keys: Map<_, _> = keys.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect();
    Ok(if brings_one || keys.is_empty() { String::new() } else { naftiko_spec::to_yaml(&keys.into())? })
}

fn declared(catalogue: &Catalogue) -> Vec<Skill> {
    let lists = catalogue.listeners.iter().filter_map(|listener| match &listener.surface {
        Surface::Skill(skills) => Some(skills),
        Surface::Mcp(mcp) => Some(&mcp.all.skills),
        _ => None,
    });
    // An MCP listener repeats the skills of its files' skill adapters.
    let mut skills: Vec<Skill> = Vec::new();
    for skill in lists.flatten() {
        let is_copy = |known: &Skill| known.name == skill.name && known.description == skill.description;
        if !skills.iter().any(is_copy) {
            skills.push((**skill).clone());
        }
    }
    skills
}

/// One for each file that no declared skill teaches: its tools, or its routes if it has none.
fn derived(catalogue: &Catalogue, declared: &[Skill]) -> Vec<Skill> {
    let taught: HashSet<&str> =
        declared.iter().flat_map(|skill| &skill.tools).filter_map(|tool| file_of(&tool.source)).collect();
    let with_tools: HashSet<&str> = catalogue.tools().map(|(_, tool)| &*tool.about.file).collect();
    let mut skills: IndexMap<Arc<str>, Skill> = IndexMap::new();
    let mut teach = |name: &Arc<str>, operation: &Operation, source: SkillSource| {
        if !taught.contains(&*operation.about.file) {
            let description = operation.description.clone().unwrap_or_default();
            let skill = skills.entry(operation.about.file.clone()).or_insert_with(|| empty_skill(&operation.about));
            skill.tools.push(SkillTool { name: name.clone(), description, source });
        }
    };
    for listener in &catalogue.listeners {
        match (&listener.surface, listener.port) {
            (Surface::Mcp(mcp), port) => {
                for (name, tool) in &mcp.all.tools {
                    teach(name, tool, SkillSource::Tool { name: name.clone(), port, operation: tool.clone() });
                }
            }
            (Surface::Rest(rest), Some(port)) => {
                for route in rest.routes.iter().filter(|route| !with_tools.contains(&*route.operation.about.file)) {
                    teach(&route.operation.name, &route.operation, SkillSource::Route { port, route: route.clone() });
                }
            }
            _ => {}
        }
    }
    skills.into_values().collect()
}

fn file_of(source: &SkillSource) -> Option<&str> {
    match source {
        SkillSource::Tool { operation, .. } => Some(&operation.about.file),
        SkillSource::Route { route, .. } => Some(&route.operation.about.file),
        SkillSource::Instruction(_) => None,
    }
}

fn empty_skill(about: &About) -> Skill {
    let stem = Path::new(about.file.trim_start_matches(builtin::PREFIX)).file_stem().unwrap_or_default();
    let name: Arc<str> = naftiko_openapi::kebab(&stem.to_string_lossy(), "skill").into();
    let description = about.description.as_ref().or(about.label.as_ref()).unwrap_or(&name).clone();
    Skill { name, description, ..Skill::default() }
}
