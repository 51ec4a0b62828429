//! The SDK's record of an agent, as JSON.

use att_model::Property;
use att_model::service::bit_fields::{self, CAPABILITY, FIRMWARE, Layout, SDMA_FIRMWARE};
use serde_json::{Value, json};

use crate::records::agents::{Agent, COLUMNS};

/// What is unknown is left out. The lists of memory banks, caches and links are never kept, and so are empty.
pub fn agent(agent: &Agent) -> Value {
    let mut record = json!({
        "size": 312, "id": {"handle": agent.handle}, "type": if agent.is_gpu { 2 } else { 1 },
        "mem_banks_count": 0, "caches_count": 0, "io_links_count": 0, "mem_banks": [], "caches": [], "io_links": [],
    });
    if let Some(index) = agent.type_index {
        record["logical_node_type_id"] = index.into();
        record["gpu_index"] = if agent.is_gpu { index.into() } else { (-1).into() };
    }
    for name in COLUMNS.map(str::to_lowercase) {
        let Some(value) = agent.values.get(&name) else { continue };
        match (name.as_str(), value, name.split_once("_dim_")) {
            ("agent_type", ..) => {}
            ("capability", &Property::Number(word), _) => record[&name] = spelled_out(CAPABILITY, word),
            ("fw_version", &Property::Number(word), _) => record[&name] = spelled_out(FIRMWARE, word),
            ("sdma_fw_version", &Property::Number(word), _) => {
                record[&name] = spelled_out(SDMA_FIRMWARE, word)
            }
            (_, _, Some((size, axis))) => record[format!("{size}_dim")][axis] = json!(value),
            _ => record[&name] = json!(value),
        }
    }
    record
}

fn spelled_out(layout: Layout, word: u64) -> Value {
    bit_fields::fields(layout, word).collect()
}
