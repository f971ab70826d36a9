//! Files that a capability names.

use std::path::{Path, PathBuf};

use naftiko_spec::{Code, MAX_FILE_BYTES, Span, Text, decode_text};

use crate::compiler::{Checked, Compiler};

impl Compiler<'_> {
    pub fn locate(&mut self, location: &Text) -> Checked<PathBuf> {
        let source = self.options.sources.get(location.span);
        let path = (self.options.files.locate(source.folder(), location))
            .or_else(|cause| self.fail(Code::UnreadableFile, location.span, cause, "name a local file"))?;
        let fence = &self.options.fence;
        let folder = Path::new(".").join(self.capability.path.parent().unwrap_or(Path::new("")));
        if (fence.variables.is_some() || fence.hosts.is_some()) && !self.is_inside(&folder, &path) {
            let message = format!("`{location}` is not inside the capability's folder");
            return self.fail(
                Code::Fenced,
                location.span,
                message,
                "with `--allow-env` or `--allow-host`, keep it beside the file",
            );
        }
        Ok(path)
    }

    fn is_inside(&self, folder: &Path, path: &Path) -> bool {
        let files = self.options.files;
        files.real_path(folder).zip(files.real_path(path)).is_some_and(|(folder, path)| path.starts_with(folder))
    }

    pub fn read_text(&mut self, path: &Path, named_at: Span) -> Checked<String> {
        let text = match self.options.files.read(path) {
            Ok(bytes) if bytes.len() as u64 > MAX_FILE_BYTES => Err("it is over 16 MiB".to_owned()),
            Ok(bytes) => decode_text(bytes),
            Err(error) => Err(error.to_string()),
        };
        text.or_else(|cause| {
            let help = "a relative path is looked for beside the capability file, then in the working folder";
            self.fail(Code::UnreadableFile, named_at, format!("cannot read {}: {cause}", path.display()), help)
        })
    }

    pub fn read_location(&mut self, location: &Text) -> Checked<String> {
        let path = self.locate(location)?;
        self.read_text(&path, location.span)
    }

    pub fn read_inside(&mut self, folder: &Path, relative: &Text) -> Checked<String> {
        self.check_relative(relative)?;
        let path = folder.join(&**relative);
        if self.options.files.real_path(&path).is_some() && !self.is_inside(&Path::new(".").join(folder), &path) {
            let message = format!("`{relative}` is a link that leads out of {}", folder.display());
            return self.fail(Code::InvalidValue, relative.span, message, "put the file itself in that folder");
        }
        self.read_text(&path, relative.span)
    }

    pub fn check_relative(&mut self, path: &Text) -> Checked<()> {
        let is_plain = |segment: &str| {
            !matches!(segment, "" | "." | "..")
                && segment.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        if path.split('/').all(is_plain) {
            return Ok(());
        }
        let help = "use letters, digits, `.`, `_` and `-`, with `/` between folders and no `..`";
        self.fail(Code::InvalidValue, path.span, format!("`{path}` is not a plain relative path"), help)
    }

    /// Under `--allow-host`, refuses a URL whose host is not allowed.
    pub fn check_host(&mut self, url: &url::Url, span: Span) -> Checked<()> {
        let host = url.host_str().unwrap_or("");
        let allowed = self.options.fence.hosts.as_ref().is_none_or(|hosts| {
            hosts.is_match(host) || hosts.is_match(format!("{host}:{}", url.port_or_known_default().unwrap_or(0)))
        });
        if allowed {
            return Ok(());
        }
        self.fail(
            Code::Fenced,
            span,
            format!("the host `{host}` is not allowed"),
            format!("if you trust it, add `--allow-host {host}`"),
        )
    }
}

pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    address.is_ok_and(|address| address.is_loopback()) || host == "localhost" || host.ends_with(".localhost")
}
