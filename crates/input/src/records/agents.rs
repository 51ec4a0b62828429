//! The SDK's description of an agent, as rocprofv3's files carry it.

use att_model::service::bit_fields::{CAPABILITY, FIRMWARE, SDMA_FIRMWARE, packed};
use att_model::{AgentProperties, Gpu, Process, Property, known};
use serde_json::Value;

/// The SDK's number for an agent that is a GPU.
pub(super) const GPU: u64 = 2;

/// Adds an agent from its JSON, unless that has no handle.
pub(super) fn add_record(process: &mut Process, record: &Value) {
    let (Some(handle), Some(fields)) = (record["id"]["handle"].as_u64(), record.as_object()) else { return };
    let mut agent = AgentProperties { handle, ..AgentProperties::default() };
    for (name, value) in fields {
        let number = match name.as_str() {
            "capability" => Some(packed(CAPABILITY, |field| value[field].as_u64())),
            "fw_version" => Some(packed(FIRMWARE, |field| value[field].as_u64())),
            "sdma_fw_version" => Some(packed(SDMA_FIRMWARE, |field| value[field].as_u64())),
            _ => None,
        };
        let text = || Some(Property::Text(value.as_str()?.to_owned()));
        agent.values.extend(
            value.as_u64().or(number).map(Property::Number).or_else(text).map(|it| (name.clone(), it)),
        );
        for axis in ["x", "y", "z"] {
            agent
                .values
                .extend(value[axis].as_u64().map(|size| (format!("{name}_{axis}"), Property::Number(size))));
        }
    }
    add(process, agent);
}

/// Adds an agent, and if it is a GPU, that too.
pub(super) fn add(process: &mut Process, agent: AgentProperties) {
    let number = |name| number(&agent, name).and_then(|value| u32::try_from(value).ok());
    let text = |name| match agent.values.get(name) {
        Some(Property::Text(text)) => known(text.clone()),
        _ => None,
    };
    if number("type").map(u64::from) == Some(GPU) {
        let gpu = Gpu {
            handle: agent.handle,
            index: number("logical_node_type_id").or(number("gpu_index")),
            node_id: number("node_id"),
            gfx_target: text("name"),
            name: text("product_name"),
            shader_engines: number("num_shader_banks").and_then(known),
            compute_units: number("cu_count").and_then(known),
            memory_bytes: None,
        };
        match process.gpus.iter_mut().take(MOST_AGENTS).find(|known| known.handle == gpu.handle) {
            Some(known) => *known = gpu,
            None => process.gpus.push(gpu),
        }
    }
    process.agents.push(agent);
}

/// No machine has more, and a search through more would be slow.
pub(super) const MOST_AGENTS: usize = 1024;

pub(super) fn number(agent: &AgentProperties, name: &str) -> Option<u64> {
    match agent.values.get(name)? {
        Property::Number(number) => Some(*number),
        Property::Text(_) => None,
    }
}
