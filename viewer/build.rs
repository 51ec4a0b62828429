//! Joins the page's modules into one script and its style sheets into one, so that no Node is needed.
//!
//! A module may use `import { a, b } from "./path.js";` and put `export` before a function, a class
//! or a constant. Other forms, and cycles, fail the build.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=page");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));

    let mut linker = Linker::default();
    linker.add(Path::new("page/main.js"));
    fs::write(out.join("page.js"), linker.script).expect("a writable OUT_DIR");

    let listing = fs::read_dir("page/style").expect("the style sheets");
    let mut sheets: Vec<_> = listing.map(|entry| entry.expect("an entry").path()).collect();
    sheets.sort();
    let style: String = sheets.iter().map(|path| read(path)).collect();
    fs::write(out.join("page.css"), style).expect("a writable OUT_DIR");
}

/// A browser turns CRLF into LF before it checks the policy's hashes, so they must be of LF.
fn read(path: &Path) -> String {
    let text = fs::read_to_string(path).unwrap_or_else(|cause| panic!("{}: {cause}", path.display()));
    assert!(!text.contains("</") && !text.contains("<!--"), "{} would end its element", path.display());
    text.replace("\r\n", "\n")
}

#[derive(Default)]
struct Linker {
    script: String,
    finished: Vec<PathBuf>,
    open: Vec<PathBuf>,
}

impl Linker {
    /// Appends a module after those that it imports, and returns its number.
    fn add(&mut self, path: &Path) -> usize {
        let path = path.canonicalize().unwrap_or_else(|cause| panic!("{}: {cause}", path.display()));
        if let Some(number) = self.finished.iter().position(|finished| *finished == path) {
            return number;
        }
        assert!(!self.open.contains(&path), "{} imports itself", path.display());
        self.open.push(path.clone());
        let body = self.rewrite(&path);
        self.open.pop();
        let number = self.finished.len();
        self.finished.push(path);
        writeln!(self.script, "const module{number} = (() => {{\n{body}}})();").expect("a string");
        number
    }

    /// The body of a function that returns the module's exports.
    fn rewrite(&mut self, path: &Path) -> String {
        let text = read(path);
        let (mut body, mut exports) = (String::new(), Vec::new());
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            if let Some(start) = line.strip_prefix("import ") {
                let mut import = start.to_owned();
                while !import.ends_with(';') {
                    import += lines.next().expect("an import ends with a semicolon");
                }
                let (names, source) = import.split_once(" from ").expect("an import names its module");
                let number = self.add(&path.with_file_name(source.trim_matches(['"', ';'])));
                body += &format!("const {names} = module{number};");
            } else if let Some(declaration) = line.strip_prefix("export ") {
                let mut words = declaration.split([' ', '(']).filter(|word| *word != "async");
                assert!(matches!(words.next(), Some("function" | "class" | "const")), "cannot link `{line}`");
                let name = words.next().filter(|name| name.starts_with(char::is_alphabetic));
                exports.push(name.unwrap_or_else(|| panic!("cannot link `{line}`")));
                body += declaration;
            } else {
                body += line;
            }
            body.push('\n');
        }
        format!("{body}return {{ {} }};\n", exports.join(", "))
    }
}
