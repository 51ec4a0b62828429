//! The tables in docs/troubleshooting.md come from the codes. `UPDATE_DOCS=1` writes them anew.

use std::fs;
use std::path::Path;

use att_model::Code;

const START: &str = "<!-- Generated: UPDATE_DOCS=1 cargo test -p att-model --test codes -->\n";
const END: &str = "<!-- End of the generated part -->\n";

fn tables() -> String {
    let mut text = String::new();
    for codes in Code::ALL.chunk_by(|a, b| a.section() == b.section()) {
        text += &format!("\n### {}\n\n", codes[0].section().heading());
        text += "| Code | Cause | What to do |\n|---|---|---|\n";
        for code in codes {
            text += &format!("| `{code}` | {} | {} |\n", code.cause(), code.hint());
        }
    }
    text
}

#[test]
fn the_manual_is_fresh() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/troubleshooting.md");
    let manual = fs::read_to_string(&path).unwrap();
    let (before, rest) = manual.split_once(START).unwrap();
    let fresh = format!("{before}{START}{}\n{END}{}", tables(), rest.split_once(END).unwrap().1);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(path, fresh).unwrap();
    }
    assert!(manual == fresh, "docs/troubleshooting.md is stale; run this test with UPDATE_DOCS=1");
}

#[test]
fn each_text_is_its_variant_in_snake_case() {
    for code in Code::ALL {
        let words = code.as_str().split('_').map(|word| word[..1].to_uppercase() + &word[1..]);
        assert_eq!(words.collect::<String>(), format!("{code:?}"));
    }
}

#[test]
fn each_text_parses_to_its_code() {
    for &code in Code::ALL {
        assert_eq!(Code::parse(code.as_str()), Some(code));
    }
    assert_eq!(Code::parse("from_a_later_release"), None);
}
