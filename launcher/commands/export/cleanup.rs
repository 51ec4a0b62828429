//! Keeps Ctrl-C from leaving a large hidden file behind.

use std::path::Path;
use std::{fs, thread};

use att_formats::OutputFile;
use att_model::Result;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// Starts the output file, which a signal that ends the process then removes.
pub fn start_output(path: &Path) -> Result<OutputFile> {
    // Signals are queued from here on, so none finds the file unguarded.
    let signals = Signals::new([SIGINT, SIGTERM]);
    let output = OutputFile::new(path)?;
    let temporary = output.temporary_path().to_owned();
    if let Ok(mut signals) = signals {
        thread::spawn(move || {
            for signal in &mut signals {
                // The file is gone already if the export has just finished.
                let _ = fs::remove_file(&temporary);
                let _ = emulate_default_handler(signal);
            }
        });
    }
    Ok(output)
}
