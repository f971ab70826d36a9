//! Every operation's name, parameters and function.

use naftiko_engine::Outcome;
use naftiko_plan::{OfferedOperation, Parameter, Signature};
use serde_json::{Value, json};

use super::{Job, code, commands, contexts, files, git, sandboxes};
use crate::Error;

macro_rules! operations {
    ($($variant:ident $resource:literal $name:literal $access:ident
        [$($required:literal)*] [$($optional:literal)*] $run:expr;)*) => {
        #[derive(Clone, Copy)]
        pub enum Operation { $($variant),* }

        impl Operation {
            pub fn named(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }

            pub async fn run(self, job: &Job<'_>) -> Result<Outcome, Error> {
                match self { $(Self::$variant => Box::pin($run(job)).await),* }
            }
        }

        /// What the plan may know without a connector at hand.
        pub fn operations() -> Vec<OfferedOperation> {
            vec![$(OfferedOperation {
                resource: $resource.into(),
                name: $name.into(),
                signature: Signature {
                    parameters: vec![$(parameter($required, true),)* $(parameter($optional, false),)*],
                    writes: $access,
                    runs_code: true,
                    ..Signature::default()
                },
            }),*]
        }
    };
}

const READS: bool = false;
const ACTS: bool = true;

// Each line: the resource, the operation, its required parameters, then its optional ones.
operations! {
    RunCode "code-interpreter" "runcode" ACTS
        ["code"] ["language" "sandboxID" "contextID" "timeout" "envs" "template"] |job| code::run(job, None);
    CreateContext "code-interpreter" "createcontext" ACTS [] ["sandboxID" "language" "cwd"] contexts::create;
    ListContexts "code-interpreter" "listcontexts" READS ["sandboxID"] [] contexts::list;
    RestartContext "code-interpreter" "restartcontext" ACTS ["sandboxID" "contextID"] [] contexts::restart;
    RemoveContext "code-interpreter" "removecontext" ACTS ["sandboxID" "contextID"] [] contexts::remove;
    ReadFile "files" "readfile" READS ["sandboxID" "path"] ["encoding"] files::read;
    WriteFile "files" "writefile" ACTS ["path" "content"] ["sandboxID" "encoding"] files::write;
    ListFiles "files" "listfiles" READS ["sandboxID"] ["path" "depth"] files::list;
    RemoveFile "files" "removefile" ACTS ["sandboxID" "path"] [] files::remove;
    UploadFile "files" "uploadfile" ACTS ["localPath"] ["sandboxID" "path"] files::upload;
    DownloadFile "files" "downloadfile" ACTS ["sandboxID" "path"] ["localPath" "overwrite"] files::download;
    RunCommand "commands" "runcommand" ACTS ["command"] ["sandboxID" "cwd" "timeout" "envs" "template"] commands::run;
    GitClone "git" "gitclone" ACTS ["url"] ["sandboxID" "path" "branch" "depth" "timeout"] git::clone;
    GitStatus "git" "gitstatus" READS ["sandboxID" "path"] [] git::status;
    GitCommit "git" "gitcommit" ACTS ["sandboxID" "path" "message"] ["authorName" "authorEmail"] git::commit;
    CreateSandbox "sandboxes" "createsandbox" ACTS [] ["template" "timeout" "envs"] sandboxes::create;
    ExtendSandbox "sandboxes" "extendsandbox" ACTS ["sandboxID" "timeout"] [] sandboxes::extend;
    KillSandbox "sandboxes" "killsandbox" ACTS ["sandboxID"] [] sandboxes::kill;
}

fn parameter(name: &'static str, required: bool) -> Parameter {
    let mut schema: Value = match name {
        "timeout" | "depth" => json!({"type": "integer", "minimum": 1}),
        "envs" => json!({"type": "object", "additionalProperties": {"type": ["string", "number", "boolean"]}}),
        "encoding" => json!({"type": "string", "enum": ["text", "base64"]}),
        "overwrite" => json!({"type": "boolean"}),
        "code" => json!({"type": "string", "examples": ["1 + 1"]}),
        _ => json!({"type": "string"}),
    };
    let description = match (name, required) {
        ("sandboxID", true) => "The sandbox, as an earlier result named it.",
        ("sandboxID", false) => {
            "An earlier result's sandbox, to keep its variables and files. Omit it to start a new one."
        }
        ("language", _) => "python (the default), javascript, typescript, bash, r or java.",
        ("contextID", _) => "A context: one kernel with its own variables.",
        ("timeout", _) => "In seconds.",
        ("envs", _) => "Environment variables.",
        ("template", _) => "The E2B template for a new sandbox.",
        ("path", _) => "A path in the sandbox. A relative one starts at /home/user.",
        ("cwd", _) => "The working folder. The default is /home/user.",
        ("localPath", _) => "A path in the folder that the server shares.",
        _ => "",
    };
    if !description.is_empty() {
        schema["description"] = description.into();
    }
    Parameter::from_schema(name, schema, required)
}
