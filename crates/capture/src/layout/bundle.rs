//! The names of a bundle's folder and files.

use std::path::{Path, PathBuf};

/// The bundle version that is written.
pub const VERSION: &str = "3.1.0";
/// The listing.
pub const CODE: &str = "code.json";
/// The index of the wave files.
pub const INDEX: &str = "filenames.json";
/// Wave starts and ends, dispatches and events.
pub const OCCUPANCY: &str = "occupancy.json";
/// Readings of the constant-rate clock.
pub const REALTIME: &str = "realtime.json";
/// The index of the source copies.
pub const SNAPSHOTS: &str = "snapshots.json";
/// What the name of a source copy starts with.
pub const SOURCE_PREFIX: &str = "source_";
/// Follows the name of a file that a decode has set aside in place of overwriting it.
pub const SET_ASIDE: &str = ".replaced";

/// Names the bundle of one dispatch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BundleName {
    /// The GPU's handle.
    pub agent: u64,
    /// The dispatch id.
    pub dispatch: u64,
}

impl BundleName {
    /// Reads a UI folder's name. Anything may follow the dispatch id, as people add notes there.
    pub fn parse(folder: &str) -> Option<Self> {
        let (agent, rest) = folder.strip_prefix("ui_output_agent_")?.split_once("_dispatch_")?;
        let dispatch = rest.split(|character: char| !character.is_ascii_digit()).next()?;
        Some(Self { agent: agent.parse().ok()?, dispatch: dispatch.parse().ok()? })
    }

    /// The same for a UI folder's path.
    pub fn of(ui_folder: &Path) -> Option<Self> {
        Self::parse(ui_folder.file_name()?.to_str()?)
    }

    /// The dispatch that a stats CSV or a sidecar belongs to, by its name.
    pub fn of_companion(file: &Path) -> Option<Self> {
        let name = file.file_name()?.to_str()?.replacen("att_info_", "ui_output_", 1);
        Self::parse(name.trim_start_matches("stats_"))
    }

    /// The folder that the viewer opens.
    pub fn folder(self) -> String {
        format!("ui_output_agent_{}_dispatch_{}", self.agent, self.dispatch)
    }

    /// The statistics beside that folder.
    pub fn stats_csv(self) -> String {
        format!("stats_{}.csv", self.folder())
    }

    /// The sidecar beside that folder.
    pub fn sidecar(self) -> String {
        format!("att_info_agent_{}_dispatch_{}.json", self.agent, self.dispatch)
    }

    /// Those three, the folder last.
    pub fn parts(self) -> [String; 3] {
        [self.sidecar(), self.stats_csv(), self.folder()]
    }
}

/// A wave's file.
pub fn wave(key: att_model::WaveKey) -> String {
    format!("{key}.json")
}

/// The count of waves in a state over time.
pub fn wave_states(state: u8) -> String {
    format!("wstates{state}.json")
}

/// A shader engine's counter samples.
pub fn counters(shader_engine: u32) -> String {
    format!("se{shader_engine}_perfcounter.json")
}

/// The shader engine whose counter samples a file holds.
pub fn counter_engine(name: &str) -> Option<u32> {
    name.strip_prefix("se")?.strip_suffix("_perfcounter.json")?.parse().ok()
}

/// The wave that a file holds.
pub fn wave_key(name: &str) -> Option<att_model::WaveKey> {
    name.parse().ok().filter(|_| name.ends_with(".json"))
}

/// Whether a file of a UI folder is one that decoding writes, source copies and their list apart.
pub fn is_bundle_file(name: &str) -> bool {
    let is_numbered = ["wstates", "shaderdata_", "other_simd_"].iter().any(|start| name.starts_with(start));
    [INDEX, CODE, OCCUPANCY, REALTIME].contains(&name)
        || (is_numbered && name.ends_with(".json"))
        || wave_key(name).is_some()
        || counter_engine(name).is_some()
}

/// Whether a UI folder has any file that decoding writes. `package --raw` keeps only the others.
pub fn is_decoded(ui_folder: &Path) -> bool {
    let Ok(entries) = std::fs::read_dir(ui_folder) else { return true };
    entries.flatten().any(|file| is_bundle_file(&file.file_name().to_string_lossy()))
}

/// Where the stats CSV of a UI folder would lie.
pub fn stats_path(ui_folder: &Path) -> PathBuf {
    ui_folder.with_file_name(format!("stats_{}.csv", ui_folder.file_name().unwrap_or_default().display()))
}

/// Whether a decode has set the file aside: `NAME.replaced`, or `NAME.replaced2` and so on.
pub fn is_set_aside(name: &str) -> bool {
    name.trim_end_matches(|character: char| character.is_ascii_digit()).ends_with(SET_ASIDE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_name_reads_back_with_or_without_a_note() {
        let name = BundleName { agent: 58550, dispatch: 44 };
        assert_eq!(BundleName::parse(&name.folder()), Some(name));
        assert_eq!(BundleName::parse("ui_output_agent_58550_dispatch_44_after_fix"), Some(name));
        assert_eq!(BundleName::parse("ui_output_agent_x_dispatch_44"), None);
    }
}
