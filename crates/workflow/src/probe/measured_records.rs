//! The self-test's checks of counters, SPM and PC sampling: their records, against the program's launches.

use std::path::Path;

use att_capture::journal::Journal;
use att_model::service::{CounterValue, ServiceRecord};
use att_model::{Launch, counted, thousands};

use super::root_records;

/// The widest wave. With narrower ones, or beside other work, the GPU counts more.
const WAVE_SIZE: u64 = 64;

/// SPM may miss the last interval of a launch.
const LEAST_SHARE: f64 = 0.9;

#[derive(Default)]
struct Seen {
    records: u64,
    /// The sum of `SQ_WAVES`, which is the only counter that is asked for.
    waves: f64,
    /// Samples whose PC lies in a code object that was saved.
    placed_samples: u64,
    invalid_samples: u64,
}

/// Passes if `SQ_WAVES` counted the waves of the kernel's launches.
pub(super) fn check_waves(root: &Path) -> Result<String, String> {
    let (seen, journals) = Seen::in_root(root)?;
    let launched: u64 = journals.iter().flat_map(chosen_launches).map(waves_of).sum();
    let (records, counts) = (counted(seen.records, "record"), [seen.waves as u64, launched].map(thousands));
    let detail = format!("{records}; {} waves counted, at least {} launched", counts[0], counts[1]);
    verdict(seen.waves > 0.0 && seen.waves >= launched as f64 * LEAST_SHARE, detail, &journals)
}

/// Passes if there are samples, and each can be traced back to its instruction.
pub(super) fn check_samples(root: &Path) -> Result<String, String> {
    let (Seen { records, placed_samples, invalid_samples, .. }, journals) = Seen::in_root(root)?;
    let detail =
        format!("{}, {placed_samples} in saved code; {invalid_samples} invalid", counted(records, "sample"));
    verdict(records > 0 && placed_samples == records, detail, &journals)
}

fn verdict(is_met: bool, detail: String, journals: &[Journal]) -> Result<String, String> {
    let problems = journals.iter().flat_map(|journal| &journal.problems);
    let faults: String = problems.map(|problem| format!("\n{problem}")).collect();
    if is_met && faults.is_empty() { Ok(detail) } else { Err(detail + &faults) }
}

fn chosen_launches(journal: &Journal) -> impl Iterator<Item = &Launch> {
    let is_chosen = |launch: &&Launch| journal.process.kernel_of(launch).is_some_and(|kernel| kernel.matched);
    journal.process.launches.iter().filter(is_chosen)
}

fn waves_of(launch: &Launch) -> u64 {
    launch.shape.grid.unwrap_or_default().map(u64::from).iter().product::<u64>() / WAVE_SIZE
}

impl Seen {
    fn in_root(root: &Path) -> Result<(Self, Vec<Journal>), String> {
        let mut seen = Self::default();
        let journals = root_records::read(root, |journal, record| seen.add(journal, record));
        Ok((seen, journals.map_err(|error| error.to_string())?))
    }

    fn add(&mut self, journal: &Journal, record: &ServiceRecord<'_>) {
        match record {
            ServiceRecord::Counters(counters) => self.add_values(&counters.values),
            ServiceRecord::DeviceCounters(counters) => self.add_values(&counters.values),
            ServiceRecord::Spm(part) => self.add_values(part.values.iter().map(|(_, value)| value)),
            ServiceRecord::Sample(sample) => {
                let is_in_saved_code = |(id, offset): (u64, u64)| {
                    let object = journal.process.code_objects.get(&id);
                    object.is_some_and(|object| object.file.is_some() && offset < object.load_size)
                };
                self.records += 1;
                self.placed_samples += u64::from(sample.pc.is_some_and(is_in_saved_code));
            }
            ServiceRecord::InvalidSamples(count) => self.invalid_samples += count,
            _ => {}
        }
    }

    fn add_values<'a>(&mut self, values: impl IntoIterator<Item = &'a CounterValue>) {
        self.records += 1;
        self.waves += values.into_iter().map(|value| value.value).sum::<f64>();
    }
}
