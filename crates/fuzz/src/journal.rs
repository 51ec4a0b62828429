//! The reader of a capture's journal.

pub fn run(input: &[u8]) {
    let Ok(journal) = att_capture::journal::Journal::parse(input) else { return };
    journal.loads();
    for trace in &journal.traces {
        journal.dispatch_info(trace);
        assert!(trace.missing_engines().count() <= 64);
    }
}
