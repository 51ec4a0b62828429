//! How an export names and labels one dispatch.

use std::collections::BTreeSet;

use att_model::DispatchInfo;

use crate::layout::TIME_UNIT;

/// One dispatch of an export.
#[derive(Debug, Clone)]
pub struct Heading {
    pub info: DispatchInfo,
    /// A short name that no other dispatch of the export has.
    pub name: String,
    /// What was left out, if anything was.
    pub excerpt: Option<String>,
}

impl Heading {
    /// Names dispatches by their ids or, if those repeat, by their positions and runs or processes too.
    pub fn names(dispatches: &[&DispatchInfo]) -> Vec<String> {
        let ids: BTreeSet<_> = dispatches.iter().map(|info| info.launch.dispatch_id).collect();
        let name = |(number, info): (usize, &&DispatchInfo)| {
            let owner = match (&info.run_folder, info.rank, info.pid) {
                _ if ids.len() == dispatches.len() => String::new(),
                (Some(folder), ..) => format!("#{number} {folder} "),
                (None, Some(rank), _) => format!("#{number} rank {rank} "),
                (None, None, Some(pid)) => format!("#{number} pid {pid} "),
                (None, None, None) => format!("#{number} agent {} ", info.gpu.handle),
            };
            format!("{owner}dispatch {}", info.launch.dispatch_id)
        };
        (1..).zip(dispatches).map(name).collect()
    }

    /// `text`, with the label of a trace that is not straight from a GPU.
    pub fn labelled(&self, text: &str) -> String {
        self.info.origin.label().map_or_else(|| text.to_owned(), |label| format!("{text} [{label}]"))
    }

    /// What a timeline's reader must know about the dispatch, by name.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let size = |[x, y, z]: [u32; 3]| format!("{x} x {y} x {z}");
        let facts = [
            ("time_unit", Some(format!("{TIME_UNIT}; each shader engine has its own zero"))),
            ("origin", self.info.origin.label().map(str::to_owned)),
            ("run", self.info.run_folder.clone()),
            ("excerpt", self.excerpt.clone()),
            ("gfx_target", self.info.gpu.gfx_target.clone()),
            ("launch", self.info.launch.number.map(|launch| launch.to_string())),
            ("grid", self.info.launch.shape.grid.map(size)),
            ("workgroup", self.info.launch.shape.workgroup.map(size)),
            ("decoder", self.info.decoder.clone()),
        ];
        facts.into_iter().filter_map(|(name, text)| Some((name, text?))).collect()
    }
}
