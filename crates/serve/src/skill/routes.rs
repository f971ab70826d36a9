//! The skill adapter's routes.

use super::{skill_file, skill_files, visible};
use crate::Endpoints;
use crate::folder::{self, OfferedFile};
use crate::problem::Problem;
use axum::extract::{FromRequestParts, Path, Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use http::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use naftiko_engine::Access;
use naftiko_engine::telemetry::Span;
use naftiko_plan::{Skill, SkillSource, SkillTool};
use serde_json::{Map, Value, json};
use std::io::{self, Cursor, Write};
use std::sync::Arc;
use zip::write::SimpleFileOptions;

struct Skills {
    skills: Vec<Arc<Skill>>,
    endpoints: Arc<Endpoints>,
}

/// A route gets only those that its caller may see.
impl FromRequestParts<Arc<Skills>> for Skills {
    type Rejection = std::convert::Infallible;

    async fn from_request_parts(head: &mut http::request::Parts, all: &Arc<Skills>) -> Result<Self, Self::Rejection> {
        Ok(Skills { skills: visible(&all.skills, Access::of(&head.extensions)), endpoints: all.endpoints.clone() })
    }
}

pub(crate) fn router(skills: &[Arc<Skill>], endpoints: Arc<Endpoints>) -> Router {
    let routes = [
        ("/skills", get(list)),
        ("/skills/{name}", get(describe)),
        ("/skills/{name}/contents", get(contents)),
        ("/skills/{name}/contents/{*file}", get(file)),
        ("/skills/{name}/download", get(download)),
    ];
    routes
        .into_iter()
        .fold(Router::new(), |router, (path, route)| {
            router.route(path, route.route_layer(from_fn_with_state(path, observe)))
        })
        .fallback(async || Problem::not_found("no such route; GET /skills lists the skills"))
        .with_state(Arc::new(Skills { skills: skills.to_vec(), endpoints }))
}

async fn observe(State(path): State<&'static str>, request: Request, next: Next) -> Response {
    let span = Span::request("skill", || format!("{path} GET"), request.headers());
    let response = next.run(request).await;
    span.end(Some(response.status().as_u16()), (!response.status().is_success()).then_some("refused"));
    response
}

impl Skills {
    fn find(&self, name: &str) -> Result<&Arc<Skill>, Problem> {
        let found = self.skills.iter().find(|skill| *skill.name == *name);
        found.ok_or_else(|| Problem::not_found(format!("there is no skill `{name}`; GET /skills lists them")))
    }

    async fn on_disk<T: Send + 'static>(
        &self,
        name: &str,
        work: impl FnOnce(&Skill, &Endpoints) -> io::Result<T> + Send + 'static,
    ) -> Result<T, Problem> {
        let (skill, endpoints) = (self.find(name)?.clone(), self.endpoints.clone());
        folder::blocking(move || work(&skill, &endpoints)).await.map_err(|error| {
            let detail = format!("the files of `{name}` cannot be read: {error}");
            if error.kind() == io::ErrorKind::NotFound { Problem::not_found(detail) } else { Problem::internal(detail) }
        })
    }
}

async fn list(served: Skills) -> Json<Value> {
    let summary = |skill: &Arc<Skill>| {
        let tools: Vec<&str> = skill.tools.iter().map(|tool| &*tool.name).collect();
        let license = skill.license.as_deref();
        without_nulls(
            json!({"name": *skill.name, "description": *skill.description, "license": license, "tools": tools}),
        )
    };
    Json(json!({"count": served.skills.len(), "skills": served.skills.iter().map(summary).collect::<Value>()}))
}

async fn describe(served: Skills, Path(name): Path<String>) -> Result<Json<Value>, Problem> {
    let skill = served.find(&name)?;
    let metadata: Map<_, _> = skill.metadata.iter().map(|(key, value)| (key.to_string(), json!(**value))).collect();
    Ok(Json(without_nulls(json!({
        "name": name,
        "description": *skill.description,
        "license": skill.license.as_deref(),
        "compatibility": skill.compatibility.as_deref(),
        "argument-hint": skill.argument_hint.as_deref(),
        "allowed-tools": skill.allowed_tools.as_deref(),
        "user-invocable": skill.user_invocable,
        "disable-model-invocation": skill.disable_model_invocation,
        "metadata": (!metadata.is_empty()).then_some(metadata),
        "tools": skill.tools.iter().map(describe_tool).collect::<Value>(),
    }))))
}

fn describe_tool(tool: &SkillTool) -> Value {
    let (name, description) = (&*tool.name, &*tool.description);
    let (namespace, action, mode) = match &tool.source {
        SkillSource::Instruction(path) => {
            return json!({"name": name, "description": description, "type": "instruction", "instruction": **path});
        }
        SkillSource::Tool { name, operation, .. } => (&operation.namespace, name, "mcp"),
        SkillSource::Route { route, .. } => (&route.operation.namespace, &route.operation.name, "rest"),
    };
    let reference = json!({"targetNamespace": **namespace, "action": **action, "mode": mode});
    json!({"name": name, "description": description, "type": "derived", "invocationRef": reference})
}

fn without_nulls(mut object: Value) -> Value {
    if let Value::Object(members) = &mut object {
        members.retain(|_, value| !value.is_null());
    }
    object
}

async fn contents(served: Skills, Path(name): Path<String>) -> Result<Json<Value>, Problem> {
    let files = served.on_disk(&name, skill_files).await?;
    let entry =
        |file: &OfferedFile| json!({"path": file.path, "size": file.size, "type": folder::media_type(&file.path)});
    Ok(Json(json!({"name": name, "files": files.iter().map(entry).collect::<Value>()})))
}

async fn file(served: Skills, Path((name, path)): Path<(String, String)>) -> Result<impl IntoResponse, Problem> {
    if !folder::is_safe(&path) {
        return Err(Problem::bad_request(format!("`{path}` is not a path that a skill can hold")));
    }
    let missing = Problem::not_found(format!("`{name}` has no file `{path}`"));
    // The policy keeps a skill's HTML from running as a page of this origin.
    let headers = [
        (CONTENT_TYPE, folder::media_type(&path)),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (CONTENT_SECURITY_POLICY, "sandbox"),
    ];
    let read = move |skill: &Skill, endpoints: &Endpoints| {
        skill_file(skill, endpoints, &path)?.map(|file| file.read()).transpose()
    };
    Ok((headers, served.on_disk(&name, read).await?.ok_or(missing)?))
}

async fn download(served: Skills, Path(name): Path<String>) -> Result<impl IntoResponse, Problem> {
    let archive = served.on_disk(&name, |skill, endpoints| zip(&skill_files(skill, endpoints)?)).await?;
    let disposition = format!("attachment; filename=\"{}.zip\"", crate::pattern::encode(&name));
    Ok(([(CONTENT_TYPE, "application/zip".to_owned()), (CONTENT_DISPOSITION, disposition)], archive))
}

fn zip(files: &[OfferedFile]) -> io::Result<Vec<u8>> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for file in files {
        let bytes = file.read()?;
        let mode = if bytes.starts_with(b"#!") { 0o755 } else { 0o644 };
        archive.start_file(file.path.as_str(), SimpleFileOptions::default().unix_permissions(mode))?;
        archive.write_all(&bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}
