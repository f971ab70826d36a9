//! Fixes to files that are not edited: `--overlay` and `--base-uri`.

mod patch;

use std::path::Path;

use globset::{Glob, GlobMatcher};

use self::patch::Patch;
use crate::load::each_section;
use crate::{Code, Diagnostics, Entry, Node, NodeKind, Sources, Span, Text, suggest};

pub struct Overlay {
    /// Absent on a bare `--base-uri`, which may match nothing.
    pattern: Option<(Text, GlobMatcher)>,
    consumes: Option<Patch>,
    exposes: Option<Patch>,
    /// `--base-uri` leaves `sdk` upstreams alone.
    http_only: bool,
}

/// Later ones win.
#[derive(Default)]
pub struct Overlays(Vec<Overlay>);

fn compile(pattern: Text, code: Code, out: &mut Diagnostics) -> Option<(Text, GlobMatcher)> {
    let help = "use `*`, `?`, `[a-z]` and `{a,b}`";
    let glob = Glob::new(&pattern).map_err(|error| out.report(code, pattern.span, error.to_string(), help));
    Some((pattern, glob.ok()?.compile_matcher()))
}

impl Overlays {
    /// Adds the entries of an overlay file.
    pub fn add_file(&mut self, root: &Node, out: &mut Diagnostics) {
        const KEYS: [&str; 3] = ["match", "consumes", "exposes"];
        const FORM: &str = "write `- match: GLOB`, then `consumes:` or `exposes:` with the fields to set";
        if !matches!(root.kind, NodeKind::List(_)) {
            out.report(
                Code::WrongType,
                root.span,
                format!("an overlay is a list, but this is {}", root.describe()),
                FORM,
            );
        }
        for item in root.items() {
            for Entry { key, value } in item.entries() {
                if !KEYS.contains(&&**key) {
                    out.report(
                        Code::InvalidValue,
                        key.span,
                        format!("unknown key `{key}` in an overlay"),
                        suggest(key, KEYS),
                    );
                } else if **key != *"match" && !value.is_map() {
                    out.report(Code::WrongType, value.span, format!("`{key}` takes a mapping of fields to set"), FORM);
                }
            }
            let Some(pattern) = item.text_at("match") else {
                out.report(Code::MissingKey, item.span, "an overlay needs `match`", FORM);
                continue;
            };
            let [consumes, exposes] = ["consumes", "exposes"].map(|section| {
                let entry = item.entries().iter().find(|entry| *entry.key == *section)?;
                Some(Patch::read(entry.key.span, entry.value.entries(), out))
            });
            self.0.extend(compile(pattern, Code::InvalidValue, out).map(|pattern| Overlay {
                pattern: Some(pattern),
                consumes,
                exposes,
                http_only: false,
            }));
        }
    }

    /// Adds `--base-uri [GLOB=]URL` flags. One with a glob wins over one without.
    pub fn add_base_uris(&mut self, flags: &[String], sources: &Sources, out: &mut Diagnostics) {
        let mut flags: Vec<_> = flags
            .iter()
            .map(|flag| match flag.split_once('=') {
                Some((glob, url)) if !glob.contains("://") => (Some(glob), url, flag),
                _ => (None, flag.as_str(), flag),
            })
            .collect();
        flags.sort_by_key(|(glob, ..)| glob.is_some());
        for (glob, url, flag) in flags {
            let span = Span { end: flag.len() as u32, ..sources.add(Path::new("--base-uri"), flag.clone()).1 };
            let pattern = glob.and_then(|glob| compile(Text::new(glob, span), Code::InvalidValue, out));
            let entry = Entry { key: Text::new("baseUri", span), value: Node::from_text(&Text::new(url, span)) };
            let consumes = Some(Patch::read(span, &[entry], out));
            self.0.push(Overlay { pattern, consumes, exposes: None, http_only: true });
        }
    }

    /// Call once every file is loaded.
    pub fn report_unmatched(&self, out: &mut Diagnostics) {
        self.0.iter().for_each(|overlay| overlay.report_unmatched(out));
    }

    /// Returns each `baseUri` that was set, with the one that it replaced.
    pub(crate) fn apply(&self, path: &Path, root: &mut Node, sources: &Sources) -> Vec<(Span, Text)> {
        let mut moved = Vec::new();
        if self.0.is_empty() {
            return moved;
        }
        // Adapters answer to their upstreams' names too, so that one `match` both fixes and guards a file.
        let mut file_names = path_names(path);
        each_section(root, "consumes", |list| {
            for upstream in list.items_mut() {
                let mut names = path_names(path);
                names.extend(upstream_names(upstream));
                file_names.extend(upstream_names(upstream));
                names.extend(path_names(&sources.get(upstream.span).path));
                let is_http = upstream.text_at("type").is_none_or(|kind| kind.eq_ignore_ascii_case("http"));
                let has_endpoint = !is_http && upstream.get("endpoint").is_some();
                for overlay in self.0.iter().filter(|overlay| is_http || has_endpoint || !overlay.http_only) {
                    if let Some(patch) = overlay.consumes.as_ref().filter(|_| overlay.matches(&names)) {
                        let replaced = address(upstream);
                        let uri = patch.fields.iter().find(|field| matches!(&*field.key, "baseUri" | "endpoint"));
                        patch.apply(upstream);
                        if has_endpoint {
                            move_endpoint(upstream, &replaced);
                        }
                        moved.extend(uri.map(|uri| (uri.value.span, replaced)));
                    }
                }
            }
        });
        each_section(root, "exposes", |list| {
            for adapter in list.items_mut() {
                let mut names = file_names.clone();
                names.extend(adapter.text_at("namespace").map(|namespace| namespace.to_string()));
                for overlay in &self.0 {
                    if let Some(patch) = overlay.exposes.as_ref().filter(|_| overlay.matches(&names)) {
                        patch.apply(adapter);
                    }
                }
            }
        });
        moved
    }
}

impl Overlay {
    fn matches(&self, names: &[String]) -> bool {
        self.pattern.as_ref().is_none_or(|(_, glob)| names.iter().any(|name| glob.is_match(name)))
    }

    fn report_unmatched(&self, out: &mut Diagnostics) {
        let Some((pattern, _)) = &self.pattern else { return };
        let help = "a glob is compared with each namespace, file path and declared host";
        if !self.consumes.iter().chain(&self.exposes).any(Patch::is_matched) {
            out.report(Code::UnmatchedOverlay, pattern.span, format!("`{pattern}` matches nothing"), help);
            return;
        }
        for (patch, noun) in [(&self.consumes, "upstream"), (&self.exposes, "adapter")] {
            match patch {
                Some(patch) if patch.is_matched() => patch.report_unmatched_operations(noun, out),
                Some(patch) => {
                    let message = format!("`{pattern}` matches no {noun}, so these fields are set nowhere");
                    out.report(Code::UnmatchedOverlay, patch.span, message, help);
                }
                None => {}
            }
        }
    }
}

/// The path and each of its tails, so that `stripe/*` works from any folder.
fn path_names(path: &Path) -> Vec<String> {
    let path = path.to_string_lossy().replace('\\', "/");
    let tails = path.match_indices('/').filter_map(|(at, _)| path.get(at + 1..));
    tails.chain([path.as_str()]).map(str::to_owned).collect()
}

fn address(upstream: &Node) -> Text {
    upstream.text_at("baseUri").or_else(|| upstream.text_at("endpoint")).unwrap_or_default()
}

/// Makes a `baseUri` that was laid over an upstream its `endpoint`. One with no path keeps the path of the `old` one.
fn move_endpoint(upstream: &mut Node, old: &str) {
    fn path(url: &str) -> &str {
        let after_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
        after_scheme.find('/').and_then(|at| after_scheme.get(at..)).unwrap_or("")
    }
    let (Some(new), NodeKind::Map(entries)) = (upstream.text_at("baseUri"), &mut upstream.kind) else { return };
    entries.retain(|entry| *entry.key != *"baseUri");
    let kept =
        if matches!(path(&new), "" | "/") { new.trim_end_matches('/').to_owned() + path(old) } else { new.to_string() };
    upstream.set(Text::new("endpoint", new.span), Node::from_text(&Text::new(&kept, new.span)));
}

fn upstream_names(upstream: &Node) -> Vec<String> {
    let uri = address(upstream);
    let authority = uri.split_once("://").and_then(|(_, rest)| rest.split('/').next()).unwrap_or("");
    let host = authority.rsplit_once(':').map_or(authority, |(host, _)| host);
    let namespace = upstream.text_at("namespace").unwrap_or_default();
    [&*namespace, authority, host].into_iter().filter(|name| !name.is_empty()).map(str::to_owned).collect()
}
