//! The file of `--extra-counters`, and its formulas.

use att_capture::extra_counters::ExtraCounters;
use att_model::formula::Formula;

pub fn run(bytes: &[u8]) {
    if let Ok(extra) = ExtraCounters::parse(bytes) {
        let _ = extra.check_for("gfx942", |name| name != "ABSENT");
    }
    let text = String::from_utf8_lossy(bytes);
    if let Ok(formula) = Formula::parse(&text) {
        assert!(formula.names().iter().all(|name| text.contains(name)));
    }
}
