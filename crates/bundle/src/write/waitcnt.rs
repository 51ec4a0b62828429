//! The `waitcnt` lists of a wave file: which memory instructions each wait retires.
//!
//! The viewer draws its arrows from these, so they follow rocprofv3's reading of the text, except
//! that operands are read correctly. The report has a stricter model of its own.

use std::collections::VecDeque;

/// The hardware counters. Older chips' `vmcnt`, `vscnt` and `lgkmcnt` are `Load`, `Store` and `Ds`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Counter {
    Load,
    Store,
    Sample,
    Ds,
    Scalar,
    Export,
    Bvh,
    Tensor,
    Async,
}

use Counter::{Async, Bvh, Ds, Export, Load, Sample, Scalar, Store, Tensor};

/// What one line of code does to the counters.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Effect {
    Push(Counter),
    PushTwice(Counter),
    /// A scalar load, which may return out of order.
    PushUnordered(Counter),
    /// `Load` or `Store`, and `Ds` too.
    Flat(Counter),
    /// Each counter with the number of operations that may stay outstanding.
    Wait(Box<[(Counter, usize)]>),
    WaitIdle,
}

impl Effect {
    /// The effect of the instruction `text`, if it has one.
    pub fn of(text: &str, gfxip: u8) -> Option<Self> {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
        let gfx12 = gfxip == 12;
        let scalar = if gfx12 { Scalar } else { Ds };
        let stores = gfxip > 9 && (text.contains("store") || gfx12 && starts(&["global_wb"]));
        let vector = if stores { Store } else { Load };
        Some(match text {
            _ if !(9..=12).contains(&gfxip) => return None,
            _ if gfx12 && starts(&["s_wait_idle"]) => Self::WaitIdle,
            _ if starts(&[if gfxip == 9 { "s_waitcnt" } else { "s_wait" }]) => {
                return Self::wait(text, gfxip);
            }
            _ if starts(&["s_load", "s_store"]) => Self::PushUnordered(scalar),
            _ if gfxip > 9 && starts(&["s_sendmsg_rtn"]) => Self::PushTwice(scalar),
            _ if starts(&["s_sendmsg"]) => Self::Push(scalar),
            _ if starts(&["s_", "v_"]) => return None,
            _ if gfx12 && text.contains("_bvh") => Self::Push(Bvh),
            _ if gfx12
                && starts(&["ds_", "lds_"])
                && (text.contains("param_load") || text.contains("ds_direct")) =>
            {
                Self::Push(Export)
            }
            _ if starts(&["ds_"]) || gfx12 && starts(&["lds_"]) => Self::Push(Ds),
            _ if gfx12 && starts(&["tensor_"]) => Self::Push(Tensor),
            _ if gfx12 && starts(&["global_load_async_", "global_store_async_"]) => Self::Push(Async),
            _ if starts(&["global_", "buffer_", "tbuffer_", "scratch_"]) => Self::Push(vector),
            _ if starts(&["flat_"]) => Self::Flat(vector),
            _ => return None,
        })
    }

    fn wait(text: &str, gfxip: u8) -> Option<Self> {
        let counters: &[(&str, Counter)] = match gfxip {
            9 => &[("lgkmcnt", Ds), ("vmcnt", Load)],
            10 | 11 => &[("vscnt", Store), ("vmcnt", Load), ("lgkmcnt", Ds)],
            _ => &[
                ("bvhcnt", Bvh),
                ("expcnt", Export),
                ("samplecnt", Sample),
                ("kmcnt", Scalar),
                ("storecnt", Store),
                ("loadcnt", Load),
                ("tensorcnt", Tensor),
                ("asynccnt", Async),
                ("dscnt", Ds),
            ],
        };
        let packed = text.contains("cnt_dscnt");
        let named = counters.iter().filter_map(|&(name, counter)| {
            let (_, after) = text.split_once(name)?;
            let operand = match after.strip_prefix('(') {
                Some(inner) => inner.split(')').next(),
                None => after.split_ascii_whitespace().last(),
            };
            let operand =
                operand.and_then(|operand| att_model::parse_integer(operand).ok()).unwrap_or(0) as usize;
            Some((
                counter,
                if packed { operand >> if counter == Ds { 0 } else { 8 } & 0x3F } else { operand },
            ))
        });
        Some(named.collect::<Box<[_]>>()).filter(|named| !named.is_empty()).map(Self::Wait)
    }
}

/// The outstanding operations of one wave, as row ids.
#[derive(Debug, Default)]
pub(crate) struct Counters {
    queues: [VecDeque<u32>; 9],
    unordered: [bool; 9],
    flat_loads: Vec<u32>,
    flat_stores: Vec<u32>,
    retired: Vec<u32>,
}

impl Counters {
    /// Applies the effect of row `id`. `retire` gets the rows of each counter that retires any.
    #[inline]
    pub fn apply(&mut self, id: u32, effect: &Effect, mut retire: impl FnMut(&[u32])) {
        match *effect {
            Effect::Push(counter) => self.queues[counter as usize].push_back(id),
            Effect::PushTwice(counter) => self.queues[counter as usize].extend([id, id]),
            Effect::PushUnordered(counter) => {
                self.queues[counter as usize].push_back(id);
                self.unordered[counter as usize] = true;
            }
            Effect::Flat(counter) => {
                if counter == Store { &mut self.flat_stores } else { &mut self.flat_loads }.push(id);
                self.unordered[counter as usize] = true;
                self.unordered[Ds as usize] = true;
            }
            Effect::Wait(ref named) => {
                for &(counter, outstanding) in named {
                    self.wait(counter, outstanding);
                    self.report(&mut retire);
                }
            }
            Effect::WaitIdle => {
                self.queues.iter_mut().for_each(|queue| self.retired.extend(queue.drain(..)));
                self.report(&mut retire);
            }
        }
    }

    fn wait(&mut self, counter: Counter, outstanding: usize) {
        self.unordered[counter as usize] &= outstanding != 0;
        if self.unordered[counter as usize] {
            return;
        }
        match counter {
            Load | Ds => self.retired.append(&mut self.flat_loads),
            Store => self.retired.append(&mut self.flat_stores),
            _ => {}
        }
        let queue = &mut self.queues[counter as usize];
        while queue.len() > outstanding {
            self.retired.extend(queue.pop_front());
        }
        if counter == Ds && !self.retired.is_empty() {
            self.retired.append(&mut self.flat_stores);
        }
    }

    fn report(&mut self, retire: &mut impl FnMut(&[u32])) {
        if !self.retired.is_empty() {
            retire(&self.retired);
            self.retired.clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each wait's line number with the lines that it retires.
    fn replay(gfxip: u8, lines: &[&str]) -> Vec<(u32, Vec<u32>)> {
        let (mut counters, mut entries) = (Counters::default(), Vec::new());
        for (id, text) in (0..).zip(lines) {
            if let Some(effect) = Effect::of(text, gfxip) {
                counters.apply(id, &effect, |rows| entries.push((id, rows.to_vec())));
            }
        }
        entries
    }

    #[test]
    fn a_scalar_load_is_retired_only_by_a_wait_for_zero() {
        let lines = [
            "ds_read_b32 v0, v1",
            "s_load_dword s0, s[0:1], 0x0",
            "s_waitcnt lgkmcnt(1)",
            "s_waitcnt vmcnt(0) lgkmcnt(0)",
        ];
        assert_eq!(replay(9, &lines), [(3, vec![0, 1])]);
    }

    #[test]
    fn the_operand_after_a_register_is_read() {
        let lines = [
            "global_store_b32 v0, v1, s[0:1]",
            "global_store_b32 v0, v2, s[0:1]",
            "s_waitcnt_vscnt null, 0x1",
        ];
        assert_eq!(replay(11, &lines), [(2, vec![0])]);
    }

    #[test]
    fn a_packed_operand_gives_each_counter_its_own_count() {
        let (load, read) = ("global_load_b32 v0, v1, s[0:1]", "ds_load_b32 v0, v1");
        let lines = [load, load, load, read, read, "s_wait_loadcnt_dscnt 0x201"];
        assert_eq!(replay(12, &lines), [(5, vec![0]), (5, vec![3])]);
    }

    #[test]
    fn flat_operations_go_with_the_first_counter_that_is_waited_for() {
        let lines = [
            "flat_load_b32 v0, v[0:1]",
            "flat_store_b32 v[0:1], v2",
            "s_wait_alu 0xfffe",
            "s_wait_dscnt 0x0",
            "s_wait_storecnt 0x0",
        ];
        assert_eq!(replay(12, &lines), [(3, vec![0, 1])]);
    }
}
