//! The files of samples: counters, the constant-rate clock and shader data.

use att_model::{CounterSample, Realtime, ShaderData};
use serde::Deserialize;

use super::engines::Engines;
use crate::json::{Scan, Scanner};

/// Calls `each` with the rows under `key`, and checks them against `<key>_count` if the file has it.
pub(crate) fn table<const N: usize>(
    json: &mut Scanner<'_>,
    key: &str,
    mut each: impl FnMut(&Scanner<'_>, [i64; N]) -> Scan,
) -> Scan {
    let (mut found, mut stated) = (None, None);
    json.object(|json, name| match name.strip_prefix(key) {
        Some("") => {
            let count = found.get_or_insert(0);
            json.rows(|json, row| {
                *count += 1;
                each(json, row)
            })
        }
        Some("_count") => json.integer().map(|count| stated = Some(count)),
        _ => json.skip(),
    })?;
    let found = json.required(key, found)?;
    match stated {
        Some(stated) if stated != found => {
            Err(json.flaw(format!("`{key}_count` is {stated}, but there are {found}")))
        }
        _ => Ok(()),
    }
}

pub(crate) fn counters(json: &mut Scanner<'_>, mut each: impl FnMut(CounterSample)) -> Scan {
    table(json, "data", |json, [time, a, b, c, d, cu, bank]| {
        let count = |value| json.fit("count", value);
        each(CounterSample {
            time: json.clock(time)?,
            counts: [count(a)?, count(b)?, count(c)?, count(d)?],
            cu: json.fit("CU", cu)?,
            bank: json.fit("bank", bank)?,
        });
        Ok(())
    })
}

pub(crate) fn shader_data(json: &mut Scanner<'_>, mut each: impl FnMut(ShaderData)) -> Scan {
    table(json, "records", |json, [time, value, cu, simd, slot, flags]| {
        each(ShaderData {
            time: json.clock(time)?,
            value: value.cast_unsigned(),
            cu: json.fit("CU", cu)?,
            simd: json.fit("SIMD", simd)?,
            slot: json.fit("slot", slot)?,
            flags: json.fit("flags", flags)?,
        });
        Ok(())
    })
}

pub(crate) fn realtime(json: &mut Scanner<'_>, engines: &mut Engines) -> Scan {
    #[derive(Deserialize)]
    struct Metadata {
        frequency: Option<u64>,
    }
    let mut frequency = None;
    json.object(|json, key| match key.strip_prefix("SE").and_then(|engine| engine.parse().ok()) {
        Some(engine) => {
            let readings = &mut engines.get(engine).realtime;
            json.rows(|json, [time, clock]| {
                readings.push(Realtime {
                    shader_clock: json.clock(time)?,
                    realtime_clock: clock.cast_unsigned(),
                });
                Ok(())
            })
        }
        None if key == "metadata" => json.value().map(|metadata: Metadata| frequency = metadata.frequency),
        None => json.skip(),
    })?;
    for engine in engines.iter_mut() {
        engine.realtime_frequency = frequency.filter(|&hertz| hertz != 0);
    }
    Ok(())
}
