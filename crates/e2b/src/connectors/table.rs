//! Every operation's name, parameters and function.

use naftiko_engine::Outcome;
use naftiko_plan::{OfferedOperation, Parameter, Signature};
use serde_json::{Value, json};

use super::{
    Job, background, code, commands, contexts,
    desktop::{self, Click},
    files, git, preview, sandboxes, snapshots, transfers,
};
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
    UploadFile "files" "uploadfile" ACTS ["localPath"] ["sandboxID" "path" "exclude" "timeout"] transfers::upload;
    DownloadFile "files" "downloadfile" ACTS
        ["sandboxID" "path"] ["localPath" "overwrite" "exclude" "timeout"] transfers::download;
    RunCommand "commands" "runcommand" ACTS
        ["command"] ["sandboxID" "cwd" "timeout" "envs" "template" "background"] commands::run;
    ReadCommand "commands" "readcommand" READS ["sandboxID" "commandID"] ["cursor" "wait"] background::read;
    StopCommand "commands" "stopcommand" ACTS ["sandboxID" "commandID"] ["cursor"] background::stop;
    GitClone "git" "gitclone" ACTS ["url"] ["sandboxID" "path" "branch" "depth" "timeout"] git::clone;
    GitStatus "git" "gitstatus" READS ["sandboxID" "path"] [] git::status;
    GitCommit "git" "gitcommit" ACTS ["sandboxID" "path" "message"] ["authorName" "authorEmail"] git::commit;
    CreateSandbox "sandboxes" "createsandbox" ACTS [] ["template" "snapshotID" "timeout" "envs"] sandboxes::create;
    ExtendSandbox "sandboxes" "extendsandbox" ACTS ["sandboxID" "timeout"] [] sandboxes::extend;
    KillSandbox "sandboxes" "killsandbox" ACTS ["sandboxID"] [] sandboxes::kill;
    PauseSandbox "sandboxes" "pausesandbox" ACTS ["sandboxID"] [] sandboxes::pause;
    ResumeSandbox "sandboxes" "resumesandbox" ACTS ["sandboxID"] ["timeout"] sandboxes::resume;
    ForkSandbox "sandboxes" "forksandbox" ACTS ["sandboxID"] ["timeout"] sandboxes::fork;
    GetUrl "sandboxes" "geturl" READS ["sandboxID" "port"] [] preview::url;
    CreateSnapshot "snapshots" "createsnapshot" ACTS ["sandboxID"] ["label"] snapshots::create;
    ListSnapshots "snapshots" "listsnapshots" READS [] [] snapshots::list;
    DeleteSnapshot "snapshots" "deletesnapshot" ACTS ["snapshotID"] [] snapshots::delete;
    Screenshot "desktop" "screenshot" READS [] [] desktop::screenshot;
    LeftClick "desktop" "leftclick" ACTS ["x" "y"] [] |job| desktop::click(job, Click::Left);
    RightClick "desktop" "rightclick" ACTS ["x" "y"] [] |job| desktop::click(job, Click::Right);
    DoubleClick "desktop" "doubleclick" ACTS ["x" "y"] [] |job| desktop::click(job, Click::Double);
    Type "desktop" "type" ACTS ["text"] [] desktop::type_text;
    Press "desktop" "press" ACTS ["key"] [] desktop::press;
    Scroll "desktop" "scroll" ACTS [] ["direction" "amount"] desktop::scroll;
    StreamUrl "desktop" "streamurl" READS [] [] desktop::stream_url;
}

fn parameter(name: &'static str, required: bool) -> Parameter {
    let mut schema: Value = match name {
        "timeout" | "depth" | "amount" | "port" => json!({"type": "integer", "minimum": 1}),
        "x" | "y" | "wait" => json!({"type": "integer", "minimum": 0}),
        "exclude" => json!({"type": "array", "items": {"type": "string"}}),
        "envs" => json!({"type": "object", "additionalProperties": {"type": ["string", "number", "boolean"]}}),
        "encoding" => json!({"type": "string", "enum": ["text", "base64"]}),
        "overwrite" | "background" => json!({"type": "boolean"}),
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
        ("exclude", _) => "Names to leave out of a folder, at any depth, such as node_modules or *.pyc.",
        ("background", _) => "Whether to leave it running, and return its commandID.",
        ("commandID", _) => "A command in the background, as its start named it.",
        ("cursor", _) => "The last result's cursor, to get only the output since then.",
        ("wait", _) => "The most seconds to wait for the command's end. The default is 0.",
        ("port", _) => "The port that the server listens on, in the sandbox.",
        ("snapshotID", _) => "A snapshot, as an earlier result named it.",
        ("label", _) => "A few words to know it by.",
        ("x", _) => "Pixels from the left of the screen.",
        ("y", _) => "Pixels from the top of the screen.",
        ("text", _) => "What to type. A line break presses Enter.",
        ("key", _) => "A key such as enter, tab, esc, up or f5, or several joined by +, as in ctrl+c.",
        ("direction", _) => "up, down (the default), left or right.",
        ("amount", _) => "Clicks of the wheel. The default is 1.",
        _ => "",
    };
    if !description.is_empty() {
        schema["description"] = description.into();
    }
    Parameter::from_schema(name, schema, required)
}
