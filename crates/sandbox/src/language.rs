//! Language names, and the Jupyter kernels behind them.

use std::path::PathBuf;

use naftiko_e2b_wire::StringMap;
pub use naftiko_e2b_wire::language::*;
use serde::{Deserialize, Serialize};

/// Says that there is no kernel for `language`, and how to get one.
pub fn missing_kernel(language: &str, installed: &[KernelSpec]) -> String {
    let cure = match language {
        R => "Install IRkernel on the host (`sudo apt install r-cran-irkernel`)",
        JAVA => "Install a JDK on the host and run `naftiko-rs sandbox setup --pip jjava`",
        _ => "Install a Jupyter kernel for it on the host",
    };
    let mut known = vec![PYTHON, JAVASCRIPT, TYPESCRIPT, BASH];
    known.extend(installed.iter().map(|spec| spec.language.as_str()));
    format!(
        "the local sandbox has no kernel for `{language}`. {cure}, then use a new sandbox. Available now: {}",
        known.join(", ")
    )
}

/// A Jupyter `kernel.json`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct KernelSpec {
    pub argv: Vec<String>,
    pub language: String,
    /// `message`, or else the kernel is interrupted by a signal.
    pub interrupt_mode: String,
    pub env: StringMap,
    /// The folder that holds the file. Its name is the kernel's.
    pub folder: PathBuf,
}

impl KernelSpec {
    pub fn runs(&self, language: &str) -> bool {
        self.language == language || self.folder.file_name().is_some_and(|name| name.eq_ignore_ascii_case(language))
    }
}
