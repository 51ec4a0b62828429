//! A stats CSV by itself, as a spreadsheet may have saved it.

use std::fs;
use std::ops::ControlFlow;

use att_decode::DecodeOptions;
use att_input::Input;

pub fn run(input: &[u8]) {
    let folder = crate::support::scratch();
    let table = folder.path().join("stats.csv");
    fs::write(&table, input).unwrap();
    let sources = Input::open(&table, &DecodeOptions::default())
        .and_then(|input| input.run_or_totals().map(|run| run.traces));
    for source in sources.unwrap_or_default() {
        let trace = source.stream(&mut |_, _| ControlFlow::Continue(())).expect("the table is in memory");
        assert_eq!(trace.totals.map(|totals| totals.len()), Some(trace.code.rows.len()));
    }
}
