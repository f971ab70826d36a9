//! `sandbox setup`: installing ahead of use, and adding libraries for every sandbox.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

use super::{Bundle, Host, Preset, added, installer::Installer, npm_folder};
use crate::{Config, Error, language};

/// Libraries beyond the default ones.
#[derive(Debug, Default)]
pub struct Extras {
    pub preset: Option<Preset>,
    pub pip: Vec<String>,
    pub npm: Vec<String>,
}

/// Installs the kernels of `languages` (all of ours, if nothing else is asked for), adds `extras`, and checks that a
/// jail can be made.
pub async fn setup(languages: &[String], extras: Extras) -> Result<(), Error> {
    let host = Host::inspect().await?;
    host.start_jail(&Config::default(), Vec::new()).await?.stop().await;
    let install = |bundle: Bundle| bundle.install(host.python, &host.kernels);
    if languages.is_empty() && extras.preset.is_none() && extras.pip.is_empty() && extras.npm.is_empty() {
        tokio::try_join!(install(Bundle::Python), install(Bundle::Deno))?;
    }
    // The preset first, so that a version given with --pip wins.
    let preset = extras.preset.map(|preset| ("the preset".to_owned(), preset.requirements(host.python)));
    let named = (!extras.pip.is_empty()).then(|| (extras.pip.join(", "), extras.pip));
    for (what, requirements) in preset.into_iter().chain(named) {
        host.prepare(language::PYTHON).await?;
        let add = move |installer: &Installer| {
            installer.install(&requirements, Path::new("."))?;
            added::record(&installer.folder, &requirements)
        };
        Installer::run(what, Bundle::Python.folder(&host.kernels), add).await?;
    }
    if !extras.npm.is_empty() {
        install(Bundle::Deno).await?;
        add_from_npm(extras.npm, &host.kernels).await?;
    }
    for language in languages {
        match Bundle::of(&language::canonical(language)) {
            Some(bundle) => install(bundle).await?,
            None => host.prepare(language).await?,
        }
    }
    Ok(())
}

/// With Deno, so that the host needs no Node.js. It reads npm's settings, and runs no package's install scripts.
async fn add_from_npm(packages: Vec<String>, kernels: &Path) -> Result<(), Error> {
    let mut deno = Command::new(Bundle::Deno.folder(kernels).join("bin/deno"));
    deno.arg("add").args(packages.iter().map(|package| format!("npm:{package}")));
    deno.envs([("DENO_NO_UPDATE_CHECK", "1"), ("DENO_TLS_CA_STORE", "system,mozilla"), ("NO_COLOR", "1")]);
    Installer::run(packages.join(", "), npm_folder(kernels), move |installer| {
        let (folder, manifest) = (&installer.folder, installer.folder.join("package.json"));
        if !manifest.exists() {
            fs::create_dir_all(folder)?;
            fs::write(&manifest, "{}\n")?;
            // Root's jails run as nobody, who must be able to read them whatever the umask.
            fs::set_permissions(folder, fs::Permissions::from_mode(0o755))?;
            fs::set_permissions(&manifest, fs::Permissions::from_mode(0o644))?;
        }
        // A cache of its own, since Deno links to the files in it, with whatever permissions they have.
        let cache = tempfile::tempdir()?;
        installer.step(deno.current_dir(folder).env("DENO_DIR", cache.path()))?;
        added::record(folder, &packages)
    })
    .await
}
