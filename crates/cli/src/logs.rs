//! Everything that goes to stderr: the log, and the command's own notices.

use std::fmt::{self, Write};
use std::sync::OnceLock;
use std::time::SystemTime;

use clap::ValueEnum;
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::field::RecordFields;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::{DefaultVisitor, FormatFields, Writer};
use tracing_subscriber::fmt::time::FormatTime;
use tracing_subscriber::prelude::*;

use crate::output::print_aside;
use crate::stderr::Stderr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
enum Level {
    Error,
    #[value(alias = "warning")]
    Warn,
    Info,
    Debug,
    Trace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Format {
    #[value(alias = "text")]
    Human,
    Json,
}

#[derive(Clone, Copy, Debug, clap::Args)]
#[command(next_help_heading = "Logging")]
pub struct LogFlags {
    /// How much to say on stderr [default: info]
    #[arg(long, global = true, env = "NAFTIKO_LOG_LEVEL", value_name = "LEVEL")]
    #[arg(ignore_case = true)]
    log_level: Option<Level>,
    /// Lines for people, or one JSON object a line
    #[arg(long, global = true, env = "NAFTIKO_LOG_FORMAT", value_name = "FORMAT", default_value = "human")]
    #[arg(ignore_case = true)]
    log_format: Format,
}

static CHOSEN: OnceLock<LogFlags> = OnceLock::new();

impl LogFlags {
    fn level(self) -> Level {
        self.log_level.unwrap_or(Level::Info)
    }

    /// Only a server logs its calls unasked: to the other commands, those lines are noise.
    pub fn install(self, is_server: bool) {
        let _ = CHOSEN.set(self);
        let level = match self.level() {
            Level::Error => LevelFilter::ERROR,
            Level::Warn => LevelFilter::WARN,
            Level::Info => LevelFilter::INFO,
            Level::Debug => LevelFilter::DEBUG,
            Level::Trace => LevelFilter::TRACE,
        };
        // Libraries log whole messages, with arguments and credentials in them, so only our own crates are heard.
        let of_calls = if is_server || self.log_level.is_some() { level } else { LevelFilter::WARN };
        let targets = Targets::new().with_target("naftiko", level).with_target("naftiko_engine", of_calls);
        let ours = tracing_subscriber::registry().with(targets);
        let lines = tracing_subscriber::fmt::layer().with_writer(|| Stderr).with_target(false);
        let lines = lines.log_internal_errors(false);
        let _ = match self.log_format {
            Format::Human => ours.with(lines.with_timer(Clock).fmt_fields(Fields)).try_init(),
            Format::Json => ours.with(lines.json().flatten_event(true).with_span_list(false)).try_init(),
        };
    }
}

/// Every call logs a line, and the library's own ways to write a time and a field take twice the work for the same text.
struct Clock;

impl FormatTime for Clock {
    fn format_time(&self, line: &mut Writer<'_>) -> fmt::Result {
        write!(line, "{}", humantime::format_rfc3339_micros(SystemTime::now()))
    }
}

struct Fields;

impl<'w> FormatFields<'w> for Fields {
    fn format_fields<R: RecordFields>(&self, mut line: Writer<'w>, fields: R) -> fmt::Result {
        let mut text = String::with_capacity(256);
        fields.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            if field.name() == "message" {
                // It comes first, and the library spells out any escape sequence in it.
                DefaultVisitor::new(Writer::new(&mut text), true).record_debug(field, value);
            } else {
                text.push(' ');
                text.push_str(field.name());
                text.push('=');
                write!(text, "{value:?}").ok();
            }
        });
        line.write_str(&text)
    }
}

pub fn is_json() -> bool {
    CHOSEN.get().is_some_and(|flags| flags.log_format == Format::Json)
}

fn print_plain(level: Level, label: &str, message: &str) {
    if CHOSEN.get().is_none_or(|flags| level <= flags.level()) {
        print_aside(format!("{label}{message}\n"));
    }
}

pub fn error(message: &str) {
    if is_json() { tracing::error!("{message}") } else { print_plain(Level::Error, "error: ", message) }
}

pub fn warning(message: &str) {
    if is_json() { tracing::warn!("{message}") } else { print_plain(Level::Warn, "warning: ", message) }
}

/// A line for the person at the terminal, with no time stamp unless the log is JSON.
pub fn notice(message: &str) {
    if is_json() { tracing::info!("{message}") } else { print_plain(Level::Info, "", message) }
}
