//! The records and the health of a bundle's shader engines.

use std::collections::BTreeMap;

use att_model::{Code, EngineHealth, EngineRecords, Event};

use crate::Sidecar;

/// The records of each shader engine that any file has named so far.
#[derive(Debug, Default)]
pub(crate) struct Engines(BTreeMap<u32, EngineRecords>);

impl Engines {
    pub fn get(&mut self, shader_engine: u32) -> &mut EngineRecords {
        self.0.entry(shader_engine).or_insert_with(|| EngineRecords {
            health: EngineHealth { shader_engine, ..EngineHealth::default() },
            ..EngineRecords::default()
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = &EngineRecords> {
        self.0.values()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut EngineRecords> {
        self.0.values_mut()
    }

    /// Completes each engine's health: from the sidecar, or else from what the bundle shows.
    pub fn finish(mut self, sidecar: Option<&Sidecar>) -> Vec<EngineRecords> {
        self.0.values_mut().for_each(infer_health);
        for recorded in sidecar.iter().flat_map(|sidecar| &sidecar.engines) {
            let health = &mut self.get(recorded.shader_engine).health;
            let EngineHealth { waves, instructions, without_pc, .. } = *health;
            *health = EngineHealth { waves, instructions, without_pc, ..recorded.clone() };
        }
        self.0.into_values().collect()
    }
}

fn infer_health(engine: &mut EngineRecords) {
    let health = &mut engine.health;
    let mut starts = BTreeMap::new();
    for record in engine.occupancy.iter().filter(|record| record.start) {
        *starts.entry(record.cu).or_insert(0) += 1;
    }
    health.waves_by_cu = starts.into_iter().collect();
    let EngineHealth { shader_engine, without_pc, instructions, .. } = *health;
    if engine.events.iter().any(|event| event.kind == Event::PACKET_LOSS) {
        let message = format!("the GPU dropped trace packets on shader engine {shader_engine}");
        let hint = "trace again with fewer counters, a longer counter period or fewer SIMDs";
        health.problems.push(Code::DataLost.error(message).hint(hint));
    }
    if without_pc > 0 {
        let message = format!(
            "{} of {} instructions on shader engine {shader_engine} have no PC",
            att_model::thousands(without_pc),
            att_model::thousands(instructions)
        );
        let hint = "if you have the raw trace, `att-launch decode` tells why";
        health.problems.push(Code::OutOfStep.error(message).hint(hint));
    }
}
