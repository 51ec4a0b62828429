//! Gives the library the SDK's soname, by which tools and harnesses look for it.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,librocprofiler-sdk.so.1");
}
