//! Rebuilds the launcher when a packager's prebuilt libraries change. `att-embed` puts them into it.

fn main() {
    println!("cargo::rerun-if-env-changed=ATT_LAUNCH_PREBUILT_LIBRARIES");
}
