//! The numbers by which JSON's records name their kinds, operations and counter instances.

use std::collections::BTreeMap;

use att_model::service::CounterValue;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::records::subject::Subject;

/// The SDK's kinds in the order of their numbers, which some scripts know by heart.
const KINDS: &str = "NONE HSA_CORE_API HSA_AMD_EXT_API HSA_IMAGE_EXT_API HSA_FINALIZE_EXT_API HIP_RUNTIME_API
    HIP_COMPILER_API MARKER_CORE_API MARKER_CONTROL_API MARKER_NAME_API MEMORY_COPY KERNEL_DISPATCH SCRATCH_MEMORY
    CORRELATION_ID_RETIREMENT RCCL_API OMPT MEMORY_ALLOCATION RUNTIME_INITIALIZATION ROCDECODE_API ROCJPEG_API
    HIP_STREAM HIP_RUNTIME_API_EXT HIP_COMPILER_API_EXT ROCDECODE_API_EXT KFD_EVENT_PAGE_MIGRATE KFD_EVENT_PAGE_FAULT
    KFD_EVENT_QUEUE KFD_EVENT_UNMAP_FROM_GPU KFD_EVENT_DROPPED_EVENTS KFD_PAGE_MIGRATE KFD_PAGE_FAULT KFD_QUEUE
    MARKER_CORE_RANGE_API";

/// The operations whose numbers never change: their kind, what their names start with, and how they end.
/// Those of the APIs change with each release, and are numbered as they come.
const OPERATIONS: [(&str, &str, &str); 5] = [
    ("KERNEL_DISPATCH", "KERNEL_DISPATCH_", "NONE ENQUEUE COMPLETE"),
    ("MEMORY_COPY", "MEMORY_COPY_", "NONE HOST_TO_HOST HOST_TO_DEVICE DEVICE_TO_HOST DEVICE_TO_DEVICE"),
    ("MEMORY_ALLOCATION", "MEMORY_ALLOCATION_", "NONE ALLOCATE VMEM_ALLOCATE FREE VMEM_FREE"),
    ("SCRATCH_MEMORY", "SCRATCH_MEMORY_", "NONE ALLOC FREE ASYNC_RECLAIM"),
    ("MARKER_CORE_RANGE_API", "roctx", "MarkA ThreadRangeA ProcessRangeA GetThreadId"),
];

/// The SDK's id and name for each part of a [place](CounterValue::place).
const DIMENSIONS: [(u8, &str); 6] = [
    (1, "DIMENSION_XCC"),
    (2, "DIMENSION_AID"),
    (3, "DIMENSION_SHADER_ENGINE"),
    (5, "DIMENSION_SHADER_ARRAY"),
    (6, "DIMENSION_WGP"),
    (7, "DIMENSION_INSTANCE"),
];

/// Names, numbered as they come.
#[derive(Debug, Default)]
struct Numbered(FxHashMap<Box<str>, usize>);

impl Numbered {
    fn number(&mut self, name: &str) -> usize {
        if let Some(&number) = self.0.get(name) {
            return number;
        }
        self.0.insert(name.into(), self.0.len());
        self.0.len() - 1
    }

    fn in_order(&self) -> Vec<&str> {
        let mut names = vec![""; self.0.len()];
        self.0.iter().for_each(|(name, &number)| names[number] = name);
        names
    }
}

/// What the records have shown of a counter.
#[derive(Debug)]
struct SeenCounter {
    agent: u64,
    /// The id of each instance, by its place.
    instances: BTreeMap<[u16; 6], u64>,
}

/// The numbers of one process.
#[derive(Debug, Default)]
pub struct Strings {
    kinds: Numbered,
    operations: BTreeMap<usize, Numbered>,
    counters: BTreeMap<u64, SeenCounter>,
    instances: u64,
}

impl Strings {
    pub fn new() -> Self {
        let mut strings = Self::default();
        for kind in KINDS.split_whitespace() {
            strings.kinds.number(kind);
        }
        for (kind, start, endings) in OPERATIONS {
            for ending in endings.split(' ') {
                strings.operation(kind, &format!("{start}{ending}"));
            }
        }
        strings
    }

    /// The numbers of a kind and of one of its operations.
    pub fn operation(&mut self, kind: &str, operation: &str) -> (usize, usize) {
        let kind = self.kinds.number(kind);
        (kind, self.operations.entry(kind).or_default().number(operation))
    }

    /// The id of a value's instance; 0 if its place is unknown.
    pub fn instance(&mut self, agent: u64, value: &CounterValue) -> u64 {
        let counter =
            self.counters.entry(value.counter).or_insert(SeenCounter { agent, instances: BTreeMap::new() });
        let Some(place) = value.place else { return 0 };
        *counter.instances.entry(place).or_insert_with(|| {
            self.instances += 1;
            self.instances
        })
    }

    pub fn kinds(&self) -> Value {
        let describe = |(number, kind)| {
            let operations = self.operations.get(&number).map(Numbered::in_order).unwrap_or_default();
            json!({"kind": kind, "operations": operations})
        };
        self.kinds.in_order().into_iter().enumerate().map(describe).collect()
    }

    /// The counters that have values.
    pub fn counters(&self, subject: &Subject<'_>) -> Value {
        self.counters.iter().map(|(&id, seen)| seen.describe(id, subject)).collect()
    }
}

impl SeenCounter {
    fn describe(&self, id: u64, subject: &Subject<'_>) -> Value {
        let info = subject.process.counters.get(&id).cloned().unwrap_or_default();
        let mut dimensions = Vec::new();
        for (part, (id, name)) in DIMENSIONS.into_iter().enumerate() {
            let size = self.instances.keys().map(|place| u32::from(place[part]) + 1).max();
            dimensions.extend(size.map(|size| json!({"id": id, "instance_size": size, "name": name})));
        }
        let mut instances = Vec::new();
        for (place, instance) in &self.instances {
            let parts = DIMENSIONS.iter().zip(place);
            let parts: Value =
                parts.map(|((_, name), index)| json!({"dimension_name": name, "index": index})).collect();
            instances.push(json!({"instance_id": instance, "counter_id": id, "dimensions": parts}));
        }
        json!({
            "agent_id": {"handle": self.agent}, "id": {"handle": id}, "name": subject.counter_name(id),
            "is_constant": 0, "is_derived": u8::from(info.expression.is_some()),
            "description": info.description.unwrap_or_default(), "block": info.block.unwrap_or_default(),
            "expression": info.expression.unwrap_or_default(), "dimensions": dimensions, "instances": instances,
        })
    }
}

pub fn dimension_ids() -> Value {
    DIMENSIONS.iter().map(|(id, name)| json!({"id": id, "name": name})).collect()
}
