//! Keeps Ctrl-C from leaving a large hidden folder behind.

use std::{fs, thread};

use att_formats::OutputSet;
use att_model::Result;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// Starts the output, whose draft a signal that ends the process then removes.
pub fn guarded(start: impl FnOnce() -> Result<OutputSet>) -> Result<OutputSet> {
    // Signals are queued from here on, so none finds the draft unguarded.
    let signals = Signals::new([SIGINT, SIGTERM]);
    let output = start()?;
    let draft = output.draft().to_owned();
    if let Ok(mut signals) = signals {
        thread::spawn(move || {
            for signal in &mut signals {
                // The export runs on meanwhile, and may add a file while the others are removed.
                let _ = fs::remove_dir_all(&draft).or_else(|_| fs::remove_dir_all(&draft));
                let _ = emulate_default_handler(signal);
            }
        });
    }
    Ok(output)
}
