//! Agent Skills: their files, and the routes that serve them.

mod example;
mod manifest;
mod routes;

pub(crate) use routes::router;

use crate::Endpoints;
use crate::folder::{self, OfferedFile};
use naftiko_engine::Access;
use naftiko_plan::{Skill, SkillTool};
use std::io;
use std::sync::Arc;

pub(crate) const MANIFEST: &str = "SKILL.md";

/// The skills as a caller is shown them: without the tools that it may not use, and without those that then have none.
pub(crate) fn visible(skills: &[Arc<Skill>], access: Access<'_>) -> Vec<Arc<Skill>> {
    let is_open = |tool: &SkillTool| tool.operation().is_none_or(|it| access.allows(&it.authorization));
    let narrowed = |skill: &Arc<Skill>| {
        if skill.tools.iter().all(is_open) {
            return Some(skill.clone());
        }
        let mut part = Skill::clone(skill);
        part.tools.retain(is_open);
        (!part.tools.is_empty()).then(|| Arc::new(part))
    };
    skills.iter().filter(|skill| access.allows(&skill.authorization)).filter_map(narrowed).collect()
}

/// Every file of a skill, sorted by path. `SKILL.md` is generated unless the skill brings its own.
pub fn skill_files(skill: &Skill, endpoints: &Endpoints) -> io::Result<Vec<OfferedFile>> {
    let mut files: Vec<_> =
        skill.files.iter().map(|(path, text)| OfferedFile::in_memory(path, text.to_string())).collect();
    if let Some(location) = &skill.location {
        files.extend(folder::list(location)?);
    }
    if !files.iter().any(|file| file.path == MANIFEST) {
        files.push(OfferedFile::in_memory(MANIFEST, manifest::generate(skill, &files, endpoints)));
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files.dedup_by(|later, first| later.path == first.path);
    Ok(files)
}

/// One of [`skill_files`], without a walk of the folder where that can be helped.
pub(crate) fn skill_file(skill: &Skill, endpoints: &Endpoints, path: &str) -> io::Result<Option<OfferedFile>> {
    if path == MANIFEST || skill.files.iter().any(|(inline, _)| **inline == *path) {
        return Ok(skill_files(skill, endpoints)?.into_iter().find(|file| file.path == path));
    }
    Ok(skill.location.as_ref().and_then(|location| folder::find(location, path)))
}
