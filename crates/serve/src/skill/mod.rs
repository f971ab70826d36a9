//! Agent Skills: their files, and the routes that serve them.

mod example;
mod manifest;
mod routes;

pub(crate) use routes::router;

use crate::Endpoints;
use crate::folder::{self, OfferedFile};
use naftiko_plan::Skill;
use std::io;

pub(crate) const MANIFEST: &str = "SKILL.md";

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
