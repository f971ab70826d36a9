//! Embeds the files of `page/`, each under its path.

use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("page");
    println!("cargo::rerun-if-changed={}", folder.display());
    let mut entries = String::new();
    for entry in walkdir::WalkDir::new(&folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|it| ["html", "css", "js", "svg"].iter().any(|known| it == *known)) {
            let name = path.strip_prefix(&folder)?.to_string_lossy().replace('\\', "/");
            entries += &format!("({name:?}, include_str!({path:?})),");
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("page.rs"), format!("&[{entries}]"))?)
}
