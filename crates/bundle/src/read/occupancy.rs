//! `occupancy.json`: wave starts and ends, pipeline events and kernel launches.

use std::collections::BTreeMap;

use att_model::{CodeTable, DispatchRecord, Event, Occupancy, Pc, parse_integer};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::code::symbol;
use super::engines::Engines;
use crate::json::{Scan, Scanner};

/// The code object of an entry point that a bundle gives only by number. That number is its address.
const UNPLACED: u64 = u64::MAX;

/// Adds the file's records to `engines`, and returns the kernels' names by entry point.
pub(crate) fn parse(
    json: &mut Scanner<'_>,
    code: &CodeTable,
    engines: &mut Engines,
) -> Scan<BTreeMap<Pc, String>> {
    let (mut names, mut entries) = (BTreeMap::<u64, String>::new(), FxHashMap::default());
    json.object(|json, key| match (key, key.parse()) {
        ("dispatches", _) => json.numbered(|json, id| json.value().map(|name| _ = names.insert(id, name))),
        ("events", _) => json.numbered(|json, engine| events(json, engines, engine, &mut entries)),
        (_, Ok(engine)) => {
            let records = &mut engines.get(engine).occupancy;
            json.list(|json| record(json).map(|record| records.push(record)))
        }
        _ => json.skip(),
    })?;

    let labels = code.rows.iter().filter(|row| row.is_label());
    let labels: FxHashMap<_, _> = labels.rev().map(|label| (symbol(label), label.pc)).collect();
    let mut kernel_names = BTreeMap::new();
    for (id, name) in names {
        let spelled = spelled_pc(&name);
        let known = spelled.or_else(|| labels.get(name.as_str()).copied());
        let entry = *entries.entry(id).or_insert(known.unwrap_or(Pc::new(UNPLACED, id)));
        if spelled.is_none() {
            kernel_names.insert(entry, name);
        }
    }
    entries.entry(0).or_insert(Pc::NULL);
    for record in engines.iter_mut().flat_map(|engine| &mut engine.occupancy) {
        record.pc = entries.get(&record.pc.address).copied().unwrap_or(record.pc);
    }
    Ok(kernel_names)
}

/// Reads `3 / 0x1700`, the name of an entry point that has no symbol.
fn spelled_pc(name: &str) -> Option<Pc> {
    let (code_object, address) = name.split_once(" / ")?;
    Some(Pc::new(code_object.parse().ok()?, parse_integer(address).ok()?))
}

/// A row of 6 or 11 columns, or the single integer of the pre-release format.
fn record(json: &mut Scanner<'_>) -> Scan<Occupancy> {
    let [time, cu, simd, slot, start, kernel, me_id, pipe_id, is_ext, workgroup_id, cluster_id] =
        if json.peek() == Some(b'[') { json.row(6)? } else { unpack(json.integer()?) };
    Ok(Occupancy {
        pc: Pc::new(UNPLACED, json.fit("kernel id", kernel)?),
        time: json.clock(time)?,
        cu: json.fit("CU", cu)?,
        simd: json.fit("SIMD", simd)?,
        slot: json.fit("slot", slot)?,
        start: start != 0,
        me_id: json.fit("me_id", me_id)?,
        pipe_id: json.fit("pipe_id", pipe_id)?,
        is_ext: is_ext != 0,
        workgroup_id: json.fit("workgroup_id", workgroup_id)?,
        cluster_id: json.fit("cluster_id", cluster_id)?,
    })
}

/// From bit 0: kernel id (12 bits), SIMD (2), slot (4), start (1), CU (4), then the time in units of 8.
fn unpack(packed: i64) -> [i64; 11] {
    let field = |first: u32, bits: u32| (packed >> first) & ((1 << bits) - 1);
    [field(23, 41) * 8, field(19, 4), field(12, 2), field(14, 4), field(18, 1), field(0, 12), 0, 0, 0, 0, 0]
}

/// An object in `events`, of either kind.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    kind: String,
    time: i64,
    me_id: u8,
    pipe_id: u8,
    flags: u32,
    byte_offset: u64,
    r#type: u32,
    payload: u64,
    kernel_id: u64,
    entry_point: EntryPoint,
    user_sgprs: u16,
    vgprs: u32,
    sgprs: u32,
    lds_size: u32,
    thread_dim_x: u32,
    thread_dim_y: u32,
    thread_dim_z: u32,
    dispatch_pkt_addr: u64,
}

#[derive(Default, Deserialize)]
struct EntryPoint {
    code_object_id: u64,
    address: u64,
}

fn events(
    json: &mut Scanner<'_>,
    engines: &mut Engines,
    engine: u32,
    entries: &mut FxHashMap<u64, Pc>,
) -> Scan {
    let records = engines.get(engine);
    json.list(|json| {
        let entry: Entry = json.value()?;
        let Entry { me_id, pipe_id, byte_offset, payload, user_sgprs, vgprs, sgprs, lds_size, .. } = entry;
        let time = json.clock(entry.time)?;
        if entry.kind == "event" {
            let flags = json.fit("flags", entry.flags.into())?;
            records.events.push(Event {
                time,
                kind: entry.r#type,
                me_id,
                pipe_id,
                flags,
                payload,
                byte_offset,
            });
        } else if entry.kind == "dispatch" {
            let pc = Pc::new(entry.entry_point.code_object_id, entry.entry_point.address);
            entries.insert(entry.kernel_id, pc);
            records.dispatches.push(DispatchRecord {
                time,
                me_id,
                pipe_id,
                user_sgprs,
                flags: entry.flags,
                vgprs,
                sgprs,
                lds_size,
                thread_dim: [entry.thread_dim_x, entry.thread_dim_y, entry.thread_dim_z],
                packet_address: entry.dispatch_pkt_addr,
                byte_offset,
                entry: pc,
            });
        }
        Ok(())
    })
}
