//! The closing lines on what the services other than thread trace recorded, and on the result files.

use att_model::counted;
use att_workflow::collect::Capture;
use att_workflow::results;

/// Further files are only counted.
const LISTED: usize = 12;

pub fn lines(capture: &Capture) -> Vec<String> {
    let (manifest, mut lines) = (&capture.manifest, Vec::new());
    let counts = results::total(manifest.processes.iter().map(|process| &process.records));
    if !counts.is_empty() {
        let amounts: Vec<_> = counts.iter().map(|(kind, &count)| counted(count, kind.noun())).collect();
        let label = manifest.origin.and_then(|origin| origin.label());
        let label = label.map(|label| format!("   [{label}]")).unwrap_or_default();
        lines.push(format!("Recorded {}{label}", amounts.join(", ")));
    }
    // The database that a thread trace gets unasked is no news.
    if !counts.is_empty() || !capture.options.output_format.is_empty() {
        let files: Vec<_> = manifest.processes.iter().flat_map(|process| &process.results).collect();
        lines.extend(files.iter().take(LISTED).map(|file| format!("  Wrote {file}")));
        if files.len() > LISTED {
            lines.push(format!("  and {} more", files.len() - LISTED));
        }
    }
    lines
}
