//! uv installs several times faster than pip, but reads none of pip's settings. So it is told them, or not used.

/// uv's options for what `pip config list` printed, or `None` if a setting has no counterpart.
pub fn options(pip_settings: &str) -> Option<Vec<(&'static str, String)>> {
    // As pip does, look in every index, and trust the authorities that the system trusts.
    let mut options = vec![("UV_INDEX_STRATEGY", "unsafe-best-match".to_owned()), ("UV_SYSTEM_CERTS", "1".to_owned())];
    let mut settings = Vec::new();
    for line in pip_settings.lines().filter(|line| !line.is_empty()) {
        let (key, value) = line.split_once('=')?;
        let (section, name) = key.split_once('.')?;
        // In rising order of precedence. Other sections are for other commands.
        if let Some(rank) = ["global", "install", ":env:"].iter().position(|known| *known == section) {
            settings.push((rank, name, value.strip_prefix('\'')?.strip_suffix('\'')?));
        }
    }
    settings.sort();
    for (_, name, value) in settings {
        let list = |separator| value.replace("\\n", " ").split_whitespace().collect::<Vec<_>>().join(separator);
        options.push(match name {
            "index-url" => ("UV_INDEX_URL", value.into()),
            "extra-index-url" => ("UV_EXTRA_INDEX_URL", list(" ")),
            "find-links" => ("UV_FIND_LINKS", list(",")),
            "trusted-host" => ("UV_INSECURE_HOST", list(" ")),
            "cert" => ("SSL_CERT_FILE", value.into()),
            "timeout" | "default-timeout" | "retries" | "cache-dir" | "no-cache-dir" | "progress-bar" => continue,
            "disable-pip-version-check" | "root-user-action" | "break-system-packages" | "require-virtualenv" => {
                continue;
            }
            _ => return None,
        });
    }
    Some(options)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uv_gets_the_settings_that_pip_would_use() {
        let listed = ":env:.index-url='https://b.test/simple'\nglobal.index-url='https://a.test/simple'\n\
                      global.find-links='\\n/one\\n/two'\nglobal.timeout='60'\ndownload.no-binary=':all:'\n";
        let options: std::collections::HashMap<_, _> = options(listed).unwrap().into_iter().collect();
        assert_eq!(options["UV_INDEX_URL"], "https://b.test/simple");
        assert_eq!(options["UV_FIND_LINKS"], "/one,/two");
    }

    #[test]
    fn a_setting_that_uv_would_ignore_leaves_the_install_to_pip() {
        assert_eq!(options("install.require-hashes='true'\n"), None);
        assert_eq!(options(":env:.no-index='1'\n"), None);
    }
}
