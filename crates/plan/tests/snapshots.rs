//! What capabilities compile to. A change in the resolver shows here, line by line, as a difference to decide on.
//!
//! Run with `UPDATE_SNAPSHOTS=1` to accept the differences.
#![cfg(test)]

mod support;

use std::fs;
use std::path::Path;

#[test]
fn each_folder_of_cases_compiles_to_its_snapshot() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = fs::read_dir(root.join("../../tests/cases")).unwrap().map(|entry| entry.unwrap().path());
    let mut checked = 0;
    for folder in folders.filter(|path| path.is_dir()) {
        let file = folder.join("capability.yaml");
        let (catalogue, ..) =
            support::compile(&[(file.to_str().unwrap(), &fs::read_to_string(&file).unwrap())], "value");
        let snapshot = root.join("tests/snapshots").join(folder.file_name().unwrap()).with_extension("txt");
        if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
            fs::write(&snapshot, catalogue.to_string()).unwrap();
        }
        let (expected, actual) = (fs::read_to_string(&snapshot).unwrap_or_default(), catalogue.to_string());
        let difference = similar::TextDiff::from_lines(&expected, &actual).unified_diff().to_string();
        assert!(
            difference.is_empty(),
            "{}:\n{difference}\nIf that is meant, set UPDATE_SNAPSHOTS=1.",
            snapshot.display()
        );
        checked += 1;
    }
    assert_eq!(checked, fs::read_dir(root.join("tests/snapshots")).unwrap().count(), "a snapshot has lost its folder");
}
