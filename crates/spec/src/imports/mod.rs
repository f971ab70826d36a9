//! Replaces each `import` entry with the entry that it names.

mod definitions;

use std::path::{Path, PathBuf};

use crate::load::{SECTIONS, each_section};
use crate::model::Import;
use crate::reader::{Read, Reader};
use crate::{Code, Entry, Loader, Node, NodeKind, Text, Version, suggest};

/// Returns the namespaces that could not be imported.
pub fn resolve(loader: &Loader<'_>, path: &Path, root: &mut Node, reader: &mut Reader<'_>) -> Vec<(Text, Code)> {
    let (mut failed, mut schemas) = (Vec::new(), Vec::new());
    for section in SECTIONS {
        each_section(root, section, |list| {
            let NodeKind::List(entries) = &mut list.kind else { return };
            entries.retain_mut(|entry| {
                let Some(namespace) = entry.text_at("import") else { return true };
                if section != "consumes" && reader.version < Version::Alpha3 {
                    reader.unofficial(entry.span, || format!("imports in `{section}` came in 1.0.0-alpha3"));
                }
                let imported = follow(loader, section, path, entry, &mut Vec::new(), reader);
                let namespace = entry.text_at("as").unwrap_or(namespace);
                let Ok((found, carried)) = imported.map_err(|code| failed.push((namespace, code))) else {
                    return false;
                };
                *entry = found;
                schemas.extend(carried);
                true
            });
        });
    }
    definitions::add(root, schemas);
    failed
}

/// The entry, and the shared schemas that come with it.
fn follow(
    loader: &Loader<'_>,
    section: &str,
    importer: &Path,
    entry: &Node,
    trail: &mut Vec<(PathBuf, String)>,
    reader: &mut Reader<'_>,
) -> Result<(Node, Vec<Entry>), Code> {
    let import = Import::read(entry, reader).ok_or(Code::WrongType)?;
    import.fault.map_or(Ok(()), Err)?;
    let (name, location) = (&import.import, &import.location);
    let path = loader
        .files
        .locate(importer.parent().unwrap_or(Path::new("")), location)
        .map_err(|cause| reader.out.report(Code::UnreadableFile, location.span, cause, "name a local file"))?;
    let stop = (loader.files.real_path(&path).unwrap_or_else(|| path.clone()), name.to_string());
    if trail.contains(&stop) {
        let names: Vec<_> = trail.iter().chain([&stop]).map(|(path, _)| path.display().to_string()).collect();
        let message = format!("the import of `{name}` is a cycle: {}", names.join(" -> "));
        return Err(reader.out.report(Code::ImportCycle, location.span, message, "define it in one of these files"));
    }
    trail.push(stop);
    let mut root = loader.read_tree(&path, Some(location.span), reader.out).ok_or(Code::UnreadableFile)?;
    let version = root.text_at("ikanos").or(root.text_at("naftiko")).and_then(|name| Version::parse(&name));
    reader.imported_versions.extend(version.map(|version| (root.span.file, version)));
    let mut offered: Vec<(Text, Node)> = Vec::new();
    each_section(&mut root, section, |list| {
        let listed = list.items().iter().filter_map(|item| {
            Some((["namespace", "as", "import"].iter().find_map(|key| item.text_at(key))?, item.clone()))
        });
        offered.extend(listed.chain(list.entries().iter().map(|entry| (entry.key.clone(), entry.value.clone()))));
    });
    let Some(index) = offered.iter().position(|(namespace, _)| **namespace == **name) else {
        let message = format!("{location} has no `{section}` entry with the namespace `{name}` to import");
        let help = suggest(name, offered.iter().map(|(namespace, _)| &**namespace));
        return Err(reader.out.report(Code::UnknownImport, name.span, message, help));
    };
    let mut found = offered.swap_remove(index).1;
    let namespace = import.rename.as_ref().unwrap_or(name);
    let schemas;
    if found.get("import").is_some() {
        reader.unofficial(found.span, || "officially an import cannot lead to another import".to_owned());
        (found, schemas) = follow(loader, section, &path, &found, trail, reader)?;
    } else if section == "binds" {
        schemas = Vec::new();
    } else {
        schemas = definitions::carry(&mut root, &mut found, namespace);
    }
    if section != "consumes" && **namespace != **name {
        follow_renaming(&mut found, &format!("{name}."), &format!("{namespace}."), false);
    }
    found.set(Text::new("namespace", namespace.span), Node::from_text(namespace));
    if let Some(about) = import.description.filter(|_| section == "consumes" && found.get("description").is_none()) {
        found.set(Text::new("description", about.span), Node::from_text(&about));
    }
    Ok((found, schemas))
}

/// An entry names its own inputs by its namespace, as `with: {id: shop.number}` does.
fn follow_renaming(node: &mut Node, old: &str, new: &str, is_binding: bool) {
    match &mut node.kind {
        NodeKind::Text(text) => {
            let renamed = text.strip_prefix(old).filter(|_| is_binding).map(|rest| format!("{new}{rest}"));
            *text = renamed.unwrap_or_else(|| text.replace(&format!("{{{{{old}"), &format!("{{{{{new}"))).into();
        }
        NodeKind::List(items) => items.iter_mut().for_each(|item| follow_renaming(item, old, new, false)),
        NodeKind::Map(entries) => {
            for Entry { key, value } in entries {
                follow_renaming(value, old, new, is_binding || matches!(&**key, "with" | "lookupValue"));
            }
        }
        _ => {}
    }
}
