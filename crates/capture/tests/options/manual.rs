//! The tables in docs/options.md come from the definitions. `UPDATE_DOCS=1` writes them anew.

use std::fs;
use std::path::Path;

use att_capture::options::{DEFINITIONS, Definition, Shape};

const START: &str = "<!-- Generated: UPDATE_DOCS=1 cargo test -p att-capture --test options -->\n";
const END: &str = "<!-- End of the generated part -->\n";

fn row(option: &Definition) -> String {
    let value = match option.shape {
        Shape::Switch => String::new(),
        Shape::Value(name) | Shape::Path(name) => format!(" {name}"),
        Shape::Choice(words) => format!(" {}", words.join("\\|")),
        Shape::List(name, _) | Shape::Sets(name) => format!(" {name}..."),
    };
    let short = option.short.map(|letter| format!("`-{letter}`"));
    let spellings: Vec<_> =
        short.into_iter().chain(option.aliases.iter().map(|alias| format!("`--{alias}`"))).collect();
    let default = option.default_text().map(|text| format!(". Default: `{text}`")).unwrap_or_default();
    let help = option.help.replace('*', "\\*").replace("__", "\\_\\_");
    format!(
        "| `--{}{value}` | `{}` | {} | {help}{default} |\n",
        option.flag(),
        option.variable(),
        spellings.join(", ")
    )
}

fn tables() -> String {
    let table = |options: &[Definition]| {
        let rows: String = options.iter().map(row).collect();
        format!(
            "\n## {}\n\n| Flag | Variable | rocprofv3 | Meaning |\n|---|---|---|---|\n{rows}",
            options[0].group.heading()
        )
    };
    DEFINITIONS.chunk_by(|a, b| a.group == b.group).map(table).collect()
}

#[test]
fn the_manual_is_fresh() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/options.md");
    let manual = fs::read_to_string(&path).unwrap();
    let (before, rest) = manual.split_once(START).unwrap();
    let fresh = format!("{before}{START}{}\n{END}{}", tables(), rest.split_once(END).unwrap().1);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(path, fresh).unwrap();
    }
    assert!(manual == fresh, "docs/options.md is stale; run this test with UPDATE_DOCS=1");
}
