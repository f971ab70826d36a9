//! The Python libraries of E2B's code interpreter template, at the versions that it pinned in August 2026.

use std::{collections::HashSet, fs, path::Path};

use super::Python;

/// Every sandbox has these. An empty version is one that E2B does not pin.
const DEFAULT: [(&str, &str); 12] = [
    ("numpy", "2.3.5"),
    ("pandas", "2.2.3"),
    ("matplotlib", "3.10.9"),
    ("seaborn", "0.13.2"),
    ("pillow", "12.3.0"),
    ("scipy", "1.17.1"),
    ("scikit-learn", "1.6.1"),
    ("sympy", "1.14.0"),
    ("openpyxl", "3.1.5"),
    ("requests", "2.33.0"),
    ("beautifulsoup4", "4.15.0"),
    ("tabulate", ""),
];

/// The rest of its list, less the parts of its Jupyter server.
const REST: [(&str, &str); 22] = [
    ("aiohttp", "3.14.3"),
    ("bokeh", "3.9.1"),
    ("gensim", "4.4.0"),
    ("imageio", "2.37.3"),
    ("joblib", "1.5.3"),
    ("kaleido", "1.3.0"),
    ("librosa", "0.11.0"),
    ("nltk", "3.10.0"),
    ("numba", "0.66.0"),
    ("opencv-python", "4.11.0.86"),
    ("orjson", "3.11.9"),
    ("plotly", "6.0.1"),
    ("pytest", "9.0.3"),
    ("python-docx", "1.1.2"),
    ("pytz", "2025.2"),
    ("scikit-image", "0.25.2"),
    ("soundfile", "0.13.1"),
    ("spacy", "3.8.14"),
    ("textblob", "0.19.0"),
    ("urllib3", "2.7.0"),
    ("xarray", "2025.4.0"),
    ("xlrd", "2.0.2"),
];

/// The Pythons that all those versions were built for. Any other gets the newest that it can run.
const PINNED_PYTHONS: std::ops::RangeInclusive<(u32, u32)> = (3, 11)..=(3, 13);

/// A named set of libraries.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Preset {
    E2b,
}

impl Preset {
    pub(super) fn requirements(self, python: &Python) -> Vec<String> {
        DEFAULT.iter().chain(&REST).map(|library| requirement(library, python)).collect()
    }
}

pub fn default_names() -> impl Iterator<Item = &'static str> {
    DEFAULT.iter().map(|(name, _)| *name)
}

/// The default libraries that the environment in `folder` lacks. One that it has keeps its version, which its user may
/// have chosen, and which a running kernel may have loaded.
pub fn missing(python: &Python, folder: &Path) -> Vec<String> {
    let packages = folder.join(format!("lib/python{}/site-packages", python.version_text()));
    let name_of = |entry: fs::DirEntry| {
        let file = entry.file_name().into_string().ok()?;
        Some(file.strip_suffix(".dist-info")?.split_once('-')?.0.to_ascii_lowercase().replace('_', "-"))
    };
    let present: HashSet<_> = fs::read_dir(packages).into_iter().flatten().flatten().filter_map(name_of).collect();
    DEFAULT.iter().filter(|(name, _)| !present.contains(*name)).map(|library| requirement(library, python)).collect()
}

fn requirement((name, version): &(&str, &str), python: &Python) -> String {
    let is_pinned = !version.is_empty() && PINNED_PYTHONS.contains(&python.version);
    if is_pinned { format!("{name}=={version}") } else { (*name).to_owned() }
}
