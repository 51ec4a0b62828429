//! Embeds in the launcher what only its build knows: the shared libraries, and the commit.

mod commit;
mod library;

use std::env;
use std::path::PathBuf;

use proc_macro::TokenStream;

/// `shared_library!(name)` gives the bytes of the dependency's `libname.so`, and a hash of them as text.
#[proc_macro]
pub fn shared_library(name: TokenStream) -> TokenStream {
    let code =
        library::expand(&name.to_string()).unwrap_or_else(|cause| format!("compile_error!({cause:?})"));
    code.parse().expect("sound code")
}

/// `version!()` gives the root package's version and commit, as in `0.1.0 (commit 0123456789ab)`.
///
/// A build script would do, but then each commit would rebuild the package's tests too.
#[proc_macro]
pub fn version(_: TokenStream) -> TokenStream {
    let project = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("a build by Cargo"));
    let commit = commit::name(&project).unwrap_or_else(|| "unknown".to_owned());
    let text = format!("{} (commit {commit})", env!("CARGO_PKG_VERSION"));
    // Cargo compiles a crate again when a file that it includes has changed.
    let witnesses = commit::witnesses(&project);
    let paths = witnesses.iter().filter_map(|path| path.to_str());
    let includes: String = paths.map(|path| format!("const _: &[u8] = include_bytes!({path:?});")).collect();
    format!("{{ {includes} {text:?} }}").parse().expect("sound code")
}
