//! Any bytes as a capability file: decoding, YAML, imports, the model, units and the strict checks.
#![no_main]

use std::io;
use std::path::{Path, PathBuf};

use naftiko_spec::{Diagnostics, Files, Loader, Overlays, Sources};

/// Every path holds the same bytes, so an import reads the file itself.
struct Everywhere<'a>(&'a [u8]);

impl Files for Everywhere<'_> {
    fn read(&self, _: &Path) -> io::Result<Vec<u8>> {
        Ok(self.0.to_vec())
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        Some(path.file_name()?.into())
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (sources, mut found) = (Sources::default(), Diagnostics::default());
    let strict = bytes.len() % 2 == 0;
    let loader = Loader { files: &Everywhere(bytes), sources: &sources, overlays: &Overlays::default(), strict };
    let loaded = loader.load(Path::new("a.yaml"), &mut found);
    assert!(loaded.is_some() || !found.0.is_empty(), "refused without a reason");
    for diagnostic in &found.0 {
        sources.locate(diagnostic.span);
    }
});
