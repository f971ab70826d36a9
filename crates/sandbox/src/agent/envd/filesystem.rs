//! The unary calls of `filesystem.Filesystem`.
//!
//! Here and in transfers, file calls are made in place and not on other threads: the files are in RAM, and a sandbox
//! at its process limit must still be able to hand them over.

use std::{fs, io::ErrorKind, path::Path};

use axum::{Json, Router, routing::post};
use naftiko_e2b_wire::filesystem::{EntryResponse, ListDirRequest, ListDirResponse, MoveRequest, PathRequest};
use serde_json::Value;
use walkdir::WalkDir;

use super::{
    entry::describe,
    resolve,
    rpc::{Call, Code, Fault, done},
};

pub fn routes() -> Router {
    Router::new()
        .route("/Stat", post(async |Call(request): Call<PathRequest>| entry_at(&resolve(&request.path))))
        .route("/MakeDir", post(make_dir))
        .route("/Move", post(rename))
        .route("/ListDir", post(list_dir))
        .route("/Remove", post(remove))
}

fn entry_at(path: &Path) -> Result<Json<EntryResponse>, Fault> {
    Ok(Json(EntryResponse { entry: describe(path).map_err(Fault::at(path))? }))
}

pub fn create_parents(path: &Path) -> Result<(), Fault> {
    path.parent().map_or(Ok(()), |parent| fs::create_dir_all(parent).map_err(Fault::at(parent)))
}

pub fn require_directory(path: &Path) -> Result<(), Fault> {
    if fs::metadata(path).map_err(Fault::at(path))?.is_dir() {
        return Ok(());
    }
    Err(Fault::invalid(format!("path is not a directory: {}", path.display())))
}

async fn make_dir(Call(request): Call<PathRequest>) -> Result<Json<EntryResponse>, Fault> {
    let path = resolve(&request.path);
    if path.exists() {
        require_directory(&path)?;
        return Err(Fault::new(Code::AlreadyExists, format!("directory already exists: {}", path.display())));
    }
    fs::create_dir_all(&path).map_err(Fault::at(&path))?;
    entry_at(&path)
}

async fn rename(Call(request): Call<MoveRequest>) -> Result<Json<EntryResponse>, Fault> {
    let (source, destination) = (resolve(&request.source), resolve(&request.destination));
    fs::symlink_metadata(&source).map_err(Fault::at(&source))?;
    create_parents(&destination)?;
    fs::rename(&source, &destination).map_err(Fault::at(&destination))?;
    entry_at(&destination)
}

async fn list_dir(Call(request): Call<ListDirRequest>) -> Result<Json<ListDirResponse>, Fault> {
    let path = resolve(&request.path);
    require_directory(&path)?;
    let walk = WalkDir::new(path).min_depth(1).max_depth(request.depth.max(1) as usize).sort_by_file_name();
    // A file that goes while the walk is under way is left out.
    let entries = walk.into_iter().flatten().filter_map(|file| describe(file.path()).ok()).collect();
    Ok(Json(ListDirResponse { entries }))
}

async fn remove(Call(request): Call<PathRequest>) -> Result<Json<Value>, Fault> {
    if request.path.is_empty() {
        return Err(Fault::invalid("the path to remove is empty"));
    }
    let path = resolve(&request.path);
    let removed = fs::symlink_metadata(&path)
        .and_then(|file| if file.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) });
    match removed {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Fault::at(&path)(error)),
        _ => Ok(done()),
    }
}
