//! How much a bundle holds. Its raw files may be gone, so it is never replaced by one with less.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use att_model::{Code, Result, WaveKey, thousands};

use crate::write::code;
use crate::{Sidecar, names};

/// What is damaged or unknown counts as nothing, so a broken bundle can be made again.
struct Extent {
    waves: BTreeSet<WaveKey>,
    with_pc: u64,
    with_source_line: u64,
    wave_starts: u64,
    has_journal: bool,
}

impl Extent {
    fn of(ui_folder: &Path, sidecar: Option<&Sidecar>) -> Self {
        let files = fs::read_dir(ui_folder).into_iter().flatten().flatten();
        let (listing, costs) = code::read_listing(ui_folder).unwrap_or_default();
        let (mut with_pc, mut with_source_line) = (0_u64, 0_u64);
        for (row, cost) in listing.rows.iter().zip(costs) {
            with_pc = with_pc.saturating_add(cost.hits);
            if row.frames().next().is_some() {
                with_source_line = with_source_line.saturating_add(cost.hits);
            }
        }
        let starts =
            sidecar.iter().flat_map(|sidecar| &sidecar.engines).flat_map(|engine| &engine.waves_by_cu);
        Self {
            waves: files.filter_map(|file| names::wave_key(file.file_name().to_str()?)).collect(),
            with_pc,
            with_source_line,
            wave_starts: starts.map(|&(_, count)| count).fold(0, u64::saturating_add),
            has_journal: sidecar.is_some_and(|sidecar| sidecar.dispatch.settings.is_some()),
        }
    }

    /// What `self` has and `new` lacks, in words.
    fn lost_in(&self, new: &Self, new_is_partial: bool) -> Option<String> {
        // Releases of rocprofv3 number a slot's waves differently, so names count only among chosen waves.
        let waves_left =
            if new_is_partial { self.waves.intersection(&new.waves).count() } else { new.waves.len() };
        let counts = [
            ("wave files", self.waves.len() as u64, waves_left as u64),
            ("instructions with a PC", self.with_pc, new.with_pc),
            ("instructions with a source line", self.with_source_line, new.with_source_line),
            ("wave starts", self.wave_starts, new.wave_starts),
        ];
        if let Some((what, old, new)) = counts.into_iter().find(|(_, old, new)| new < old) {
            return Some(format!(
                "it has {} {what}, of which {} would be left",
                thousands(old),
                thousands(new)
            ));
        }
        (self.has_journal && !new.has_journal)
            .then(|| "it knows the launch, whose journal is gone".to_owned())
    }
}

/// Refuses to put the UI folder `new` in the place of `old` if that would lose anything.
pub(crate) fn require_no_loss(old: &Path, new: &Path, new_sidecar: &Sidecar) -> Result<()> {
    let old_sidecar = Sidecar::beside(old).ok().flatten();
    let (before, after) = (Extent::of(old, old_sidecar.as_ref()), Extent::of(new, Some(new_sidecar)));
    let Some(loss) = before.lost_in(&after, new_sidecar.partial) else { return Ok(()) };
    Err(Code::BundleHasMore
        .error(format!("{} was not replaced: {loss}", old.display()))
        .hint("put back the raw files that are missing or cut, or write elsewhere with --output"))
}
