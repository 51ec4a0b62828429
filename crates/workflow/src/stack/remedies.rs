//! What a run does about the known faults: a variable where one helps, and else a warning.

use std::env;

use att_capture::Options;
use att_capture::options::{PC_SAMPLING_VARIABLE, SPM_VARIABLE};
use att_model::Error;

use super::{Stack, libraries, queues, roctx, sdk};
use crate::environment::{DISABLE_REGISTER, Variables, switch};

/// Makes SDK 1.4 and later create their trace queue as the earlier ones do, and not through KFD.
const FORCE_HSA: &str = "ROCPROFILER_SQTT_FORCE_HSA";

impl Stack {
    /// The variables that a run with these options needs here. None replaces a setting of the user's.
    pub fn variables(&self, options: &Options) -> Variables {
        let defaults = [
            (sdk::REGISTER_LIBRARY, self.sdk_to_name()),
            (queues::INTERPOSITION, self.inline_queues_can_hang(options).then(|| "0".into())),
            (FORCE_HSA, self.old_driver(options).map(|_| "1".into())),
            (PC_SAMPLING_VARIABLE, options.sampling().map(|_| "1".into())),
            (SPM_VARIABLE, (!options.spm.is_empty()).then(|| "1".into())),
            (DISABLE_REGISTER, self.driver.wsl.then(|| "0".into())),
        ];
        let unset =
            defaults.into_iter().filter(|(name, value)| value.is_some() && env::var_os(name).is_none());
        let mut variables: Variables = unset.map(|(name, value)| (name.to_owned(), value)).collect();
        let lists = [
            (roctx::PRELOAD, libraries::preload(options, self.preload_for_ranges(options).ok().flatten())),
            (libraries::KOKKOS_TOOLS, self.kokkos_tools(options).ok().flatten()),
            ("LD_LIBRARY_PATH", libraries::library_path(options)),
        ];
        variables.extend(lists.into_iter().filter_map(|(name, list)| Some((name.to_owned(), Some(list?)))));
        variables
    }

    /// What will or may go wrong in a run with these options, and that no variable of ours mends.
    pub fn warnings(&self, options: &Options) -> Vec<Error> {
        let declined_hsa = switch(FORCE_HSA) == Some(false);
        let warnings = [
            self.missing_sdk(),
            self.preload_for_ranges(options).err(),
            self.kokkos_tools(options).err(),
            self.no_sound_queue(options),
            declined_hsa.then(|| self.old_driver(options)).flatten(),
        ];
        warnings.into_iter().flatten().collect()
    }

    /// Why the SDK could not create its trace queue through this driver.
    fn old_driver(&self, options: &Options) -> Option<Error> {
        // An SDK of unknown version may be a new one, and an old one does not read the variable.
        let for_newest = self.driver.too_old_for(&[u32::MAX]).filter(|_| !options.list_only)?;
        match self.sdk_version() {
            Some(version) => self.driver.too_old_for(version),
            None => Some(for_newest),
        }
    }
}
