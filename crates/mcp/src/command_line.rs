//! A command as `--allow-command` sees it.

/// Variables by which an allowed command could be made to run other code. A `*` stands for any ending.
#[rustfmt::skip]
const STEERING: &[&str] = &[
    "PATH", "PATHEXT", "COMSPEC", "HOME", "USERPROFILE", "APPDATA", "XDG_*", "SHELL*", "BASH*", "ENV", "ZDOTDIR",
    "LD_*", "DYLD_*", "GCONV_PATH", "OPENSSL_*", "SSL_CERT_*", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY",
    "NODE_OPTIONS", "NODE_PATH", "NODE_EXTRA_*", "NODE_TLS_*", "NPM_CONFIG_*", "YARN_*", "PNPM_*", "COREPACK_*", "BUN_*",
    "DENO_*", "PYTHONPATH", "PYTHONHOME", "PYTHONSTARTUP", "PYTHONUSERBASE", "PYTHONWARNINGS", "PYTHONBREAKPOINT",
    "PYTHONPYCACHEPREFIX", "PYTHONPLATLIBDIR", "PIP_*", "PIPX_*", "UV_*", "VIRTUAL_ENV", "RUBY*", "GEM_*", "PERL*",
    "CLASSPATH", "JAVA_*", "_JAVA_*", "JDK_*", "DOTNET_*", "GOFLAGS", "GOPROXY", "DOCKER_*", "GIT_*",
];

fn steers(variable: &str) -> bool {
    let variable = variable.to_ascii_uppercase();
    STEERING.iter().any(|name| name.strip_suffix('*').map_or(variable == *name, |start| variable.starts_with(start)))
}

/// As one would type it into a shell, so that one argument cannot pass for two.
pub fn written(variables: &[(&str, &str)], words: &[&str]) -> String {
    let settings = variables.iter().filter(|(name, _)| steers(name));
    let settings = settings.map(|(name, value)| format!("{name}={}", word(value)));
    settings.chain(words.iter().map(|text| word(text))).collect::<Vec<_>>().join(" ")
}

fn word(text: &str) -> String {
    let is_plain = !text.is_empty() && !text.contains(|c: char| c.is_whitespace() || c == '"');
    if is_plain { text.to_owned() } else { format!("\"{}\"", text.replace('"', "\"\"")) }
}

/// The flag that allows just this command, ready for a shell. A word that names a bind becomes `*`.
pub fn allowing(variables: &[(&str, &str)], words: &[&str]) -> String {
    const ANY: &str = "\0";
    let open = |text| if str::contains(text, "{{") { ANY } else { text };
    let variables: Vec<_> = variables.iter().map(|(name, value)| (*name, open(value))).collect();
    let line = written(&variables, &words.iter().map(|word| open(word)).collect::<Vec<_>>());
    let glob = globset::escape(&line).replace('\\', r"[\]").replace(ANY, "*");
    format!("--allow-command '{}'", glob.replace('\'', r"'\''"))
}
