//! Runs bindgen over our own headers.

use crate::{LIBRARIES, REGENERATE, bindings_path, header_path, read, stamp};

fn generate(library: &str) -> String {
    let header = header_path(library).display().to_string();
    let output = bindgen::builder()
        .header(&header)
        .allowlist_file(".*/abi/.*")
        .use_core()
        .derive_default(true)
        .prepend_enum_name(false)
        .generate_comments(false)
        .merge_extern_blocks(true)
        .rust_target("1.85".parse().expect("a Rust version"))
        .rust_edition(bindgen::RustEdition::Edition2024)
        .rustfmt_configuration_file(Some(concat!(env!("CARGO_MANIFEST_DIR"), "/../rustfmt.toml").into()))
        .generate()
        .expect("bindgen reads the header")
        .to_string();
    format!("{}\n{output}", stamp(library, &output))
}

#[test]
fn bindgen_gives_the_committed_bindings() {
    for library in LIBRARIES {
        let (path, fresh) = (bindings_path(library), generate(library));
        if std::env::var_os("UPDATE_BINDINGS").is_some() {
            std::fs::write(&path, &fresh).expect("a writable checkout");
        }
        assert!(read(&path) == fresh, "{} is stale: run {REGENERATE}", path.display());
    }
}
