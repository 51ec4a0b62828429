//! The options of a capture.
//!
//! Each is defined once, in [`DEFINITIONS`]. Its flag, its `ROCP_ATT_*` variable, its key in input
//! files and in the C API, and its row in the manual all come from there.

mod choices;
mod counting;
mod definitions;
mod fields;
mod job;
pub mod keys;
mod limits;
mod openmp;
mod own_launches;
mod passes;
mod periods;
mod ranges;
mod services;
mod tracing;
mod values;

use std::ffi::{OsStr, OsString};

use att_model::Result;

pub use choices::{
    AgentIndex, DecodeMode, DecoderChoice, Layout, LogLevel, OutputFormat, SamplingMethod, SamplingUnit,
    SpmUnit, SummaryUnit, TimeUnit,
};
pub use counting::{CounterService, PC_SAMPLING_VARIABLE, SPM_VARIABLE, Sampling, split_device};
pub use definitions::{
    DEFINITIONS, Definition, Group, IGNORED, Ignored, Shape, VARIABLE_PREFIX, unsupported,
};
pub use fields::{NameForm, Options};
pub use job::Rank;
pub use limits::{EnginePlan, buffer_for_capacity, capacity_limit, engine_capacity, wider_engine_capacity};
pub use openmp::OmptCategories;
pub use own_launches::{OwnLaunches, code_mark, file_size};
pub use periods::{Period, Phase};
pub use ranges::Ranges;
pub use tracing::Traced;
pub use values::{Counter, MAX_COUNTERS, format_size, parse_duration, parse_size, parse_switch};

impl Options {
    /// Sets the option that `key` names, in any of its spellings. An empty value restores its default.
    /// Call [`Self::validate`] after the last.
    pub fn set(&mut self, key: &str, value: impl AsRef<OsStr>) -> Result<()> {
        Definition::find(key)?.set(self, key, value.as_ref())
    }

    /// The validated options of this process's `ROCP_ATT_*` variables.
    pub fn from_env() -> Result<Self> {
        let options = Self::from_variables(std::env::vars_os())?;
        options.validate()?;
        options.check_one_pass()?;
        Ok(options)
    }

    /// Reads the `ROCP_ATT_*` among `variables`, and refuses one that names no option.
    pub fn from_variables(variables: impl IntoIterator<Item = (OsString, OsString)>) -> Result<Self> {
        let mut options = Self::default();
        options.set_variables(variables)?;
        Ok(options)
    }

    /// The same, over the values that these options have.
    pub fn set_variables(&mut self, variables: impl IntoIterator<Item = (OsString, OsString)>) -> Result<()> {
        for (name, value) in variables {
            let name = name.to_string_lossy();
            if name.starts_with(VARIABLE_PREFIX) {
                self.set(&name, value)?;
            }
        }
        Ok(())
    }

    /// The variables that give these options. Those at their default are left out.
    pub fn to_env(&self) -> Vec<(String, OsString)> {
        self.changes().map(|(definition, value)| (definition.variable(), value)).collect()
    }

    /// The options that differ from their default, with their values.
    pub fn changes(&self) -> impl Iterator<Item = (&'static Definition, OsString)> {
        let defaults = Self::default();
        DEFINITIONS.iter().filter_map(move |definition| {
            let value = definition.get(self);
            (value != definition.get(&defaults)).then_some((definition, value))
        })
    }

    /// What the paths of a process's files start with in rocprofv3's layout, from the output folder.
    pub fn path_prefix(&self, process: &keys::Process) -> String {
        let pattern = self.name.as_deref().unwrap_or("%hostname%/%pid%");
        process.expand(pattern.as_ref()).to_string_lossy().into_owned()
    }

    /// The prefix of this process's raw files: `name` with its keys expanded, or else the pid.
    pub fn prefix(&self, process: &keys::Process) -> String {
        let name = process.expand(self.name.as_deref().unwrap_or_default().as_ref());
        let name = name.to_string_lossy();
        // The process writes into one folder. Those that the name holds are made by a launcher, or never.
        let name = match self.layout {
            Layout::Own => &name,
            Layout::Rocprofv3 => name.rsplit('/').next().unwrap_or_default(),
        };
        let prefix = name.trim_start_matches(['/', '.']).replace('/', "-");
        if prefix.is_empty() { process.pid.to_string() } else { prefix }
    }
}
