//! The few lines that end a decode: what was traced, the hottest instructions, which folder to open.

use std::fmt::Write;

use att_decode::{Decoded, DecodedDispatch, HotRow};
use att_model::{counted, printable, shortened, thousands};

/// Beyond this many dispatches, each gets two lines and no instructions.
const DETAILED: usize = 3;
const NAME_WIDTH: usize = 100;
const INSTRUCTION_WIDTH: usize = 52;

/// Whether the hottest instructions are listed. They name symptoms, so a capture ends on its finding instead.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hottest {
    Listed,
    Hidden,
}

/// The summary of all dispatches.
pub fn text(decoded: &Decoded, hottest: Hottest) -> String {
    let detailed = decoded.dispatches.len() <= DETAILED;
    let with_hottest = detailed && hottest == Hottest::Listed;
    let parts: Vec<_> = decoded.dispatches.iter().map(|dispatch| describe(dispatch, with_hottest)).collect();
    parts.join(if detailed { "\n" } else { "" })
}

fn describe(dispatch: &DecodedDispatch, with_hottest: bool) -> String {
    let info = &dispatch.info;
    let mut text = shortened(&printable(&info.kernel_title()), NAME_WIDTH);
    let launch = info.launch.number.map(|launch| format!("launch {launch}"));
    let facts = [
        info.gpu.gfx_target.clone(),
        launch,
        Some(format!("dispatch id {}", info.launch.dispatch_id)),
        info.origin.label().map(|label| format!("[{label}]")),
    ];
    facts.iter().flatten().for_each(|fact| _ = write!(text, "   {}", printable(fact)));
    text.push('\n');
    if !dispatch.engines.is_empty() {
        let decoder = printable(info.decoder.as_deref().unwrap_or("unknown"));
        let _ = writeln!(text, "  {}; decoder: {decoder}", coverage(dispatch));
    }
    if with_hottest && !dispatch.hottest.is_empty() {
        let _ = writeln!(text, "  {:>7} {:>13} {:>13}  hottest instructions", "share", "cycles", "stalled");
        dispatch.hottest.iter().for_each(|row| text.push_str(&hot_row(row)));
    }
    if dispatch.failed {
        return text + "  No bundle was written.\n";
    }
    text += &sources(dispatch);
    let state = match (dispatch.kept, dispatch.partial) {
        (true, _) => "   (it was there already, and was kept)",
        (_, true) => "   (with only the waves that were asked for)",
        _ => "",
    };
    let _ = writeln!(
        text,
        "  Open in ROCprof Compute Viewer: {}{state}",
        printable(&dispatch.folder.to_string_lossy())
    );
    text
}

/// The source files that went into the bundle, since they go wherever it is sent.
fn sources(dispatch: &DecodedDispatch) -> String {
    let mut text = String::new();
    for source in &dispatch.sources {
        let _ = writeln!(text, "  Source copied: {}", printable(&source.from.to_string_lossy()));
    }
    if let Some(first) = dispatch.sources_missing.first() {
        let others = match dispatch.sources_missing.len() - 1 {
            0 => String::new(),
            count => format!(" and {}", counted(count as u64, "other file")),
        };
        let first = shortened(&printable(first), NAME_WIDTH);
        let _ =
            writeln!(text, "  Source not copied: {first}{others}; --source-dir finds it as it was compiled");
    }
    text
}

fn coverage(dispatch: &DecodedDispatch) -> String {
    let engines = &dispatch.engines;
    let with_waves = engines.iter().filter(|engine| engine.waves > 0).count();
    let waves = counted(dispatch.waves(), "wave");
    let instructions = match dispatch.executions {
        Some(executions) => counted(executions, "instruction"),
        None => counted(dispatch.instructions(), "instruction record"),
    };
    let mut text = format!(
        "{waves} and {instructions} on {with_waves} of {}",
        counted(engines.len() as u64, "shader engine")
    );
    let without_pc: u64 = engines.iter().map(|engine| engine.without_pc).sum();
    let skipped: u64 = engines.iter().filter_map(|engine| engine.lines_skipped).sum();
    if without_pc > 0 {
        let _ = write!(text, ", {} without a PC", thousands(without_pc));
    }
    if skipped > 0 {
        let _ = write!(text, ", {} skipped to regain step", counted(skipped, "line"));
    }
    text
}

fn hot_row(row: &HotRow) -> String {
    let innermost =
        row.source.split(" -> ").next().and_then(|frame| frame.rsplit('/').next()).unwrap_or_default();
    let (share, instruction) = (row.latency_share * 100.0, shortened(&row.instruction, INSTRUCTION_WIDTH));
    let (latency, stall) = (thousands(row.cost.latency), thousands(row.cost.stall));
    let line = format!(
        "  {share:>6.1}% {latency:>13} {stall:>13}  {:#x}  {instruction:INSTRUCTION_WIDTH$}  {}",
        row.pc.address,
        printable(innermost)
    );
    format!("{}\n", line.trim_end())
}
