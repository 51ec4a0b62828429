//! The GPUs and CPUs of a process, as rocprofv3 describes and numbers them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use att_model::{Gpu, Process, Property};

use super::settings::AgentIndex;

/// The columns of `agent_info`. In lower case, each is the name of a property.
#[rustfmt::skip]
pub const COLUMNS: [&str; 53] = [
    "Node_Id", "Logical_Node_Id", "Agent_Type", "Cpu_Cores_Count", "Simd_Count", "Cpu_Core_Id_Base", "Simd_Id_Base",
    "Max_Waves_Per_Simd", "Lds_Size_In_Kb", "Gds_Size_In_Kb", "Num_Gws", "Wave_Front_Size", "Num_Xcc", "Cu_Count",
    "Array_Count", "Num_Shader_Banks", "Simd_Arrays_Per_Engine", "Cu_Per_Simd_Array", "Simd_Per_Cu",
    "Max_Slots_Scratch_Cu", "Gfx_Target_Version", "Vendor_Id", "Device_Id", "Location_Id", "Domain",
    "Drm_Render_Minor", "Num_Sdma_Engines", "Num_Sdma_Xgmi_Engines", "Num_Sdma_Queues_Per_Engine", "Num_Cp_Queues",
    "Max_Engine_Clk_Ccompute", "Max_Engine_Clk_Fcompute", "Sdma_Fw_Version", "Fw_Version", "Capability",
    "Cu_Per_Engine", "Max_Waves_Per_Cu", "Family_Id", "Workgroup_Max_Size", "Grid_Max_Size", "Local_Mem_Size",
    "Hive_Id", "Gpu_Id", "Workgroup_Max_Dim_X", "Workgroup_Max_Dim_Y", "Workgroup_Max_Dim_Z", "Grid_Max_Dim_X",
    "Grid_Max_Dim_Y", "Grid_Max_Dim_Z", "Name", "Vendor_Name", "Product_Name", "Model_Name",
];

/// A GPU or a CPU, with all that the process says of it.
#[derive(Debug, Default)]
pub struct Agent {
    pub handle: u64,
    pub is_gpu: bool,
    /// Its place among those of its kind.
    pub type_index: Option<u64>,
    pub values: BTreeMap<String, Property>,
    /// Such as `Agent 2`.
    label: String,
}

impl Agent {
    pub fn number(&self, name: &str) -> Option<u64> {
        match self.values.get(name)? {
            Property::Number(number) => Some(*number),
            Property::Text(_) => None,
        }
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        match self.values.get(name)? {
            Property::Text(text) => Some(text),
            Property::Number(_) => None,
        }
    }

    pub fn kind(&self) -> &'static str {
        if self.is_gpu { "GPU" } else { "CPU" }
    }

    /// Its node, or else its handle.
    pub fn absolute_index(&self) -> u64 {
        self.number("node_id").unwrap_or(self.handle)
    }

    pub fn relative_index(&self) -> u64 {
        self.number("logical_node_id").unwrap_or(self.absolute_index())
    }

    /// Whether every column of `agent_info` is known.
    pub fn is_whole(&self) -> bool {
        COLUMNS.iter().all(|column| self.values.contains_key(&column.to_lowercase()))
    }

    /// Adds what the properties do not say.
    fn learn(&mut self, gpu: &Gpu) {
        self.is_gpu = true;
        self.type_index = self.type_index.or(gpu.index.map(u64::from));
        let number = |value: Option<u32>| value.map(|value| Property::Number(value.into()));
        let facts = [
            ("node_id", number(gpu.node_id)),
            ("cu_count", number(gpu.compute_units)),
            ("num_shader_banks", number(gpu.shader_engines)),
            ("name", gpu.gfx_target.clone().map(Property::Text)),
            ("product_name", gpu.name.clone().map(Property::Text)),
        ];
        for (name, value) in facts {
            if let Some(value) = value {
                self.values.entry(name.to_owned()).or_insert(value);
            }
        }
    }
}

/// The agents of a process.
#[derive(Debug)]
pub struct Agents {
    by_node: Vec<Agent>,
    /// Their places there, by handle.
    places: BTreeMap<u64, usize>,
}

impl Agents {
    pub fn new(process: &Process, index: AgentIndex) -> Self {
        const SDK_TYPE_GPU: u64 = 2;
        let mut agents = BTreeMap::new();
        for properties in &process.agents {
            let mut agent =
                Agent { handle: properties.handle, values: properties.values.clone(), ..Agent::default() };
            let kind = agent.text("agent_type").or(agent.text("type"));
            agent.is_gpu = kind == Some("GPU") || agent.number("type") == Some(SDK_TYPE_GPU);
            agent.type_index = agent.number("logical_node_type_id");
            agents.insert(agent.handle, agent);
        }
        for gpu in &process.gpus {
            agents.entry(gpu.handle).or_insert(Agent { handle: gpu.handle, ..Agent::default() }).learn(gpu);
        }
        let mut by_node: Vec<_> = agents.into_values().collect();
        by_node.sort_by_key(Agent::absolute_index);

        let (mut gpus, mut cpus) = (0.., 0..);
        for agent in &mut by_node {
            let place = if agent.is_gpu { gpus.next() } else { cpus.next() };
            // Only the SDK's list has every agent, so only there can they be counted.
            agent.type_index = agent.type_index.or(place.filter(|_| !process.agents.is_empty()));
            agent.values.insert("agent_type".to_owned(), Property::Text(agent.kind().to_owned()));
            agent.label = match (index, agent.type_index) {
                (AgentIndex::TypeRelative, Some(place)) => format!("{} {place}", agent.kind()),
                (AgentIndex::Absolute, _) => format!("Agent {}", agent.absolute_index()),
                _ => format!("Agent {}", agent.relative_index()),
            };
        }
        let places = by_node.iter().enumerate().map(|(place, agent)| (agent.handle, place)).collect();
        Self { by_node, places }
    }

    pub fn all(&self) -> &[Agent] {
        &self.by_node
    }

    pub fn get(&self, handle: u64) -> Option<&Agent> {
        self.places.get(&handle).map(|&place| &self.by_node[place])
    }

    /// Such as `Agent 2`; empty for none. One that is not listed goes by its handle.
    pub fn label(&self, handle: impl Into<Option<u64>>) -> Cow<'_, str> {
        let Some(handle) = handle.into() else { return "".into() };
        self.get(handle).map_or_else(|| format!("Agent {handle}").into(), |agent| agent.label.as_str().into())
    }

    /// `GPU`, `CPU`, or rocprofv3's word for neither.
    pub fn kind(&self, handle: impl Into<Option<u64>>) -> &'static str {
        handle.into().and_then(|handle| self.get(handle)).map_or("UNK", Agent::kind)
    }
}
