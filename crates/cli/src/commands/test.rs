//! `naftiko-rs test`: the cases kept beside capabilities.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indexmap::IndexSet;
use naftiko_cases::{Subject, Suite, Verdict};
use naftiko_console::Trace;
use naftiko_plan::Purpose;

use crate::engine::UpstreamFlags;
use crate::error::{Error, Result};
use crate::load::paths::{is_test_cases, search};
use crate::load::{CheckFlags, Disk, LoadFlags, Loaded, Loading};
use crate::output::{Overwrite, print};
use crate::{builtin, runtime};

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  naftiko-rs call shop.yaml get-order id=7 --record       Write a case into shop.test.yaml
  naftiko-rs test shop.yaml
  naftiko-rs test capabilities --junit report.xml --force")]
pub struct Args {
    /// Capabilities, their NAME.test.yaml files, or folders
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Run only the cases whose name holds this text
    #[arg(long = "case", value_name = "TEXT")]
    wanted: Option<String>,
    /// Also write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    overwrite: Overwrite,
    #[command(flatten)]
    check: CheckFlags,
}

pub fn run(args: Args) -> Result<()> {
    args.junit.iter().try_for_each(|path| args.overwrite.check(path))?;
    let files = find(&args.paths)?;
    let verdicts = runtime::block_on(async {
        let mut verdicts = Vec::new();
        for file in &files {
            let own = run_file(file, &args).await.unwrap_or_else(|error| vec![unloaded(file, error)]);
            print(own.iter().map(line).collect::<String>())?;
            verdicts.extend(own);
        }
        Ok(verdicts)
    })?;
    if verdicts.is_empty() {
        return Err(Error::Failed(match &args.wanted {
            Some(text) => format!("no case has `{text}` in its name"),
            None => "those files hold no case: `naftiko-rs call … --record` writes one".to_owned(),
        }));
    }
    let failed = verdicts.iter().filter(|verdict| verdict.failure.is_some()).count();
    print(format!("\n{} passed, {failed} failed\n", verdicts.len() - failed))?;
    args.junit.iter().try_for_each(|path| args.overwrite.write(path, naftiko_cases::junit(&verdicts)))?;
    if failed == 0 { Ok(()) } else { Err(Error::Reported) }
}

fn find(paths: &[PathBuf]) -> Result<IndexSet<PathBuf>> {
    let mut files = IndexSet::new();
    for path in paths {
        if path.is_dir() {
            files.extend(search(path)?.into_iter().filter(|file| is_test_cases(file)));
        } else if is_test_cases(path) {
            files.insert(path.clone());
        } else if path.exists() {
            files.extend(Some(cases_beside(path)).filter(|file| file.exists()));
        } else {
            return Err(format!("{} is no file or folder", path.display()).into());
        }
    }
    if files.is_empty() {
        return Err("found no NAME.test.yaml: `naftiko-rs call … --record` writes one".to_owned().into());
    }
    Ok(files)
}

/// The file of a capability's cases, or the name that it would have.
pub(super) fn cases_beside(capability: &Path) -> PathBuf {
    let names = EXTENSIONS.map(|end| capability.with_extension(format!("test.{end}")));
    names.iter().find(|path| path.exists()).unwrap_or(&names[0]).clone()
}

/// What a file of cases tests.
pub(super) fn capability_of(file: &Path, suite: &Suite) -> PathBuf {
    match &suite.capability {
        Some(name) if name.starts_with(builtin::PREFIX) => name.into(),
        Some(path) => file.with_file_name(path),
        None => {
            let names = EXTENSIONS.map(|end| file.with_extension("").with_extension(end));
            names.iter().find(|path| path.exists()).unwrap_or(&names[0]).clone()
        }
    }
}

pub(super) fn load_for_cases(capability: PathBuf, check: CheckFlags) -> Result<Loaded> {
    let (paths, flags) = ([capability], LoadFlags { check, ..LoadFlags::default() });
    let mut loading = Loading::new(&paths, &flags, Purpose::Describe)?;
    loading.environment.is_hidden = true;
    loading.run()
}

async fn run_file(file: &Path, args: &Args) -> Result<Vec<Verdict>> {
    let suite = Suite::parse(&Disk::default().read_text(file)?)?;
    let Loaded { catalogue, secrets, .. } =
        load_for_cases(capability_of(file, &suite), args.check.clone())?.accept()?;
    let python = UpstreamFlags::default().settings()?.python;
    let subject = Subject { catalogue, secrets, python, connectors: crate::connectors::for_cases };
    let mut verdicts = Vec::new();
    for case in suite.cases.iter().filter(|case| args.wanted.iter().all(|text| case.name.contains(text))) {
        let (start, trace) = (Instant::now(), Trace::new(subject.secrets.redactor().clone()));
        let failure = subject.run(case, trace.subscriber()).await.err();
        let failure = failure.map(|cause| format!("{}\n\n{}", cause.trim_end(), trace.to_text()).trim_end().to_owned());
        verdicts.push(Verdict {
            file: file.display().to_string(),
            case: case.name.clone(),
            time: start.elapsed(),
            failure,
        });
    }
    Ok(verdicts)
}

/// A file that cannot be run counts as one failure, so that the others still run and the report shows it.
fn unloaded(file: &Path, error: Error) -> Verdict {
    let cause = match error {
        Error::Failed(cause) | Error::Usage(cause) => cause,
        Error::Reported => "see stderr".to_owned(),
    };
    Verdict { file: file.display().to_string(), case: "loading".to_owned(), time: Duration::ZERO, failure: Some(cause) }
}

fn line(Verdict { file, case, failure, .. }: &Verdict) -> String {
    let details: String = failure.iter().flat_map(|text| text.lines()).map(|line| format!("      {line}\n")).collect();
    format!("{}  {file}: {case}\n{details}", if failure.is_some() { "FAIL" } else { "ok  " })
}
