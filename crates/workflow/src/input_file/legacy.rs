//! The `input.txt` of rocprofv2: an `att: TARGET_CU=1` line, then one `KEY=value` a line.

use std::collections::{BTreeMap, BTreeSet};

use att_capture::options::Definition;
use att_model::{Code, Result, parse_integer};

use super::job::{Job, located};

/// The period of counters for which the file gives none.
const DEFAULT_PERIOD: u64 = 8;

/// Whether the text is meant as this kind of file, and not as YAML.
pub fn recognises(text: &str) -> bool {
    let word = |line: &str| line.split([':', '=']).next().unwrap_or_default().trim().to_lowercase();
    let has_jobs = text.lines().any(|line| word(line).trim_matches(['"', '\'']) == "jobs");
    !has_jobs && text.lines().any(|line| line.contains('='))
}

pub fn parse(text: &str) -> Result<Job> {
    let mut file = Legacy::default();
    for (index, line) in text.lines().enumerate() {
        let place = format!("line {}", index + 1);
        let before = file.job.unsupported.len();
        file.read_line(line).map_err(|error| located(&place, error))?;
        for refusal in &mut file.job.unsupported[before..] {
            *refusal = located(&place, refusal.clone());
        }
    }
    file.finish()
}

#[derive(Default)]
struct Legacy {
    job: Job,
    target_cu: Option<u64>,
    kernels: Vec<String>,
    counters: Vec<String>,
    period: Option<u64>,
    counter_cus: Option<u64>,
    /// The SDK's dispatch ids, by rank.
    dispatches: BTreeMap<u64, BTreeSet<u64>>,
    /// The first dispatch id of a continuous trace, and its length.
    window: Option<(u64, u64)>,
}

impl Legacy {
    fn read_line(&mut self, line: &str) -> Result<()> {
        let line = line.split("//").next().unwrap_or_default().trim();
        if line.is_empty() || line.starts_with('#') {
            return Ok(());
        }
        let section = line.split_once(':').filter(|(section, _)| !section.contains('='));
        let setting = match section {
            Some((section, setting)) if section.trim().eq_ignore_ascii_case("att") => setting,
            Some((section, _)) => {
                self.refuse(
                    &format!("{}:", section.trim()),
                    "only the `att:` part is read; put `pmc:` lines in a file of their own",
                );
                return Ok(());
            }
            None => line,
        };
        let Some((key, value)) =
            setting.split_once('=').or((!setting.trim().contains(' ')).then_some((setting, "")))
        else {
            return Err(Code::InputFileInvalid
                .error(format!("`{line}` is no setting"))
                .hint("write KEY=value"));
        };
        self.read_setting(&key.trim().to_uppercase(), value.trim().trim_matches(['"', '\'']))
    }

    fn read_setting(&mut self, key: &str, value: &str) -> Result<()> {
        let invalid = |cause: String| Code::InputFileInvalid.error(format!("{key}: {cause}"));
        let number = |text: &str| parse_integer(text).map_err(invalid);
        let filled = || (!value.is_empty()).then_some(value).ok_or_else(|| invalid("it has no value".into()));
        // Version 2 counts dispatches from 0, the SDK from 1.
        let dispatch_id = |text| number(text).map(|index| index.saturating_add(1));
        match key {
            "TARGET_CU" => {
                self.target_cu = Some(number(value)?);
                self.set("target_cu", key, number(value)?)?;
            }
            "SE_MASK" => self.set("shader_engine_mask", key, format!("{:#X}", number(value)?))?,
            "SIMD_SELECT" | "SIMD_MASK" => self.set("simd_select", key, format!("{:#X}", number(value)?))?,
            "BUFFER_SIZE" => self.set("buffer_size", key, format!("{}M", number(value)?))?,
            "OCCUPANCY" => self.set("occupancy_only", key, if value.is_empty() { "1" } else { value })?,
            "PERFCOUNTER" => self.counters.push(filled()?.to_owned()),
            "PERFCOUNTERS_CTRL" => match number(value)? {
                period @ 0..32 => self.period = Some(period + 1),
                _ => return Err(invalid("it must be 0 to 31".into())),
            },
            "PERFCOUNTER_MASK" => self.counter_cus = Some(number(value)?),
            "KERNEL" => self.kernels.push(regex::escape(filled()?)),
            "DISPATCH" => {
                let (index, rank) = value.split_once(',').unwrap_or((value, "0"));
                self.dispatches.entry(number(rank)?).or_default().insert(dispatch_id(index)?);
            }
            "DISPATCH_RANGE" => {
                let (first, last) =
                    value.split_once(',').ok_or_else(|| invalid("write FIRST,LAST".into()))?;
                let (first, last) = (dispatch_id(first)?, dispatch_id(last)?);
                let length = last.checked_sub(first).ok_or_else(|| invalid("it runs backwards".into()))? + 1;
                if self.window.replace((first, length)).is_some() {
                    self.refuse("a second DISPATCH_RANGE", "keep one, or use --consecutive-kernels");
                }
            }
            "ISA_CAPTURE_MODE" => {
                self.note("ISA_CAPTURE_MODE has no effect: every code object is copied".into())
            }
            "PERFCOUNTER_ID" => self.refuse(key, "name the counter with PERFCOUNTER=SQ_..."),
            "VMID_MASK"
            | "LEGACY_ATT_MASK"
            | "LEGACY_TOKEN_MASK"
            | "LEGACY_TOKEN_MASK2"
            | "SAMPLE_RATE"
            | "REMOVE_HEADER_PACKET" => self.refuse(key, "the SDK has no such parameter; leave it out"),
            _ => {
                let message = format!("`{key}` is no key of rocprofv2, and is passed over");
                self.job
                    .notes
                    .push(Code::OptionDropped.error(message).hint("docs/migration.md lists the keys"));
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Job> {
        let Some(target_cu) = self.target_cu else {
            let counters = self.job.unsupported.first().map(|refusal| format!("{}, and ", refusal.message));
            let message = format!("{}no line asks for a thread trace", counters.unwrap_or_default());
            return Err(Code::InputFileInvalid.error(message).hint("start the file with `att: TARGET_CU=1`"));
        };
        self.finish_counters(target_cu)?;
        self.finish_selection()?;
        Ok(self.job)
    }

    fn finish_counters(&mut self, target_cu: u64) -> Result<()> {
        if self.counters.is_empty() {
            if self.period.is_some() || self.counter_cus.is_some() {
                self.note(
                    "PERFCOUNTERS_CTRL and PERFCOUNTER_MASK have no effect without a PERFCOUNTER".into(),
                );
            }
            return Ok(());
        }
        self.set("counters", "PERFCOUNTER", self.counters.join(","))?;
        self.set("counter_period", "PERFCOUNTERS_CTRL", self.period.unwrap_or(DEFAULT_PERIOD))?;
        match self.counter_cus.map(|mask| mask & 0xFFFF) {
            None | Some(0xFFFF) => {}
            Some(mask) if mask == 1 << target_cu => {
                self.set("counters_target_only", "PERFCOUNTER_MASK", true)?
            }
            Some(_) => {
                self.refuse("this PERFCOUNTER_MASK", "choose all CUs (0xFFFF), or the target CU alone")
            }
        }
        Ok(())
    }

    fn finish_selection(&mut self) -> Result<()> {
        let by_dispatch = self.window.is_some() || !self.dispatches.is_empty();
        if !by_dispatch {
            if !self.kernels.is_empty() {
                self.set("kernel_regex", "KERNEL", self.kernels.join("|"))?;
                self.set("mangled_kernels", "KERNEL", true)?;
            }
            // Version 2 stops after one trace.
            return self.set("max_traces", "KERNEL", 1);
        }
        if !self.kernels.is_empty() {
            self.note("KERNEL has no effect beside DISPATCH or DISPATCH_RANGE, as in rocprofv2".into());
        }
        if let Some((first, length)) = self.window {
            if !self.dispatches.is_empty() {
                self.refuse("DISPATCH beside DISPATCH_RANGE", "keep one of the two");
            }
            self.set("dispatch_id", "DISPATCH_RANGE", first)?;
            return self.set("consecutive_kernels", "DISPATCH_RANGE", length);
        }
        let dispatches = std::mem::take(&mut self.dispatches);
        let ids: BTreeSet<u64> = dispatches.values().flatten().copied().collect();
        if dispatches.values().any(|own| *own != ids) {
            self.note("the DISPATCH lines differ by rank; each of those ranks traces all of them".into());
        }
        let listed =
            |numbers: Vec<&u64>| numbers.iter().map(ToString::to_string).collect::<Vec<_>>().join(",");
        self.set("dispatch_id", "DISPATCH", listed(ids.iter().collect()))?;
        self.set("ranks", "DISPATCH", listed(dispatches.keys().collect()))?;
        self.set("max_traces", "DISPATCH", ids.len())
    }

    fn set(&mut self, option: &str, key: &str, value: impl ToString) -> Result<()> {
        self.job.set(Definition::find(option)?, key, value.to_string())
    }

    fn refuse(&mut self, what: &str, advice: &str) {
        self.job
            .unsupported
            .push(Code::UnsupportedOption.error(format!("{what} is not supported")).hint(advice));
    }

    fn note(&mut self, message: String) {
        self.job.notes.push(Code::UnsupportedOption.error(message));
    }
}
