//! Embeds the files in `capabilities/` and its folders, which users name as `builtin:NAME` and `builtin:FOLDER/NAME`.

use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../../capabilities");
    println!("cargo::rerun-if-changed={}", folder.display());
    let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut paths: Vec<PathBuf> = list(&folder).flat_map(|path| list(&path).chain([path])).collect();
    paths.sort();
    let entries = paths.iter().filter_map(|path| {
        let relative = path.strip_prefix(&folder).ok()?.to_str()?.replace('\\', "/");
        let name = relative.strip_suffix(".yaml").filter(|name| !name.ends_with(".test"))?;
        Some(format!("({name:?}, include_str!({path:?})),"))
    });
    fs::write(Path::new(&env::var("OUT_DIR")?).join("builtin.rs"), format!("&[{}]", entries.collect::<String>()))?;
    Ok(())
}
