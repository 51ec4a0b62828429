//! The way back from temporary copies of files to the paths that the user knows.

use std::path::PathBuf;

/// Each copy of a file or folder, with its original. An original may lie in a later copy.
#[derive(Debug, Clone, Default)]
pub struct Originals(pub Vec<(PathBuf, PathBuf)>);

impl Originals {
    /// The text, with the originals in place of the copies.
    pub fn named_in(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, (copy, original)| {
            text.replace(&*copy.to_string_lossy(), &original.to_string_lossy())
        })
    }
}
