//! Progress on stderr. It shows only on a terminal, and goes when it is dropped.

use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use att_decode::Progress;
use att_model::thousands;
use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

/// Names work of unknown length.
pub fn spinner(activity: &'static str) -> ProgressBar {
    start(activity, None, style("{spinner} {msg}"))
}

/// Counts bytes, as a bar if their total is known.
pub fn bytes(activity: &'static str, total: Option<u64>) -> ProgressBar {
    let template =
        if total.is_some() { "{msg} {bar:30} {bytes} of {total_bytes}" } else { "{spinner} {msg} {bytes}" };
    start(activity, total, style(template))
}

/// Follows the counts of a decode.
pub fn decoding(progress: &Arc<Progress>) -> ProgressBar {
    let progress = Arc::clone(progress);
    let write_counts = move |_: &ProgressState, text: &mut dyn Write| {
        let [done, files, instructions] =
            [&progress.files_done, &progress.files, &progress.instructions].map(|count| count.load(Relaxed));
        let _ = write!(text, "{done} of {files} traces, {} records", thousands(instructions));
    };
    start("decoding", None, style("{spinner} {msg}: {counts}").with_key("counts", write_counts))
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("a sound template")
}

fn start(activity: &'static str, total: Option<u64>, style: ProgressStyle) -> ProgressBar {
    let bar = total.map_or_else(ProgressBar::no_length, ProgressBar::new);
    let bar = bar.with_style(style).with_message(activity).with_finish(ProgressFinish::AndClear);
    // Ticking takes a thread, which a hidden bar can do without.
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}
