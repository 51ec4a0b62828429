//! Keeps the user's home folder and other people's processes out of a report that is meant to be posted.

use regex::Regex;
use serde_json::Value;

pub struct Privacy {
    /// A process as [`att_rocm::LocalGpu::usage`] names it.
    holder: Regex,
    home: Option<Regex>,
}

impl Privacy {
    pub fn new() -> Self {
        let home = std::env::home_dir().filter(|home| home.parent().is_some());
        let homes = home
            .iter()
            .flat_map(|home| [home.components().collect(), home.canonicalize().unwrap_or(home.clone())]);
        let homes: Vec<_> = homes.map(|home| regex::escape(&home.to_string_lossy())).collect();
        let pattern = |text: &str| Regex::new(text).expect("a sound pattern");
        Self {
            holder: pattern(r"pid \d+ \((?:.{0,64}?, )??(\d+ MiB)\)"),
            home: home.map(|_| pattern(&format!(r"(^|[^\w/.-])(?:{})($|[^\w.-])", homes.join("|")))),
        }
    }

    pub fn text(&self, text: &str) -> String {
        let text = self.holder.replace_all(text, "a process ($1)");
        self.home
            .as_ref()
            .map_or_else(|| text.to_string(), |home| home.replace_all(&text, "$1~$2").into_owned())
    }

    /// Any string may hold a path, so this works on the finished JSON and not on the types behind it.
    pub fn json(&self, value: Value) -> Value {
        match value {
            Value::String(text) => self.text(&text).into(),
            Value::Array(items) => items.into_iter().map(|item| self.json(item)).collect(),
            Value::Object(mut keys) => {
                for holder in keys.get_mut("holders").and_then(Value::as_array_mut).into_iter().flatten() {
                    (holder["pid"], holder["name"]) = (Value::Null, Value::Null);
                }
                keys.into_iter().map(|(key, inner)| (key, self.json(inner))).collect()
            }
            other => other,
        }
    }
}
