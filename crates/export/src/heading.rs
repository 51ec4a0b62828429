//! How an export names and labels one dispatch.

use att_model::DispatchInfo;

use crate::tracks::TIME_UNIT;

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
    /// Names the dispatch at `position` by its id, or by its position too where ids repeat.
    pub fn name_among(dispatches: &[&DispatchInfo], position: usize) -> String {
        let info = dispatches[position];
        let namesakes = dispatches.iter().filter(|other| other.dispatch_id == info.dispatch_id).count();
        match (namesakes, info.rank, info.pid) {
            (1, ..) => format!("dispatch {}", info.dispatch_id),
            (_, Some(rank), _) => format!("#{} rank {rank} dispatch {}", position + 1, info.dispatch_id),
            (_, _, Some(pid)) => format!("#{} pid {pid} dispatch {}", position + 1, info.dispatch_id),
            _ => format!("#{} agent {} dispatch {}", position + 1, info.agent, info.dispatch_id),
        }
    }

    /// The kernel's name.
    pub fn kernel(&self) -> &str {
        self.info.kernel.as_deref().or(self.info.mangled_kernel.as_deref()).unwrap_or("unknown kernel")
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
            ("excerpt", self.excerpt.clone()),
            ("gfx_target", self.info.gfx_target.clone()),
            ("launch", self.info.launch.map(|launch| launch.to_string())),
            ("grid", self.info.grid.map(size)),
            ("workgroup", self.info.workgroup.map(size)),
            ("decoder", self.info.decoder.clone()),
        ];
        facts.into_iter().filter_map(|(name, text)| Some((name, text?))).collect()
    }
}
