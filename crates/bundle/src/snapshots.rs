//! Copies of the source files that the listing names, and their index.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use att_model::{IoContext, Result};
use serde::{Deserialize, Serialize};

use crate::names;

/// `snapshots.json`: a tree keyed by path component, with a copy's name at each leaf.
#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
enum Node {
    Copy(String),
    Folder(BTreeMap<String, Node>),
}

/// The copies in a UI folder, by the path that the listing uses. A damaged index gives none.
pub fn read(ui_folder: &Path) -> BTreeMap<String, PathBuf> {
    let mut copies = BTreeMap::new();
    let bytes = fs::read(ui_folder.join(names::SNAPSHOTS)).unwrap_or_default();
    let mut pending: Vec<_> =
        serde_json::from_slice(&bytes).ok().map(|root| (String::new(), root)).into_iter().collect();
    while let Some((path, node)) = pending.pop() {
        match node {
            Node::Copy(name) => {
                // An index must not lead to any other file, by a name or by a link.
                let copy = ui_folder.join(&name);
                let is_copy = name.starts_with(names::SOURCE_PREFIX) && !name.contains('/');
                if is_copy && fs::symlink_metadata(&copy).is_ok_and(|facts| facts.is_file()) {
                    copies.insert(path, copy);
                }
            }
            Node::Folder(children) => pending.extend(children.into_iter().map(|(name, child)| {
                let separator = if path.is_empty() || path == "/" { "" } else { "/" };
                (format!("{path}{separator}{name}"), child)
            })),
        }
    }
    copies
}

/// Writes the copies of `sources`, given by path and content, and their index.
pub fn write(ui_folder: &Path, sources: impl IntoIterator<Item = (String, Vec<u8>)>) -> Result<()> {
    let mut root = BTreeMap::new();
    for (number, (path, content)) in sources.into_iter().enumerate() {
        let (folders, file) = path.rsplit_once('/').unwrap_or(("", &path));
        let top = path.starts_with('/').then_some("/");
        let mut folders =
            top.into_iter().chain(folders.split('/').skip(usize::from(top.is_some() || folders.is_empty())));
        let parent = folders.try_fold(&mut root, |parent, name| {
            match parent.entry(name.to_owned()).or_insert_with(|| Node::Folder(BTreeMap::new())) {
                Node::Folder(children) => Some(children),
                Node::Copy(_) => None,
            }
        });
        if let Some(parent) = parent {
            // File systems allow 255 bytes in a name.
            let name = format!("{}{number}_{}", names::SOURCE_PREFIX, &file[..file.floor_char_boundary(200)]);
            fs::write(ui_folder.join(&name), content).at("write", ui_folder.join(&name))?;
            parent.insert(file.to_owned(), Node::Copy(name));
        }
    }
    if root.is_empty() {
        Ok(())
    } else {
        crate::write::text::write_json(&ui_folder.join(names::SNAPSHOTS), &root)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_read_back_under_the_paths_of_the_listing() {
        let folder = tempfile::tempdir().unwrap();
        let paths = ["../main.cpp", "/src/../a \"b\"/k.hip", "/src/k.hip", "/top.h", "k.py"];
        write(folder.path(), paths.map(|path| (path.to_owned(), path.as_bytes().to_vec()))).unwrap();
        let copies = read(folder.path());
        assert_eq!(copies.keys().collect::<Vec<_>>(), paths);
        assert!(copies.iter().all(|(path, copy)| fs::read_to_string(copy).unwrap() == *path));
        assert!(
            fs::read_to_string(folder.path().join(names::SNAPSHOTS))
                .unwrap()
                .contains(r#""k.hip":"source_2_k.hip""#)
        );
    }

    #[test]
    fn an_index_can_name_nothing_but_a_copy_in_its_folder() {
        let folder = tempfile::tempdir().unwrap();
        let ui = folder.path().join("ui");
        fs::create_dir(&ui).unwrap();
        fs::write(folder.path().join("secret"), "x").unwrap();
        std::os::unix::fs::symlink("../secret", ui.join("source_link")).unwrap();
        fs::write(ui.join(".env"), "x").unwrap();
        fs::write(ui.join(names::SNAPSHOTS), r#"{"a":"../secret","b":"source_link","c":".env"}"#).unwrap();
        assert!(read(&ui).is_empty());
    }
}
