//! `occupancy.json`: wave starts and ends on all CUs, dispatches and events.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use att_model::{DispatchRecord, Event, Occupancy, Pc, Result};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::names;
use crate::write::spill::Spill;
use crate::write::text::Text;

/// A spilled record: time (8 bytes), index of its entry point (4), and nine one-byte fields.
const RECORD: usize = 21;

/// One engine's records. Their kernel ids depend on earlier engines and dispatches, so they wait.
#[derive(Debug)]
pub(crate) struct OccupancyLog {
    shader_engine: u32,
    earlier: Vec<u8>,
    records: Spill,
    /// The entry points, as first met.
    entries: Vec<Pc>,
    entry_indices: FxHashMap<Pc, u32>,
    pub events: Vec<Event>,
    pub dispatches: Vec<DispatchRecord>,
}

impl OccupancyLog {
    pub fn new(shader_engine: u32, records: Spill) -> Self {
        let (earlier, entries, entry_indices, events, dispatches) = Default::default();
        Self { shader_engine, earlier, records, entries, entry_indices, events, dispatches }
    }

    pub fn size(&self) -> usize {
        self.records.len()
    }

    pub fn add(&mut self, records: &[Occupancy]) -> io::Result<()> {
        for record in records {
            let packed = self.pack(record);
            self.records.write_all(&packed)?;
        }
        Ok(())
    }

    pub fn add_earlier(&mut self, records: &[Occupancy]) {
        self.earlier = records.iter().flat_map(|record| self.pack(record)).collect();
    }

    fn pack(&mut self, record: &Occupancy) -> [u8; RECORD] {
        let Occupancy { pc, time, cu, simd, slot, start, me_id, pipe_id, is_ext, workgroup_id, cluster_id } =
            *record;
        let entry = *self.entry_indices.entry(pc).or_insert_with(|| {
            self.entries.push(pc);
            self.entries.len() as u32 - 1
        });
        let mut packed = [0; RECORD];
        packed[..8].copy_from_slice(&time.to_le_bytes());
        packed[8..12].copy_from_slice(&entry.to_le_bytes());
        packed[12..].copy_from_slice(&[
            cu,
            simd,
            slot,
            start.into(),
            me_id,
            pipe_id,
            is_ext.into(),
            workgroup_id,
            cluster_id,
        ]);
        packed
    }
}

/// The kernel ids of one process. They run on from one dispatch to the next.
#[derive(Debug)]
pub struct KernelNumbers {
    ids: FxHashMap<Pc, u32>,
    names: Vec<String>,
}

impl Default for KernelNumbers {
    fn default() -> Self {
        Self { ids: [(Pc::NULL, 0)].into_iter().collect(), names: vec![unnamed(Pc::NULL)] }
    }
}

fn unnamed(pc: Pc) -> String {
    format!("{} / {:#x}", pc.code_object, pc.address)
}

/// Gives an entry point as it is to be written, with its kernel's symbol.
pub(crate) type Identify<'a> = dyn Fn(Pc) -> (Pc, Option<String>) + Sync + 'a;

impl KernelNumbers {
    fn number(&mut self, pc: Pc, identify: &Identify<'_>) -> (Pc, u32) {
        let (pc, name) = identify(pc);
        let id = *self.ids.entry(pc).or_insert_with(|| {
            self.names.push(name.unwrap_or_else(|| unnamed(pc)));
            self.names.len() as u32 - 1
        });
        (pc, id)
    }

    /// Numbers the entry points of a dispatch, whose `logs` are by ascending engine.
    pub(crate) fn extend(&mut self, logs: &[&OccupancyLog], identify: &Identify<'_>) -> Kernels {
        let launched = logs.iter().flat_map(|log| &log.dispatches).map(|dispatch| dispatch.entry);
        let mut by_entry = FxHashMap::default();
        for pc in logs.iter().flat_map(|log| log.entries.iter().copied()).chain(launched) {
            by_entry.entry(pc).or_insert_with(|| self.number(pc, identify));
        }
        Kernels { by_entry, names: self.names.clone() }
    }
}

/// The kernel ids as they stand after one dispatch.
#[derive(Debug)]
pub(crate) struct Kernels {
    by_entry: FxHashMap<Pc, (Pc, u32)>,
    names: Vec<String>,
}

/// Writes the file. `logs` are in the order of their keys.
pub(crate) fn write(ui_folder: &Path, logs: &mut [&mut OccupancyLog], kernels: &Kernels) -> Result<()> {
    Text::file(&ui_folder.join(names::OCCUPANCY), |text| {
        text.push("{");
        for log in logs.iter_mut().filter(|log| !log.entries.is_empty()) {
            let ids: Vec<u32> = log.entries.iter().map(|pc| kernels.by_entry[pc].1).collect();
            text.push(format!(r#""{}":["#, log.shader_engine));
            write_rows(text, &log.earlier, &ids);
            write_rows(text, &log.records.finish()?, &ids);
            text.end_list();
            text.push(",");
        }
        text.push(r#""dispatches":"#);
        let names = kernels.names.iter().enumerate().map(|(id, name)| (id.to_string(), name));
        text.json(&names.collect::<BTreeMap<_, _>>());
        text.push(r#","events":{"#);
        let eventful = logs.iter().filter(|log| !log.events.is_empty() || !log.dispatches.is_empty());
        for (position, log) in eventful.enumerate() {
            text.push(format!(r#"{}"{}":["#, if position > 0 { "," } else { "" }, log.shader_engine));
            write_events(text, log, kernels);
        }
        text.push(
            r#"},"occupancy_fields":["time","cu","simd","wave_id","start","kernel_id","me_id","pipe_id","#,
        );
        text.push(format!(r#""is_ext","workgroup_id","cluster_id"],"version":"{}"}}"#, names::VERSION));
        Ok(())
    })
}

fn write_rows(text: &mut Text<impl Write>, packed: &[u8], kernel_ids: &[u32]) {
    text.rows(packed.as_chunks::<RECORD>().0, |line, record| {
        let (time, rest) = record.split_first_chunk().expect("a whole record");
        let (entry, fields) = rest.split_first_chunk().expect("a whole record");
        line.number(i64::from_le_bytes(*time));
        fields[..4].iter().for_each(|&field| line.number(field));
        line.number(kernel_ids[u32::from_le_bytes(*entry) as usize]);
        fields[4..].iter().for_each(|&field| line.number(field));
    });
}

fn write_events(text: &mut Text<impl Write>, log: &OccupancyLog, kernels: &Kernels) {
    // By time, and a dispatch before an event of the same time.
    let dispatches = log.dispatches.iter().enumerate().map(|(index, dispatch)| (dispatch.time, false, index));
    let mut order: Vec<_> = dispatches
        .chain(log.events.iter().enumerate().map(|(index, event)| (event.time, true, index)))
        .collect();
    order.sort_unstable();
    for (_, is_event, index) in order {
        if is_event {
            text.json(&EventObject::new(&log.events[index]));
        } else {
            text.json(&DispatchObject::new(&log.dispatches[index], kernels));
        }
        text.push(",");
    }
    text.end_list();
}

// The fields of these objects stand in the byte order of their names, as in rocprofv3's files.

#[derive(Serialize)]
struct EventObject {
    #[serde(skip_serializing_if = "Option::is_none")]
    barrier_id: Option<u64>,
    byte_offset: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    cluster_id: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code_object_id: Option<u64>,
    flags: u16,
    kind: &'static str,
    me_id: u8,
    payload: u64,
    pipe_id: u8,
    time: i64,
    r#type: u32,
}

impl EventObject {
    fn new(event: &Event) -> Self {
        let Event { time, kind, me_id, pipe_id, flags, payload, byte_offset } = *event;
        let code_object_id =
            [Event::CODE_OBJECT_LOAD, Event::CODE_OBJECT_UNLOAD].contains(&kind).then_some(payload);
        let barrier = (kind == Event::CLUSTER_BARRIER).then_some((payload & 0xFFFF_FFFF, payload >> 32));
        let (cluster_id, barrier_id) = barrier.unzip();
        Self {
            barrier_id,
            byte_offset,
            cluster_id,
            code_object_id,
            flags,
            kind: "event",
            me_id,
            payload,
            pipe_id,
            time,
            r#type: kind,
        }
    }
}

#[derive(Serialize)]
struct EntryPoint {
    address: u64,
    code_object_id: u64,
}

#[derive(Serialize)]
struct DispatchObject<'a> {
    byte_offset: u64,
    dispatch_pkt_addr: u64,
    entry_point: EntryPoint,
    flags: u32,
    kernel_id: u32,
    kernel_name: &'a str,
    kind: &'static str,
    lds_size: u32,
    me_id: u8,
    pipe_id: u8,
    sgprs: u32,
    thread_dim_x: u32,
    thread_dim_y: u32,
    thread_dim_z: u32,
    time: i64,
    user_sgprs: u16,
    vgprs: u32,
}

impl<'a> DispatchObject<'a> {
    fn new(dispatch: &DispatchRecord, kernels: &'a Kernels) -> Self {
        let (entry, kernel_id) = kernels.by_entry[&dispatch.entry];
        Self {
            byte_offset: dispatch.byte_offset,
            dispatch_pkt_addr: dispatch.packet_address,
            entry_point: EntryPoint { address: entry.address, code_object_id: entry.code_object },
            flags: dispatch.flags,
            kernel_id,
            kernel_name: &kernels.names[kernel_id as usize],
            kind: "dispatch",
            lds_size: dispatch.lds_size,
            me_id: dispatch.me_id,
            pipe_id: dispatch.pipe_id,
            sgprs: dispatch.sgprs,
            thread_dim_x: dispatch.thread_dim[0],
            thread_dim_y: dispatch.thread_dim[1],
            thread_dim_z: dispatch.thread_dim[2],
            time: dispatch.time,
            user_sgprs: dispatch.user_sgprs,
            vgprs: dispatch.vgprs,
        }
    }
}
