//! What an instrumenting compiler makes waves write with `s_ttracedata`, beside a marker's id.

use std::collections::BTreeMap;

/// The form of one code object's markers. By default each value is a marker and nothing else.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct MarkerLayout {
    /// How many of a marker's 32 bits, from the top, hold a sample of the clock.
    pub clock_bits: u32,
    /// The clock's bit at which that sample begins.
    pub clock_shift: u32,
    /// By marker id: how many values after the marker are its data.
    pub payloads: BTreeMap<u64, u64>,
}

impl MarkerLayout {
    /// A marker's value without the clock sample.
    pub fn without_clock(&self, value: u64) -> u64 {
        match self.clock_bits {
            // The two flags and one bit of id must be left.
            bits @ 1..=29 => value & u64::from(u32::MAX >> bits),
            _ => value,
        }
    }

    /// How many values follow that marker as its data.
    pub fn payload_after(&self, marker: u64) -> u64 {
        self.payloads.get(&(marker >> 2)).copied().unwrap_or(0)
    }
}
