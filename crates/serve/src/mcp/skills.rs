//! MCP's skills extension. A skill's files are resources under `skill://{name}/`.

use super::content;
use super::view::View;
use crate::Endpoints;
use crate::folder::{self, OfferedFile};
use crate::pattern::{decode, encode_path};
use crate::skill::{MANIFEST, skill_file, skill_files, visible};
use naftiko_engine::Access;
use naftiko_plan::Skill;
use rmcp::model::{
    self, DIRECTORY_MIME_TYPE, Resource, ResourceContents, SkillFrontmatter, SkillResource, SkillResources,
};
use sha2::{Digest, Sha256};
use std::io;
use std::sync::Arc;

fn uri_of(skill: &Skill, path: &str) -> String {
    format!("skill://{}/{}", skill.name, encode_path(path))
}

/// Those that one caller may see.
pub(super) struct Skills {
    skills: Vec<Arc<Skill>>,
    endpoints: Arc<Endpoints>,
}

impl View {
    pub fn skills(&self, access: Access<'_>) -> Skills {
        Skills { skills: visible(&self.offer.skills, access), endpoints: self.endpoints.clone() }
    }
}

impl Skills {
    /// The skill that a URI points into, and the path inside it.
    fn locate(&self, uri: &str) -> Option<(&Skill, String)> {
        let rest = uri.strip_prefix("skill://")?;
        let (name, path) = rest.split_once('/').unwrap_or((rest, ""));
        Some((self.skills.iter().find(|skill| *skill.name == *name)?, decode(path)?.into_owned()))
    }

    /// One unusable skill does not hide the others.
    pub fn list_skills(&self) -> Vec<model::Skill> {
        let usable = |skill: &Skill| {
            self.entry(skill)
                .inspect_err(|error| tracing::warn!("the skill `{}` is not offered over MCP: {error}", skill.name))
                .ok()
        };
        self.skills.iter().filter_map(|skill| usable(skill)).collect()
    }

    pub fn get_skill(&self, uri: &str) -> io::Result<Option<model::Skill>> {
        self.locate(uri).filter(|(_, path)| path == MANIFEST).map(|(skill, _)| self.entry(skill)).transpose()
    }

    fn entry(&self, skill: &Skill) -> io::Result<model::Skill> {
        let (mut resources, mut front_matter) = (Vec::new(), None);
        for file in skill_files(skill, &self.endpoints)? {
            let bytes = file.read()?;
            if file.path == MANIFEST {
                front_matter = read_front_matter(&bytes);
            }
            let digest = format!("sha256:{}", hex::encode(Sha256::digest(&bytes)));
            resources.push(SkillResource::new(uri_of(skill, &file.path), digest, bytes.len() as u64));
        }
        let front_matter = front_matter
            .ok_or_else(|| io::Error::other("its SKILL.md needs front matter with `name` and `description`"))?;
        let entry = model::Skill::new(uri_of(skill, MANIFEST), front_matter, SkillResources::Files(resources));
        entry.validate().map_err(io::Error::other)?;
        Ok(entry)
    }

    /// The bytes stay as they are, since the client checks them against their digest.
    pub fn read_skill_file(&self, uri: &str) -> io::Result<Option<ResourceContents>> {
        let Some((skill, path)) = self.locate(uri) else { return Ok(None) };
        let Some(file) = skill_file(skill, &self.endpoints, &path)? else { return Ok(None) };
        let (bytes, media_type) = (file.read()?, folder::media_type(&path));
        Ok(Some(match std::str::from_utf8(&bytes) {
            Ok(text) if !text.contains('\0') => content::text(uri, media_type, text.to_owned()),
            _ => content::blob(uri, media_type, &bytes),
        }))
    }

    pub fn read_skill_directory(&self, uri: &str) -> io::Result<Option<Vec<Resource>>> {
        let Some((skill, path)) = self.locate(uri) else { return Ok(None) };
        let prefix = if path.is_empty() || path.ends_with('/') { path } else { path + "/" };
        let child = |file: &OfferedFile| {
            let rest = file.path.strip_prefix(&prefix)?;
            Some(match rest.split_once('/') {
                Some((name, _)) => {
                    Resource::new(uri_of(skill, &format!("{prefix}{name}")), name).with_mime_type(DIRECTORY_MIME_TYPE)
                }
                None => Resource::new(uri_of(skill, &file.path), rest)
                    .with_mime_type(folder::media_type(rest))
                    .with_size(file.size),
            })
        };
        let mut children: Vec<Resource> = skill_files(skill, &self.endpoints)?.iter().filter_map(child).collect();
        children.dedup();
        Ok((!children.is_empty()).then_some(children))
    }
}

fn read_front_matter(manifest: &[u8]) -> Option<SkillFrontmatter> {
    let text = folder::text_of(manifest)?;
    let (yaml, _) = text.strip_prefix("---")?.split_once("\n---")?;
    let options = serde_saphyr::options! { strict_booleans: true };
    serde_json::from_value(serde_saphyr::from_str_with_options(yaml, options).ok()?).ok()
}
