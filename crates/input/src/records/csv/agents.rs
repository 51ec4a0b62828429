//! The tables that describe a machine's agents, and the names by which other tables call them.

use std::path::Path;

use att_model::{AgentProperties, Gpu, Process, Property, Result};

use super::table::{Cells, Column, Table};
use crate::records::agents::{self, GPU, MOST_AGENTS};
use crate::records::table_kind::Kind;
use crate::sheet::whole_number;

/// The SDK's number for an agent that is a CPU.
const CPU: u64 = 1;
/// The handles of GPUs that are only known as `GPU 0` start here, beyond any node's number.
const FIRST_UNPLACED: u64 = 1 << 16;
const TEXTS: [&str; 4] = ["name", "vendor_name", "product_name", "model_name"];

/// The Compute Profiler's columns, each with the SDK's name.
const SYSTEM_COLUMNS: [(&str, &str); 7] = [
    ("gpu_arch", "name"),
    ("gpu_model", "product_name"),
    ("cu_per_gpu", "cu_count"),
    ("se_per_gpu", "num_shader_banks"),
    ("num_xcd", "num_xcc"),
    ("max_sclk", "max_engine_clk_fcompute"),
    ("wave_size", "wave_front_size"),
];

/// What a table says of the machine. An agent's handle is its logical node id.
#[derive(Debug, Clone, Default)]
pub(super) struct Machine {
    agents: Vec<AgentProperties>,
    /// What holds for whichever GPU was used.
    any_gpu: Option<AgentProperties>,
}

impl Machine {
    pub fn read(path: &Path) -> Result<Self> {
        let (mut table, mut machine) = (Table::open(path)?, Self::default());
        while let Some(cells) = table.next_row()?.filter(|_| machine.agents.len() < MOST_AGENTS) {
            match cells.layout.kind {
                Kind::System => machine.any_gpu = Some(system(cells)),
                _ => machine.add(cells)?,
            }
        }
        Ok(machine)
    }

    fn add(&mut self, cells: Cells<'_>) -> Result<()> {
        let header = &cells.layout.header;
        let node = header.column("Logical_Node_Id").or(header.column("Node_Id"));
        let handle =
            whole_number(cells.row.text(node)).ok_or_else(|| cells.wrong(node, "is no whole number"))?;
        let mut agent = AgentProperties { handle, ..AgentProperties::default() };
        for (title, cell) in header.titles.iter().zip(cells.row.cells()) {
            let name = title.to_ascii_lowercase().replace([' ', '-'], "_");
            agent.values.extend(property(&name, cell).map(|value| (name, value)));
        }
        let kind =
            if cells.row.text(header.column("Agent_Type")).eq_ignore_ascii_case("GPU") { GPU } else { CPU };
        let index = self.of_type(kind).count() as u64;
        agent.values.extend(
            [("type", kind), ("logical_node_type_id", index)]
                .map(|(name, it)| (name.into(), Property::Number(it))),
        );
        // A table of several processes lists the machine once for each.
        if self.agents.iter().all(|known| known.handle != handle) {
            self.agents.push(agent);
        }
        Ok(())
    }

    fn of_type(&self, kind: u64) -> impl Iterator<Item = &AgentProperties> {
        self.agents.iter().filter(move |agent| agents::number(agent, "type") == Some(kind))
    }

    /// The handle of the agent that a cell calls `Agent 2`, `GPU 0`, `CPU 1` or just `2`.
    pub fn handle(&self, cells: Cells<'_>, column: Column) -> Result<Option<u64>> {
        let cell = cells.text(column);
        let digits = cell.trim_start_matches(|letter: char| letter.is_alphabetic()).trim_start();
        // `rocpd convert` gives a free a quote for its agent.
        if matches!(cell, "" | "\"") {
            return Ok(None);
        }
        let number =
            whole_number(digits).ok_or_else(|| cells.wrong(cells.layout.position(column), "is no agent"))?;
        let nth = |kind| self.of_type(kind).nth(number as usize).map(|agent| agent.handle);
        Ok(match cell.get(..3).map(str::to_ascii_uppercase).as_deref() {
            Some("GPU") => nth(GPU).or(Some(FIRST_UNPLACED.saturating_add(number))),
            Some("CPU") => nth(CPU),
            _ => Some(number),
        })
    }

    /// Gives a process its agents. `used` are the GPUs that ran something.
    pub fn describe(&self, process: &mut Process, used: impl Iterator<Item = u64>) {
        self.agents.iter().for_each(|agent| agents::add(process, agent.clone()));
        let mut used: Vec<u64> = used.filter(|&handle| process.gpu(handle).is_none()).collect();
        used.sort_unstable();
        for handle in used.into_iter().take(MOST_AGENTS) {
            let index = handle.checked_sub(FIRST_UNPLACED).and_then(|index| index.try_into().ok());
            let node_id = handle.try_into().ok().filter(|_| index.is_none());
            match &self.any_gpu {
                Some(gpu) => agents::add(process, AgentProperties { handle, ..gpu.clone() }),
                None => process.gpus.push(Gpu { handle, index, node_id, ..Gpu::default() }),
            }
        }
    }
}

fn property(name: &str, cell: &str) -> Option<Property> {
    if name == "name" && cell.to_ascii_lowercase().starts_with("gfx") {
        Some(Property::Text(cell.to_ascii_lowercase()))
    } else if TEXTS.contains(&name) {
        Some(Property::Text(cell.to_owned()))
    } else {
        whole_number(cell).map(Property::Number)
    }
}

fn system(cells: Cells<'_>) -> AgentProperties {
    let known = SYSTEM_COLUMNS.into_iter().filter_map(|(title, name)| {
        Some((name.to_owned(), property(name, cells.row.text(cells.layout.header.column(title)))?))
    });
    AgentProperties { handle: 0, values: known.chain([("type".into(), Property::Number(GPU))]).collect() }
}
