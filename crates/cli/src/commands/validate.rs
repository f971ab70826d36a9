//! `naftiko-rs validate`: every mistake in one run, with no secret and no network.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use naftiko_plan::Purpose;
use naftiko_spec::Code;

use crate::error::{Error, Result};
use crate::load::{CheckFlags, LoadFlags, Loading};
use crate::output::{count, print, takes_colour};
use crate::report::{self, Format};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  naftiko-rs validate weather.yaml
  naftiko-rs validate capabilities --deny warnings --allow name-clash
  naftiko-rs validate capabilities --format sarif > naftiko.sarif
  naftiko-rs validate --strict weather.yaml       Is it in the official language alone?

Errors exit 1 and warnings exit 0.")]
pub struct Args {
    /// Files, folders or builtin:NAME
    #[arg(value_name = "PATH", required_unless_present = "codes")]
    paths: Vec<PathBuf>,
    /// Also report every dialect form, extension and unknown key that the official schema forbids
    #[arg(long)]
    strict: bool,
    /// How to print what is found
    #[arg(long, default_value = "human")]
    format: Format,
    /// List the diagnostic codes
    #[arg(long, conflicts_with = "paths")]
    codes: bool,
    #[command(flatten)]
    check: CheckFlags,
}

pub fn run(args: Args) -> Result<()> {
    if args.codes {
        return print(Code::ALL.iter().map(describe).collect::<String>());
    }
    let flags = LoadFlags { check: args.check, ..LoadFlags::default() };
    let mut loading = Loading::new(&args.paths, &flags, Purpose::Validate)?;
    loading.strict = args.strict;
    // The process ends next, and taking a large catalogue apart first would only cost time.
    let loaded = ManuallyDrop::new(loading.run()?);
    let findings = loaded.findings();
    print(report::render(args.format, &findings, &loaded.sources, takes_colour(&std::io::stdout())))?;

    let errors = findings.iter().filter(|finding| finding.diagnostic.is_error()).count();
    let warnings = findings.len() - errors;
    if matches!(args.format, Format::Human | Format::Github) {
        let others = match loaded.passed_over {
            0 => String::new(),
            number => format!(" (passed over {} of another kind)", count(number, "file")),
        };
        let (files, errors, warnings) =
            (count(loaded.files, "file"), count(errors, "error"), count(warnings, "warning"));
        print(format!("Checked {files}{others}: {errors}, {warnings}\n"))?;
    }
    if errors > 0 || (warnings > 0 && flags.check.denies_warnings()) { Err(Error::Reported) } else { Ok(()) }
}

fn describe(code: &Code) -> String {
    format!("{:<7}  {:<43}  {}\n", code.severity().name(), code.name(), code.summary())
}
