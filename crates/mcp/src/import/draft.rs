//! How a server is reached, with whatever may be a secret moved into binds.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use naftiko_openapi::{kebab, variable};
use regex_lite::Regex;
use serde_json::{Map, Value, json};
use url::Url;

use crate::command_line;

/// `${NAME}`, `${env:NAME}`, `${input:name}` and `${NAME:-default}`, as clients expand them.
static PLACEHOLDER: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\$\{(?:env:|(input):)?([A-Za-z_][\w.-]*?)(?::-([^}]*))?\}").ok());

pub struct Draft {
    /// Its namespace.
    pub name: String,
    pub variables: Vec<Bound>,
    /// Those that the client's configuration has switched off.
    pub(super) disabled_tools: Vec<String>,
    keys: Map<String, Value>,
    /// Where a command runs while it is asked.
    folder: Option<PathBuf>,
    /// Whether the command would mean something else in another folder.
    needs_folder: bool,
}

/// It may hold a secret, so it has no `Debug`.
pub struct Bound {
    pub name: String,
    /// What stood in its place, and where.
    pub found: Option<(String, String)>,
}

impl Draft {
    fn new(name: String) -> Draft {
        Draft {
            name,
            variables: Vec::new(),
            disabled_tools: Vec::new(),
            keys: Map::new(),
            folder: None,
            needs_folder: false,
        }
    }

    pub fn of_url(name: Option<&str>, url: &str, headers: &[(String, String)]) -> Result<Draft, String> {
        let parsed = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        if parsed.is_none() && !url.contains("${") {
            return Err("a server's URL starts with http:// or https://, and a command goes after `--`".to_owned());
        }
        let labels = parsed.as_ref().and_then(Url::domain).into_iter().flat_map(|host| host.rsplit('.').skip(1));
        let mut draft = Draft::new(kebab(name.or(labels.into_iter().next()).unwrap_or_default(), "server"));
        let mut url = url.to_owned();
        if let Some(mut parsed) = parsed.filter(|url| !url.username().is_empty()) {
            let plain = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
            let username = draft.bind("user", &plain(parsed.username()), "the URL's user name");
            let password = draft.bind("password", &plain(parsed.password().unwrap_or_default()), "the URL's password");
            draft.set("authentication", json!({"type": "basic", "username": username, "password": password}));
            parsed.set_username("").and(parsed.set_password(None)).ok();
            url = parsed.into();
        }
        let endpoint = draft.text(&url, looks_secret(&url), "url", "the URL");
        draft.keys.shift_insert(0, "endpoint".to_owned(), endpoint.into());
        let mut plain = Map::new();
        for (name, value) in headers {
            let place = format!("the header {name}");
            match value.split_once(' ') {
                Some((scheme, token))
                    if name.eq_ignore_ascii_case("authorization") && scheme.eq_ignore_ascii_case("bearer") =>
                {
                    let token = draft.text(token.trim(), true, "token", &format!("the token in {place}"));
                    draft.set("authentication", json!({"type": "bearer", "token": token}));
                }
                _ => {
                    drop(plain.insert(name.clone(), draft.text(value, !is_harmless(name, value), name, &place).into()))
                }
            }
        }
        draft.set("headers", plain.into());
        Ok(draft)
    }

    /// `folder` is where it is to run, if that was said.
    pub fn of_command(name: Option<&str>, words: &[String], env: &[(String, String)], folder: Option<&Path>) -> Draft {
        let mut draft = Draft::new(kebab(name.unwrap_or_else(|| name_in(words)), "server"));
        let mut written = Vec::new();
        for (at, word) in words.iter().enumerate() {
            let flag =
                at.checked_sub(1).and_then(|at| words.get(at)).filter(|it| it.starts_with('-') && !it.contains('='));
            let place = format!("argument {at}");
            let labelled =
                word.split_once(['=', ':']).filter(|(label, value)| names_a_secret(label) && !value.trim().is_empty());
            written.push(match (flag.filter(|flag| names_a_secret(flag) && !word.starts_with('-')), labelled) {
                (Some(flag), _) => draft.text(word, true, flag, &place),
                (None, Some((label, value))) if !label.contains(['/', '{', '"']) => {
                    let start = word.strip_suffix(value.trim_start()).unwrap_or_default();
                    format!("{start}{}", draft.text(value.trim_start(), true, label, &place))
                }
                _ => draft.text(word, at > 0 && looks_secret(word), &place, &place),
            });
        }
        let bound = |(name, value): &(String, String)| {
            (name.clone(), draft.text(value, !is_harmless(name, value), name, &format!("`env.{name}`")).into())
        };
        let env: Map<String, Value> = env.iter().map(bound).collect();
        draft.set("command", json!(written.first()));
        draft.set("args", json!(written.get(1..)));
        draft.set("env", env.into());
        let is_here = |word: &String| Path::new(word).is_relative() && Path::new(word).exists();
        draft.needs_folder = folder.is_some() || words.iter().any(is_here);
        draft.folder = std::path::absolute(folder.unwrap_or(Path::new("."))).ok();
        draft
    }

    /// A command runs in its file's folder, so there `cwd` need not be said.
    pub fn will_be_kept_in(&mut self, folder: &Path) {
        self.needs_folder &= self.folder.as_ref().and_then(|it| it.canonicalize().ok()) != folder.canonicalize().ok();
    }

    /// The flag without which its command is not run.
    pub fn allowing_flag(&self) -> Option<String> {
        let arguments = self.keys.get("args").and_then(Value::as_array).into_iter().flatten();
        let words: Vec<&str> =
            std::iter::once(self.keys.get("command")?).chain(arguments).filter_map(Value::as_str).collect();
        let env = self.keys.get("env").and_then(Value::as_object).into_iter().flatten();
        let env: Vec<(&str, &str)> = env.filter_map(|(name, value)| Some((&**name, value.as_str()?))).collect();
        Some(command_line::allowing(&env, &words))
    }

    pub(super) fn upstream(&self, is_probe: bool) -> Value {
        let mut upstream = json!({"type": "mcp", "namespace": self.name, "description": "An MCP server."});
        self.keys.iter().for_each(|(key, value)| upstream[key] = value.clone());
        if let Some(folder) = self.folder.as_ref().filter(|_| is_probe || self.needs_folder) {
            upstream["cwd"] = folder.to_string_lossy().into();
        }
        upstream
    }

    fn set(&mut self, key: &str, value: Value) {
        if value != json!([]) && value != json!({}) {
            self.keys.insert(key.to_owned(), value);
        }
    }

    /// A template for `text`. What reads as a template but is none can only be given through a bind too.
    fn text(&mut self, text: &str, is_secret: bool, purpose: &str, place: &str) -> String {
        let Some(placeholder) = PLACEHOLDER.as_ref().filter(|placeholder| placeholder.is_match(text)) else {
            let is_bound = !text.trim().is_empty() && (is_secret || text.contains("{{") || text.contains("${"));
            return if is_bound { self.bind(purpose, text, place) } else { text.to_owned() };
        };
        let (mut template, mut copied) = (String::new(), 0);
        for found in placeholder.captures_iter(text) {
            let Some(whole) = found.get(0) else { continue };
            template += &self.literal(&text[copied..whole.start()], purpose, place);
            let is_plain = found.get(1).is_none() && !found[2].contains(['.', '-']);
            let name = if is_plain { found[2].to_owned() } else { variable(&found[2]) };
            let default = found.get(3).map(|default| default.as_str()).map(|default| {
                let shown =
                    if !is_secret && is_harmless(&name, default) { format!(", `{default}`") } else { String::new() };
                (default.to_owned(), format!("the default in {place}{shown}"))
            });
            template += &self.add(name, default);
            copied = whole.end();
        }
        template + &self.literal(&text[copied..], purpose, place)
    }

    /// The text between two placeholders.
    fn literal(&mut self, part: &str, purpose: &str, place: &str) -> String {
        if !spells_a_secret(part) && !part.contains("{{") {
            return part.to_owned();
        }
        self.bind(purpose, part, &format!("the part of {place} that is no variable and has a secret"))
    }

    /// The server's name comes first, since two servers may each have an `API_KEY`.
    fn bind(&mut self, purpose: &str, value: &str, place: &str) -> String {
        let (server, own) = (variable(&self.name), variable(purpose));
        let mut name = if own.starts_with(&format!("{server}_")) { own } else { format!("{server}_{own}") };
        while self.variables.iter().any(|known| known.name == name) {
            name.push_str("_2");
        }
        self.add(name, Some((value.to_owned(), place.to_owned())))
    }

    fn add(&mut self, name: String, found: Option<(String, String)>) -> String {
        let template = format!("{{{{env.{name}}}}}");
        if self.variables.iter().all(|known| known.name != name) {
            self.variables.push(Bound { name, found });
        }
        template
    }
}

/// `everything`, of `npx -y @modelcontextprotocol/server-everything@2` or `node server-everything/dist/index.js`.
fn name_in(words: &[String]) -> &str {
    fn stem(part: &str) -> &str {
        part.trim_start_matches('@').split(['@', '.', '=', ':']).next().unwrap_or_default()
    }
    let program = words.first().and_then(|program| program.rsplit(['/', '\\']).next()).map_or("", stem);
    let arguments = words.iter().skip(1).filter(|word| !word.starts_with('-') && !looks_secret(word));
    let mut names = std::iter::once(program).chain(arguments.flat_map(|word| word.rsplit(['/', '\\'])).map(stem));
    let name = names.find(|name| name.contains("mcp") || name.contains("server")).unwrap_or(program);
    let name = ["mcp-", "server-"].iter().fold(name, |name, start| name.trim_start_matches(start));
    ["server", "mcp"].iter().fold(name, |name, end| name.trim_end_matches(end).trim_end_matches(['-', '_']))
}

fn names_a_secret(name: &str) -> bool {
    const ENDINGS: [&str; 11] = [
        "key",
        "token",
        "secret",
        "password",
        "passwd",
        "pass",
        "pwd",
        "auth",
        "authorization",
        "cookie",
        "credentials",
    ];
    let name = kebab(name, "");
    name.split('-').any(|word| word == "pat" || ENDINGS.iter().any(|ending| word.ends_with(ending)))
}

/// A URL with a password or a query, a setting that names a secret, or a word too random to be anything else.
fn looks_secret(text: &str) -> bool {
    static SHAPES: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r#"(?i)://[^/]*@|://.*\?.*=|(password|pwd|token|secret|key)"?\s*[=:]|[0-9a-f]{8}(-[0-9a-f]{4}){3}-"#)
            .ok()
    });
    SHAPES.as_ref().is_none_or(|shapes| shapes.is_match(text)) || has_random_word(text)
}

/// As [`looks_secret`], for a part of a text: `?key=` before a placeholder has no secret in it.
fn spells_a_secret(part: &str) -> bool {
    static SHAPES: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(
            r#"(?i):[^/@:]+@|(password|pwd|token|secret|key)"?\s*[=:]\s*"?[^\s&"]|[0-9a-f]{8}(-[0-9a-f]{4}){3}-"#,
        )
        .ok()
    });
    SHAPES.as_ref().is_none_or(|shapes| shapes.is_match(part)) || has_random_word(part)
}

fn has_random_word(text: &str) -> bool {
    let is_random = |word: &str| word.len() >= 20 && word.contains(|c: char| c.is_ascii_digit());
    !text.contains("@sha256:") && text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random)
}

/// A variable or a header stays in the file only if it is plainly a setting: a word, a number, a path or an address.
fn is_harmless(name: &str, value: &str) -> bool {
    let is_word = value.len() <= 16 && value.chars().all(|c| c.is_ascii_alphabetic() || "-_,".contains(c));
    let is_number = value.len() <= 10 && value.chars().all(|c| c.is_ascii_digit() || ".-".contains(c));
    let is_place = value.starts_with(['/', '~', '.']) || value.contains(":\\") || value.starts_with("http");
    !names_a_secret(name) && !looks_secret(value) && (is_word || is_number || is_place)
}
