//! What was written gives the report that the records themselves give.

use att_analysis::{RunReport, summarise_run};
use att_export::Format;
use att_export::records::Settings;
use att_input::Input;
use att_model::Run;

use super::{fixture, write};

fn report_of(formats: &[Format]) -> RunReport {
    let (folder, _) = write(&fixture::records(), formats, Settings { stats: true, ..Settings::default() });
    let input = Input::open(folder.path(), &Default::default()).unwrap();
    let run = input.run().unwrap();
    assert_eq!(input.warnings(), []);
    summarise_run(&run, &Default::default()).unwrap()
}

#[test]
fn each_format_gives_what_it_can_hold_and_all_together_count_once() {
    let run = Run { records: vec![Box::new(fixture::records())], ..Run::default() };
    let expected = summarise_run(&run, &Default::default()).unwrap();
    let times = |report: &RunReport| {
        let kernels =
            report.kernels.iter().map(|it| (it.name.clone(), it.launches, it.durations, it.counters.clone()));
        (
            Vec::from_iter(kernels),
            report.calls.clone(),
            report.allocations.clone(),
            report.origin.clone(),
            report.processes,
        )
    };
    let [csv, json, rocpd] = [Format::Csv, Format::Json, Format::Rocpd];
    for formats in [&[csv][..], &[json], &[rocpd], &[csv, rocpd], &[csv, json, rocpd]] {
        let report = report_of(formats);
        assert_eq!(times(&report), times(&expected), "{formats:?}");
        assert_eq!(report.device_counters[0].total, 9.0, "{formats:?}");
        if formats != [rocpd] {
            assert_eq!(report.samples.counts, expected.samples.counts, "{formats:?}");
            assert_eq!(report.kernels[1].spm, expected.kernels[1].spm, "{formats:?}");
        }
    }
    assert_eq!(report_of(&[json]).samples, expected.samples);
}
