//! A process's file of records, read back.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use att_capture::layout::{RECORDS, process_folders};
use att_model::service::{
    Call, DeviceCounters, LaunchCounters, PcSample, ServiceRecord, SpmSamples, TimedLaunch,
};

/// The records of one process, in the order of the file.
#[derive(Debug, Default)]
pub struct Records(pub Vec<ServiceRecord<'static>>);

impl Records {
    /// Those of each process in a root. None may be damaged.
    pub fn of_processes(root: &Path) -> Vec<Self> {
        process_folders(root).unwrap().iter().map(|folder| Self::read(&folder.join(RECORDS))).collect()
    }

    /// Those of its only process.
    #[track_caller]
    pub fn of_only_process(root: &Path) -> Self {
        let [records] = Self::of_processes(root).try_into().expect("one process");
        records
    }

    fn read(path: &Path) -> Self {
        let mut records = Vec::new();
        let damaged =
            att_capture::records::read(&fs::read(path).unwrap_or_default()[..], path, &mut |record| {
                // A record borrows its texts from the reader, so it is copied by way of text that stays.
                records.push(serde_json::from_str(serde_json::to_string(record).unwrap().leak()).unwrap());
                ControlFlow::Continue(())
            });
        assert_eq!(damaged.unwrap(), 0);
        Self(records)
    }

    pub fn launches(&self) -> Vec<&TimedLaunch<'static>> {
        self.0
            .iter()
            .filter_map(|it| if let ServiceRecord::Launch(it) = it { Some(it) } else { None })
            .collect()
    }

    pub fn calls(&self) -> Vec<&Call<'static>> {
        self.0
            .iter()
            .filter_map(|it| if let ServiceRecord::Call(it) = it { Some(it) } else { None })
            .collect()
    }

    pub fn counters(&self) -> Vec<&LaunchCounters> {
        self.0
            .iter()
            .filter_map(|it| if let ServiceRecord::Counters(it) = it { Some(it) } else { None })
            .collect()
    }

    pub fn device_counters(&self) -> Vec<&DeviceCounters> {
        self.0
            .iter()
            .filter_map(|it| if let ServiceRecord::DeviceCounters(it) = it { Some(it) } else { None })
            .collect()
    }

    pub fn spm(&self) -> Vec<&SpmSamples> {
        self.0.iter().filter_map(|it| if let ServiceRecord::Spm(it) = it { Some(it) } else { None }).collect()
    }

    pub fn samples(&self) -> Vec<&PcSample<'static>> {
        self.0
            .iter()
            .filter_map(|it| if let ServiceRecord::Sample(it) = it { Some(it) } else { None })
            .collect()
    }

    pub fn invalid_samples(&self) -> Vec<&u64> {
        self.0
            .iter()
            .filter_map(|it| if let ServiceRecord::InvalidSamples(it) = it { Some(it) } else { None })
            .collect()
    }

    pub fn calls_of(&self, function: &str) -> Vec<&Call<'static>> {
        self.calls().into_iter().filter(|call| call.function == function).collect()
    }
}
