//! What we ship beside the binary stays true: the schema, the bundled capabilities and the manual's examples.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Folder, repository, run};

fn files_in(folder: &str, ending: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(repository(folder)).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.to_str().is_some_and(|name| name.ends_with(ending) && !name.contains(".test."))).collect()
}

/// Each `yaml` block of the manual that is a whole capability, named after its page and line.
fn examples() -> Vec<(String, String)> {
    let mut found = Vec::new();
    for page in files_in("docs", ".md").into_iter().chain([repository("README.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        for (at, fence) in text.match_indices("```yaml\n") {
            let block = text[at + fence.len()..].split("```").next().unwrap();
            let first = block.lines().find(|line| !line.trim_start().starts_with('#')).unwrap_or_default().trim_start();
            if first.starts_with("naftiko:") || first.starts_with("ikanos:") {
                let name = format!("{}-{}.yaml", page.file_name().unwrap().display(), text[..at].lines().count() + 1);
                found.push((name, block.to_owned()));
            }
        }
    }
    assert!(!found.is_empty());
    found
}

fn bundled() -> Vec<(String, String)> {
    let read = |path: PathBuf| (path.file_stem().unwrap().display().to_string(), fs::read_to_string(path).unwrap());
    let found: Vec<_> = files_in("capabilities", ".yaml").into_iter().map(read).collect();
    assert!(!found.is_empty());
    found
}

#[test]
fn the_schema_file_is_what_the_model_gives() {
    let written = fs::read_to_string(repository("schemas/capability.schema.json")).unwrap();
    assert!(run(&["schema"]).exits(0).stdout == written, "schemas/ has drifted from the model: run `make schemas`");
}

#[test]
fn the_schema_takes_what_we_ship_and_refuses_a_slip() {
    let schema = jsonschema::validator_for(&run(&["schema"]).json()).unwrap();
    let parse = |text: &str| {
        let mut tree: serde_yaml::Value = serde_yaml::from_str(text).unwrap();
        tree.apply_merge().unwrap();
        serde_json::to_value(tree).unwrap()
    };
    for (name, text) in bundled().into_iter().chain(examples()) {
        let document: Value = parse(&text);
        let errors: Vec<_> = schema.iter_errors(&document).map(|e| format!("{}: {e}", e.instance_path())).collect();
        assert!(errors.is_empty(), "{name}: {errors:#?}");
    }
    for code in ["unknown-key", "wrong-type", "invalid-value", "unsupported"] {
        let text = fs::read_to_string(repository(&format!("tests/diagnostics/{code}.yaml"))).unwrap();
        assert!(!schema.is_valid(&parse(&text)), "{code}");
    }
}

#[test]
fn bundled_capabilities_are_clean_alone_and_together() {
    run(&["validate", "--deny", "warnings", "capabilities"]).exits(0);
    for (name, _) in bundled() {
        Folder::with(&[]).run(&["validate", "--deny", "warnings", &format!("builtin:{name}")]).exits(0);
    }
}

#[test]
fn the_manuals_examples_are_clean() {
    let check = |(name, text): (String, String)| {
        let folder = Folder::with(&[(&name, &text)]);
        // Their pages say how to make these first.
        let databases = text.split("\"jdbc:sqlite:").skip(1).filter_map(|rest| rest.split('"').next());
        databases.for_each(|database| folder.write(database, ""));
        let run = folder.run(&["validate", "--deny", "warnings", &name]);
        (run.code != Some(0)).then(|| run.stdout + &run.stderr)
    };
    let failures: String = examples().into_iter().filter_map(check).collect();
    assert!(failures.is_empty(), "{failures}");
}
