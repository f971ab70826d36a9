//! Resources and resource templates.

use super::content;
use super::skills::Skills;
use super::view::{View, owned};
use crate::folder::{self, blocking};
use crate::pattern::{decode, encode_path};
use naftiko_engine::{Access, Arguments, Call, ErrorKind, Payload};
use naftiko_plan::{Operation, Resource, ResourceSource};
use naftiko_spec::MediaType;
use rmcp::ErrorData;
use rmcp::model::{self, ResourceContents, ResourceTemplate};
use serde_json::{Value, json};
use std::io;
use std::path::Path;
use std::sync::Arc;

pub(super) struct Read {
    pub contents: ResourceContents,
    /// None for a skill's file.
    pub resource: Option<Arc<Resource>>,
    /// What the upstream said of caching.
    pub headers: Option<Box<http::HeaderMap>>,
}

pub(super) fn meta(ui: Option<&Value>, notice: Option<String>) -> Option<model::MetaObject> {
    let members = [("ui", ui.cloned()), ("notice", notice.map(Value::from))];
    let members: model::JsonObject =
        members.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect();
    (!members.is_empty()).then(|| members.into())
}

impl Read {
    fn of(resource: &Arc<Resource>, contents: ResourceContents, notice: Option<String>) -> Read {
        let contents = meta(resource.ui.as_deref(), notice).into_iter().fold(contents, ResourceContents::with_meta);
        Read { contents, resource: Some(resource.clone()), headers: None }
    }
}

fn is_template(resource: &Resource) -> bool {
    matches!(resource.source, ResourceSource::Operation(_)) && resource.uri.contains('{')
}

pub(super) fn not_found(uri: &str) -> ErrorData {
    ErrorData::resource_not_found(format!("there is no resource `{uri}`"), Some(json!({"uri": uri})))
}

pub(super) fn unreadable(error: io::Error) -> ErrorData {
    ErrorData::internal_error(format!("a file cannot be read: {error}"), None)
}

impl View {
    fn resources(&self, access: Access<'_>) -> impl Iterator<Item = &Arc<Resource>> {
        self.offer.resources.iter().filter(move |resource| access.allows(&resource.authorization))
    }

    pub async fn list_resources(&self, access: Access<'_>) -> Result<Vec<model::Resource>, ErrorData> {
        let resources: Vec<_> = self.resources(access).filter(|resource| !is_template(resource)).cloned().collect();
        blocking(move || {
            let mut listed = Vec::new();
            for resource in &resources {
                let entry = |uri: String, media_type: Option<&str>| {
                    let mut entry = model::Resource::new(uri, &*resource.name);
                    (entry.title, entry.description) = (owned(&resource.title), owned(&resource.description));
                    entry.mime_type = resource.mime_type.as_deref().or(media_type).map(str::to_owned);
                    entry.meta = meta(resource.ui.as_deref(), None);
                    entry
                };
                match &resource.source {
                    ResourceSource::Location(root) if root.is_dir() => {
                        listed.extend(folder::list(root)?.iter().map(|file| {
                            let uri = format!("{}{}", folder_uri(resource), encode_path(&file.path));
                            entry(uri, Some(folder::media_type(&file.path))).with_size(file.size)
                        }))
                    }
                    ResourceSource::Location(file) => {
                        listed.push(entry(resource.uri.clone(), Some(folder::media_type(file))))
                    }
                    ResourceSource::Operation(_) => listed.push(entry(resource.uri.clone(), None)),
                }
            }
            Ok(listed)
        })
        .await
        .map_err(unreadable)
    }

    pub fn list_templates(&self, access: Access<'_>) -> Vec<ResourceTemplate> {
        let describe = |resource: &Arc<Resource>| {
            let mut template = ResourceTemplate::new(&resource.uri, &*resource.name);
            (template.title, template.description) = (owned(&resource.title), owned(&resource.description));
            template.mime_type = owned(&resource.mime_type);
            template.meta = meta(resource.ui.as_deref(), None);
            template
        };
        self.resources(access).filter(|resource| is_template(resource)).map(describe).collect()
    }

    /// The values that a template's variable may take, where its input lists them.
    pub fn choices(&self, template: &str, variable: &str, access: Access<'_>) -> Option<Vec<String>> {
        let resource = self.resources(access).find(|resource| resource.uri == template)?;
        let ResourceSource::Operation(operation) = &resource.source else { return None };
        let input = operation.inputs.iter().find(|input| *input.key == *variable)?;
        let values = input.keywords.as_ref()?.get("enum")?.as_array()?;
        Some(values.iter().map(|value| naftiko_template::as_text(value).into_owned()).collect())
    }

    pub async fn read(self: &Arc<Self>, uri: &str, call: Call) -> Result<ResourceContents, ErrorData> {
        Ok(self.read_resource(uri, call).await?.contents)
    }

    pub async fn read_resource(self: &Arc<Self>, uri: &str, call: Call) -> Result<Read, ErrorData> {
        if let Some(resource) = self.withholding(uri, call.access()) {
            self.check_resource(resource, &call).await.map_err(|it| ErrorData::invalid_params(it.to_string(), None))?;
        }
        let computed = self.computed.find(uri, |_| true);
        // A file is more particular than a template.
        if computed.as_ref().is_none_or(|found| !found.variables.is_empty()) {
            let on_disk = self.resources(call.access()).filter(|it| matches!(it.source, ResourceSource::Location(_)));
            let (on_disk, skills, wanted) =
                (Vec::from_iter(on_disk.cloned()), self.skills(call.access()), uri.to_owned());
            if let Some(read) = blocking(move || read_file(&on_disk, &skills, &wanted)).await.map_err(unreadable)? {
                return Ok(read);
            }
        }
        let found = computed.ok_or_else(|| not_found(uri))?;
        let ResourceSource::Operation(operation) = &found.value.source else { return Err(not_found(uri)) };
        let arguments = arguments(operation, &found.variables).ok_or_else(|| not_found(uri))?;
        let outcome = self.runner.invoke(operation, arguments, &call).await.map_err(|error| match error.kind {
            ErrorKind::BadArguments => ErrorData::invalid_params(error.to_string(), None),
            ErrorKind::Upstream if error.status() == http::StatusCode::NOT_FOUND => not_found(uri),
            _ => ErrorData::internal_error(error.to_string(), None),
        })?;
        let read =
            |contents| Read { headers: outcome.forwarded_headers, ..Read::of(found.value, contents, outcome.notice) };
        let declared = found.value.mime_type.as_deref();
        let json = "application/json".to_owned();
        let (text, own_type) = match outcome.payload {
            Payload::Binary(media) => {
                return Ok(read(content::blob(uri, declared.unwrap_or(&media.media_type), &media.bytes)));
            }
            Payload::Empty => (String::new(), "text/plain".to_owned()),
            Payload::Json(Value::String(text)) if declared.is_some_and(|kind| !kind.contains("json")) => (text, json),
            Payload::Json(value) => (value.to_string(), json),
            Payload::JsonText(bytes) => (String::from_utf8_lossy(&bytes).into_owned(), json),
            Payload::Text { text, media_type } => (text, media_type),
        };
        let media_type = declared.unwrap_or(&own_type);
        let contents = if found.value.binary {
            content::blob(uri, media_type, text.as_bytes())
        } else {
            content::text(uri, media_type, text)
        };
        Ok(read(contents))
    }
}

fn read_file(resources: &[Arc<Resource>], skills: &Skills, uri: &str) -> io::Result<Option<Read>> {
    for resource in resources {
        let ResourceSource::Location(root) = &resource.source else { continue };
        if resource.uri == uri && root.is_file() {
            return Ok(Some(Read::of(resource, file_contents(uri, resource, root, &std::fs::read(root)?), None)));
        }
        let relative = uri.strip_prefix(&folder_uri(resource)).and_then(decode);
        if let Some(file) = relative.and_then(|relative| folder::find(root, &relative)) {
            return Ok(Some(Read::of(
                resource,
                file_contents(uri, resource, Path::new(&file.path), &file.read()?),
                None,
            )));
        }
    }
    Ok(skills.read_skill_file(uri)?.map(|contents| Read { contents, resource: None, headers: None }))
}

pub(super) fn folder_uri(resource: &Resource) -> String {
    if resource.uri.ends_with('/') { resource.uri.clone() } else { format!("{}/", resource.uri) }
}

fn file_contents(uri: &str, resource: &Resource, path: &Path, bytes: &[u8]) -> ResourceContents {
    let media_type = resource.mime_type.as_deref().unwrap_or_else(|| folder::media_type(path));
    let is_binary = resource.binary
        || MediaType::parse(media_type).is_some_and(|kind| {
            matches!(kind.type_().as_str(), "image" | "audio" | "video") || kind.essence_str() == "application/pdf"
        });
    match folder::text_of(bytes).filter(|_| !is_binary) {
        Some(text) => content::text(uri, media_type, text),
        None => content::blob(uri, media_type, bytes),
    }
}

fn arguments(operation: &Operation, variables: &[(&str, &str)]) -> Option<Arguments> {
    let argument = |(name, text): &(&str, &str)| {
        let text = decode(text)?;
        Some(match operation.inputs.iter().find(|input| *input.key == **name) {
            Some(input) => (input.name.to_string(), crate::rest::from_list(input, &text)),
            None => ((*name).to_owned(), text.into()),
        })
    };
    variables.iter().map(argument).collect()
}
