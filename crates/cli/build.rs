//! Embeds `capabilities/*.yaml`, which users name as `builtin:NAME`.

use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../../capabilities");
    println!("cargo::rerun-if-changed={}", folder.display());
    let mut paths: Vec<PathBuf> = fs::read_dir(&folder).into_iter().flatten().flatten().map(|e| e.path()).collect();
    paths.sort();
    let entries = paths.iter().filter_map(|path| {
        let name = path.file_name()?.to_str()?.strip_suffix(".yaml").filter(|name| !name.ends_with(".test"))?;
        Some(format!("({name:?}, include_str!({path:?})),"))
    });
    fs::write(Path::new(&env::var("OUT_DIR")?).join("builtin.rs"), format!("&[{}]", entries.collect::<String>()))?;
    Ok(())
}
