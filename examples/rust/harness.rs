//! Traces one launch after a warm-up, and then a region.
//!
//! ```sh
//! cargo build -p att-session --example harness
//! att-launch replay CAPTURE -- target/debug/examples/harness OUTPUT
//! ```
//!
//! The replay runtime stands in for the GPU. On one, `launch` is your kernel's launch.

use std::env;
use std::error::Error;
use std::time::Duration;

use att_session::Options;

fn main() -> Result<(), Box<dyn Error>> {
    let launch = replayed_gpu()?;
    let patience = Duration::from_secs(60);

    att_session::configure(Options { output: env::args_os().nth(1).map(Into::into), ..Options::default() })?;
    att_session::on_trace(|trace| eprintln!("dispatch {} is on disk", trace.dispatch_id))?;

    launch(5);
    let steady = att_session::trace_next(Some("gemm"), 1, Some("steady"))?;
    launch(2);
    att_session::wait(Some(steady), patience)?;

    let region = att_session::begin_region(None, Some("pair"))?;
    launch(2);
    att_session::end_region(region)?;
    att_session::wait(Some(region), patience)?;

    for trace in att_session::decode(None)? {
        let (label, bundle) = (trace.label.unwrap_or_default(), trace.bundle.ok_or("no bundle")?);
        println!("{label}: launch {} of {}: {}", trace.launch, trace.kernel, bundle.display());
    }
    Ok(())
}

/// A function that launches the capture's first kernel so many times.
fn replayed_gpu() -> Result<impl Fn(u32), Box<dyn Error>> {
    let path =
        env::var_os("ATT_REPLAY_LIBRARY").ok_or("run this as: att-launch replay CAPTURE -- PROGRAM")?;
    // SAFETY: the runtime is preloaded, so it stays, and `att_replay.h` gives this signature.
    let launch: extern "C" fn(u32, u32) -> i32 =
        unsafe { *libloading::Library::new(&path)?.get("att_replay_launch")? };
    Ok(move |times| (0..times).for_each(|_| _ = launch(0, 0)))
}
