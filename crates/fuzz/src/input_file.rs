//! The reader of rocprofv3's input files: JSON, YAML and `att:` lines.

pub fn run(input: &[u8]) {
    for job in att_workflow::input_file::parse(input).unwrap_or_default() {
        job.apply(&mut att_capture::Options::default()).expect("the reader has checked each value");
    }
}
