//! The flags that say how tools are listed. `list` takes them too, to show what a client would get.

use naftiko_plan::portable::{MAX_NAME, Schemas};

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Form {
    /// As every client takes them, with the other rules in words
    Portable,
    /// As the files have them
    Written,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Tools")]
pub struct ListingFlags {
    /// How the tools' input schemas are listed. Calls are checked the same either way
    #[arg(long, value_name = "FORM", default_value = "portable")]
    schemas: Form,
    /// List a longer tool name shortened, for a client that adds a prefix. The whole name stays callable
    #[arg(long, value_name = "N", default_value_t = MAX_NAME)]
    #[arg(value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(16..=128))]
    pub max_tool_name: usize,
}

impl ListingFlags {
    pub fn schemas(&self) -> Schemas {
        match self.schemas {
            Form::Portable => Schemas::Portable,
            Form::Written => Schemas::Written,
        }
    }
}
