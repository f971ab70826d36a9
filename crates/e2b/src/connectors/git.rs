//! Git, through commands. A caller's text travels in variables, so the shell never reads it as syntax.

use naftiko_engine::{Outcome, Payload};
use serde_json::{Value, json};

use super::{
    Job,
    commands::{Finished, Line, run_then},
};
use crate::Error;

fn script<'a>(line: &'a str, values: &[(&str, Option<&str>)]) -> Line<'a> {
    let given = values.iter().map(|(name, value)| (*name, value.unwrap_or_default()));
    // Nobody is there to type a password.
    let variables = given.chain([("GIT_TERMINAL_PROMPT", "0")]).map(|(name, value)| (name.into(), value.into()));
    Line { text: line, cwd: None, variables: variables.collect() }
}

pub async fn clone(job: &Job<'_>) -> Result<Outcome, Error> {
    let url = job.given.required("url")?;
    let path = job.given.optional("path")?.unwrap_or(folder_for(url));
    let depth = job.given.count("depth")?.map(|depth| depth.to_string());
    let command = script(
        r#"git clone ${branch:+"--branch=$branch"} ${depth:+"--depth=$depth"} -- "$url" "$path""#,
        &[
            ("url", Some(url)),
            ("path", Some(path)),
            ("branch", job.given.optional("branch")?),
            ("depth", depth.as_deref()),
        ],
    );
    run_then(job, command, |finished| with(finished, "path", path.into())).await
}

/// The folder that git itself would choose.
fn folder_for(url: &str) -> &str {
    let last = url.trim_end_matches('/').trim_end_matches("/.git").rsplit(['/', ':']).next().unwrap_or(url);
    last.strip_suffix(".git").or_else(|| last.strip_suffix(".bundle")).unwrap_or(last)
}

pub async fn status(job: &Job<'_>) -> Result<Outcome, Error> {
    job.given.existing_sandbox_id()?;
    let line = r#"git -C "$path" status --porcelain=v1 --branch -z"#;
    let command = script(line, &[("path", Some(job.given.required("path")?))]);
    // The separators are NULs, which a model's copy of the output would lose.
    let raw = Job { for_model: false, backend: job.backend.clone(), given: job.given.clone(), ..*job };
    run_then(&raw, command, |finished| {
        if finished.succeeded() && !finished.truncated {
            Outcome::json(read_status(&finished.stdout, job.budget().text))
        } else if finished.succeeded() {
            let error = "The changes are too many to list. Add the folders that tools made to .gitignore.";
            Finished { exit_code: None, stdout: String::new(), error: Some(error.into()), ..finished }.into_outcome()
        } else {
            Finished { stdout: String::new(), ..finished }.into_outcome()
        }
    })
    .await
}

/// Stages every change, and commits it.
pub async fn commit(job: &Job<'_>) -> Result<Outcome, Error> {
    job.given.existing_sandbox_id()?;
    let line = r#"name=${name:-$(git -C "$path" config user.name || echo sandbox)}
email=${email:-$(git -C "$path" config user.email || echo sandbox@localhost)}
git -C "$path" add --all &&
git -C "$path" -c "user.name=$name" -c "user.email=$email" commit "--message=$message" &&
git -C "$path" rev-parse HEAD"#;
    let values = [
        ("path", Some(job.given.required("path")?)),
        ("message", Some(job.given.required("message")?)),
        ("name", job.given.optional("authorName")?),
        ("email", job.given.optional("authorEmail")?),
    ];
    run_then(job, script(line, &values), |finished| {
        let id = finished.stdout.lines().next_back().into();
        with(finished, "commit", id)
    })
    .await
}

/// The command's result, with one more member if it succeeded.
fn with(finished: Finished, name: &str, value: Value) -> Outcome {
    let mut outcome = finished.into_outcome();
    if let (Payload::Json(result), false) = (&mut outcome.payload, outcome.failed) {
        result[name] = value;
    }
    outcome
}

fn read_status(porcelain: &str, room: usize) -> Value {
    let mut fields = porcelain.split_terminator('\0');
    let header = fields.next().and_then(|header| header.rsplit("## ").next()).unwrap_or_default();
    let branch = header.trim_start_matches("No commits yet on ").split("...").next();
    let mut changes = Vec::new();
    while let Some((code, path)) = fields.next().and_then(|field| Some((field.get(..2)?, field.get(3..)?))) {
        let mut change = json!({"path": path, "status": code});
        if code.contains(['R', 'C']) {
            change["from"] = fields.next().into();
        }
        changes.push(change);
    }
    let result = json!({"branch": branch.filter(|name| *name != "HEAD (no branch)"), "clean": changes.is_empty()});
    crate::output::with_list(result, "changes", changes, room)
}
