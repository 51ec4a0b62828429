//! What a decode made.

use std::path::{Path, PathBuf};

use att_bundle::names::BundleName;
use att_bundle::{RowCost, Sidecar};
use att_model::{Code, CodeTable, DispatchInfo, EngineHealth, Error, Pc};
use serde::Serialize;

use crate::{CopiedSource, RawDispatch};

const HOTTEST: usize = 5;

pub(super) fn bundle_name(dispatch: &RawDispatch) -> BundleName {
    BundleName { agent: dispatch.info.gpu.handle, dispatch: dispatch.info.launch.dispatch_id }
}

/// What a decode made.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Decoded {
    /// The dispatches, by process and id.
    pub dispatches: Vec<DecodedDispatch>,
    /// What went wrong apart from the problems of single engines.
    pub warnings: Vec<Error>,
}

impl Decoded {
    /// Adds the result of another part of the same capture.
    pub fn absorb(&mut self, part: Self) {
        self.dispatches.extend(part.dispatches);
        self.warnings.extend(part.warnings);
    }

    /// The first warning that a bundle was not replaced, as it holds more than the new one would.
    pub fn refusal(&self) -> Option<&Error> {
        self.warnings.iter().find(|warning| warning.code == Code::BundleHasMore)
    }
}

/// The bundle of one dispatch.
#[derive(Debug, Clone, Default, Serialize)]
pub struct DecodedDispatch {
    /// The dispatch.
    #[serde(flatten)]
    pub info: DispatchInfo,
    /// The folder that the viewer opens.
    #[serde(serialize_with = "att_model::serialize_path")]
    pub folder: PathBuf,
    /// The statistics beside it.
    #[serde(serialize_with = "att_model::serialize_path")]
    pub stats_csv: PathBuf,
    /// How each shader engine decoded. Empty for a kept bundle that is not ours.
    pub engines: Vec<EngineHealth>,
    /// The instructions that ran, as a report counts them: a barrier once, and no context switch.
    /// Unknown for a kept bundle.
    #[serde(skip)]
    pub executions: Option<u64>,
    /// The bundle was there already, and was left alone.
    pub kept: bool,
    /// No bundle was written, as nothing could be read; the engines' problems say why.
    pub failed: bool,
    /// Some or all wave files were left out on request.
    pub partial: bool,
    /// Whether any code that ran has a source line; unknown for a kept bundle, or if none ran.
    pub has_source_lines: Option<bool>,
    /// The source files that were copied into the bundle. Empty for a kept bundle.
    pub sources: Vec<CopiedSource>,
    /// Those that the code names, but that were not found or are not what was compiled.
    pub sources_missing: Vec<String>,
    /// The instructions with the most latency, most first. Empty for a kept bundle.
    pub hottest: Vec<HotRow>,
}

/// An instruction, with what it cost.
#[derive(Debug, Clone, Serialize)]
pub struct HotRow {
    /// Where it is.
    #[serde(flatten)]
    pub pc: Pc,
    /// Its text.
    pub instruction: String,
    /// Its source position, innermost frame first.
    pub source: String,
    /// Its sums.
    #[serde(flatten)]
    pub cost: RowCost,
    /// Its part of the latency of all instructions, from 0 to 1.
    pub latency_share: f64,
}

impl DecodedDispatch {
    fn new(sidecar: Sidecar, output: &Path) -> Self {
        let name =
            BundleName { agent: sidecar.dispatch.gpu.handle, dispatch: sidecar.dispatch.launch.dispatch_id };
        let (folder, stats_csv) = (output.join(name.folder()), output.join(name.stats_csv()));
        Self {
            info: sidecar.dispatch,
            folder,
            stats_csv,
            engines: sidecar.engines,
            partial: sidecar.partial,
            ..Self::default()
        }
    }

    pub(super) fn kept(raw: &RawDispatch, output: &Path) -> Self {
        let sidecar = Sidecar::beside(&output.join(bundle_name(raw).folder())).ok().flatten();
        Self {
            kept: true,
            ..Self::new(
                sidecar.unwrap_or_else(|| Sidecar { dispatch: raw.info.clone(), ..Sidecar::default() }),
                output,
            )
        }
    }

    pub(super) fn written(sidecar: Sidecar, output: &Path, code: &CodeTable, costs: &[RowCost]) -> Self {
        let mut executed: Vec<_> = code.rows.iter().zip(costs).filter(|(_, cost)| cost.hits > 0).collect();
        executed.sort_by_key(|(_, cost)| std::cmp::Reverse(cost.latency));
        let total = executed.iter().map(|(_, cost)| cost.latency).sum::<i64>().max(1);
        let hottest = executed.iter().take(HOTTEST).map(|&(row, &cost)| HotRow {
            pc: row.pc,
            instruction: row.text.clone(),
            source: row.source.clone(),
            cost,
            latency_share: cost.latency as f64 / total as f64,
        });
        let has_source_lines =
            (!executed.is_empty()).then(|| executed.iter().any(|(row, _)| !row.source.is_empty()));
        Self { has_source_lines, hottest: hottest.collect(), ..Self::new(sidecar, output) }
    }

    /// Its waves with instructions.
    pub fn waves(&self) -> u64 {
        self.engines.iter().map(|engine| engine.waves).sum()
    }

    /// Their instruction records, of which a gfx9 barrier has two.
    pub fn instructions(&self) -> u64 {
        self.engines.iter().map(|engine| engine.instructions).sum()
    }

    /// The problems of all its engines.
    pub fn problems(&self) -> impl Iterator<Item = &Error> {
        self.engines.iter().flat_map(|engine| &engine.problems)
    }
}
