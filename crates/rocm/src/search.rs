//! The record of a search for a library, so that a miss can say where it looked.

use std::path::PathBuf;

use serde::Serialize;

/// One place that was tried.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Attempt {
    /// A folder, or a file in it.
    #[serde(serialize_with = "att_model::serialize_path")]
    pub path: PathBuf,
    /// What came of it.
    pub outcome: String,
}

/// What a search found, and where it looked, in order.
#[derive(Debug, Clone)]
pub struct Search<T> {
    /// The first usable library.
    pub found: Option<T>,
    /// The places up to that one.
    pub tried: Vec<Attempt>,
}

impl<T> Search<T> {
    /// Opens the files of each place in turn, until one is usable.
    pub fn run(
        places: impl IntoIterator<Item = (PathBuf, Vec<PathBuf>)>,
        open: impl Fn(&std::path::Path) -> Result<T, String>,
    ) -> Self {
        let mut tried = Vec::new();
        for (place, files) in places {
            if files.is_empty() {
                let outcome = if place.exists() { "not there" } else { "no such folder" };
                tried.push(Attempt { path: place, outcome: outcome.into() });
            }
            for path in files {
                match open(&path) {
                    Ok(library) => {
                        tried.push(Attempt { path, outcome: "found".into() });
                        return Self { found: Some(library), tried };
                    }
                    Err(outcome) => tried.push(Attempt { path, outcome }),
                }
            }
        }
        Self { found: None, tried }
    }

    /// The places, one on each line.
    pub fn places(&self) -> String {
        self.tried
            .iter()
            .map(|attempt| format!("\n{}: {}", attempt.path.display(), attempt.outcome))
            .collect()
    }
}
