//! The names of languages.

pub const PYTHON: &str = "python";
pub const JAVASCRIPT: &str = "javascript";
pub const TYPESCRIPT: &str = "typescript";
pub const BASH: &str = "bash";
pub const R: &str = "r";
pub const JAVA: &str = "java";

/// Locally, a language's default context has this and the language as its id.
pub const DEFAULT_CONTEXT_PREFIX: &str = "default-";

/// The one name that a language's aliases fold to.
pub fn canonical(name: &str) -> String {
    let name = name.trim().to_lowercase();
    match name.as_str() {
        "" | "py" | "python3" | "ipython" => PYTHON,
        "js" | "node" | "nodejs" => JAVASCRIPT,
        "ts" | "deno" => TYPESCRIPT,
        "sh" | "shell" => BASH,
        "ir" => R,
        other => other,
    }
    .to_owned()
}
