//! Counters, switches, sizes and times, as text and back.

use std::fmt;
use std::time::Duration;

use att_model::parse_integer;

/// The most counters that a trace holds.
pub const MAX_COUNTERS: usize = 8;

/// A hardware counter that is sampled into the trace.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Counter {
    /// Its name, in capitals.
    pub name: String,
    /// The SIMDs that it counts on.
    pub simd_mask: u8,
}

/// The counter's name in a bundle: `NAME`, or `NAME:3` unless it counts on all SIMDs.
impl fmt::Display for Counter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)?;
        if self.simd_mask == 0xF { Ok(()) } else { write!(out, ":{:x}", self.simd_mask) }
    }
}

/// Reads `A B:3`. Punctuation separates, `#` starts a comment, and repeats are dropped.
pub(super) fn parse_counters(text: &str) -> Result<Vec<Counter>, String> {
    let text = text.to_uppercase();
    let words = text
        .lines()
        .flat_map(|line| line.split('#').next())
        .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c)))
        .filter(|word| !word.is_empty());
    let mut counters = Vec::new();
    for word in words {
        let (name, mask) = word.split_once(':').unwrap_or((word, "F"));
        let simd_mask = u8::from_str_radix(mask.trim_start_matches("0X"), 16)
            .ok()
            .filter(|mask| (1..=0xF).contains(mask))
            .ok_or_else(|| format!("the SIMD mask of `{word}` must be one hexadecimal digit from 1 to F"))?;
        if name.is_empty() {
            return Err(format!("`{word}` names no counter"));
        }
        let counter = Counter { name: name.to_owned(), simd_mask };
        if !counters.contains(&counter) {
            counters.push(counter);
        }
        if counters.len() > MAX_COUNTERS {
            return Err(format!("a trace holds at most {MAX_COUNTERS} counters"));
        }
    }
    Ok(counters)
}

/// Reads the words for yes and no that rocprofv3 takes.
pub fn parse_switch(text: &str) -> Result<bool, String> {
    match text.trim().to_lowercase().as_str() {
        "1" | "y" | "yes" | "t" | "true" | "on" => Ok(true),
        "0" | "n" | "no" | "f" | "false" | "off" => Ok(false),
        _ => Err("it must be true or false".to_owned()),
    }
}

/// Reads bytes: `268435456`, `0x10000000`, `256M`, `256 MiB` or `1.5G`. Units are powers of 1024.
pub fn parse_size(text: &str) -> Result<u64, String> {
    if let Ok(bytes) = parse_integer(text) {
        return Ok(bytes);
    }
    let units = ["k", "m", "g", "t"];
    let bytes = split_unit(text).and_then(|(count, unit)| {
        let letter = unit.strip_suffix("ib").or(unit.strip_suffix('b')).unwrap_or(&unit);
        let power =
            if letter.is_empty() { 0 } else { 1 + units.iter().position(|known| *known == letter)? };
        Some(count * (1u64 << (10 * power)) as f64)
    });
    bytes.map(|bytes| bytes as u64).ok_or_else(|| "it is no size; write it like 256M or 1G".to_owned())
}

/// Writes bytes in the largest unit that loses nothing, as [`parse_size`] reads them.
pub fn format_size(bytes: u64) -> String {
    [(30, "G"), (20, "M"), (10, "K")]
        .iter()
        .find(|(shift, _)| bytes > 0 && bytes.trailing_zeros() >= *shift)
        .map_or_else(|| bytes.to_string(), |(shift, unit)| format!("{}{unit}", bytes >> shift))
}

/// Reads a time: `2.5` (seconds), `500ms`, `30s`, `5m` or `1h`.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let duration = split_unit(text).and_then(|(count, unit)| {
        let seconds = match unit.as_str() {
            "ms" => 0.001,
            "" | "s" | "sec" => 1.0,
            "m" | "min" => 60.0,
            "h" => 3600.0,
            _ => return None,
        };
        // Clocks overflow when a much longer time is added to them.
        Duration::try_from_secs_f64(count * seconds).ok().filter(|time| time.as_secs() <= u32::MAX.into())
    });
    duration.ok_or_else(|| "it is no time; write it like 2.5 (seconds), 500ms or 5m".to_owned())
}

fn split_unit(text: &str) -> Option<(f64, String)> {
    let text = text.trim();
    let (count, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    Some((count.parse().ok()?, unit.trim().to_lowercase()))
}
