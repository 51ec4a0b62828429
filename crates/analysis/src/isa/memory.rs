//! Which counter a memory instruction raises, and which counts a wait asks for.

use att_model::{CodeRow, parse_integer};

/// A queue of outstanding operations. Before gfx12, `Lds` is lgkmcnt and holds scalar operations too.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Counter {
    Lds,
    Scalar,
    Load,
    Store,
    Sample,
    Bvh,
    /// gfx1250's tensor moves between memory and LDS.
    Tensor,
    /// gfx1250's asynchronous copies between memory and LDS.
    Async,
    /// Any counter whose operations are not followed, such as xcnt.
    Other,
}

impl Counter {
    pub const ALL: [Self; 9] = [
        Self::Lds,
        Self::Scalar,
        Self::Load,
        Self::Store,
        Self::Sample,
        Self::Bvh,
        Self::Tensor,
        Self::Async,
        Self::Other,
    ];

    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "vmcnt" | "loadcnt" => Self::Load,
            "vscnt" | "storecnt" => Self::Store,
            "lgkmcnt" | "dscnt" => Self::Lds,
            "kmcnt" => Self::Scalar,
            "samplecnt" => Self::Sample,
            "bvhcnt" => Self::Bvh,
            "tensorcnt" => Self::Tensor,
            "asynccnt" => Self::Async,
            _ => return None,
        })
    }
}

/// How an operation returns, relative to the others of its queue.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    Sequential,
    Scalar,
    /// Out of order, and counted in the LDS queue as well.
    Flat,
}

/// A memory instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Access {
    pub counter: Counter,
    pub order: Order,
}

impl Access {
    pub fn of(row: &CodeRow, gfxip: u8) -> Option<Self> {
        const SCALAR: [&str; 9] = [
            "s_load",
            "s_store",
            "s_buffer_",
            "s_scratch_",
            "s_atomic",
            "s_dcache",
            "s_memtime",
            "s_memrealtime",
            "s_sendmsg",
        ];
        const VECTOR: [&str; 7] =
            ["global_", "cluster_", "buffer_", "tbuffer_", "scratch_", "image_", "flat_"];
        const UNCOUNTED: [&str; 3] = ["buffer_inv", "buffer_gl", "buffer_wbinvl1"];
        let name = row.mnemonic();
        let among = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        if among(&UNCOUNTED) || name.contains("prefetch") {
            None
        } else if among(&SCALAR) {
            let counter = if gfxip >= 12 { Counter::Scalar } else { Counter::Lds };
            Some(Self { counter, order: Order::Scalar })
        } else if name.starts_with("tensor_") {
            Some(Self { counter: Counter::Tensor, order: Order::Sequential })
        } else if name.contains("_async_") {
            Some(Self { counter: Counter::Async, order: Order::Sequential })
        } else if name.starts_with("ds_") {
            Some(Self { counter: Counter::Lds, order: Order::Sequential })
        } else {
            let order = if name.starts_with("flat_") { Order::Flat } else { Order::Sequential };
            among(&VECTOR).then(|| Self { counter: vector_counter(row, gfxip), order })
        }
    }
}

fn vector_counter(row: &CodeRow, gfxip: u8) -> Counter {
    let name = row.mnemonic();
    let returns = || row.text.contains(" glc") || row.text.contains("_RETURN");
    let stores =
        name.contains("store") || name.starts_with("global_wb") || (name.contains("atomic") && !returns());
    match gfxip {
        10.. if stores => Counter::Store,
        12.. if name.contains("_bvh") => Counter::Bvh,
        12.. if ["_sample", "_gather", "_msaa"].iter().any(|part| name.contains(part)) => Counter::Sample,
        _ => Counter::Load,
    }
}

/// How many operations of each counter a wait leaves outstanding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Counts([u8; Counter::ALL.len()]);

impl Counts {
    /// No counter is wider than six bits.
    pub const MAX: u8 = 63;
    const UNNAMED: u8 = u8::MAX;

    /// Reads a memory wait.
    pub fn of(row: &CodeRow, gfxip: u8) -> Option<Self> {
        let name = row.mnemonic();
        if name == "s_wait_idle" {
            return Some(Self(
                Counter::ALL.map(|counter| if counter == Counter::Other { Self::UNNAMED } else { 0 }),
            ));
        }
        let mut counts = Self([Self::UNNAMED; Counter::ALL.len()]);
        if name == "s_waitcnt" {
            for field in row.text.split([' ', ',', '&']) {
                if let Some((counter, count)) = field.trim_end_matches(')').split_once('(') {
                    counts.set(counter, parse_integer(count).unwrap_or(0), gfxip);
                }
            }
            return Some(counts);
        }
        let named = name.strip_prefix("s_waitcnt_").or(name.strip_prefix("s_wait_"))?;
        let operand = parse_integer(row.text.rsplit([' ', ',']).next()?).unwrap_or(0);
        match named.split_once('_') {
            Some((first, second)) => {
                counts.set(first, operand >> 8 & 63, gfxip);
                counts.set(second, operand & 63, gfxip);
            }
            None if Counter::named(named).is_none() => counts.0[Counter::Other as usize] = 0,
            None => counts.set(named, operand, gfxip),
        }
        named.ends_with("cnt").then_some(counts)
    }

    fn set(&mut self, name: &str, count: u64, gfxip: u8) {
        let Some(counter) = Counter::named(name) else { return };
        self.0[counter as usize] = count.min(Self::MAX.into()) as u8;
        if gfxip >= 12 && name == "lgkmcnt" {
            self.0[Counter::Scalar as usize] = self.0[counter as usize];
        }
    }

    /// How many operations of that counter it leaves, if it names the counter.
    pub fn count(self, counter: Counter) -> Option<u8> {
        Some(self.0[counter as usize]).filter(|&count| count != Self::UNNAMED)
    }

    /// The counters that it names, LDS first.
    #[inline]
    pub fn named(self) -> impl Iterator<Item = (Counter, u8)> {
        Counter::ALL.into_iter().zip(self.0).filter(|&(_, count)| count != Self::UNNAMED)
    }
}

/// The bytes that each lane of a `ds_*` instruction moves; 0 for other instructions.
pub(crate) fn lds_bytes_per_lane(mnemonic: &str) -> u32 {
    let Some(name) = mnemonic.strip_prefix("ds_") else { return 0 };
    let bits = name.split('_').find_map(|part| part.strip_prefix(['b', 'u', 'i', 'f'])?.parse::<u16>().ok());
    let addresses = if ["read2", "write2", "2addr"].iter().any(|two| name.contains(two)) { 2 } else { 1 };
    u32::from(bits.unwrap_or(0)) / 8 * addresses
}

/// The most bytes that a lane moves in one instruction, to memory or to LDS.
pub(crate) const WIDEST_ACCESS: u32 = 16;

/// The bytes that each lane of a vector memory instruction moves. Without a size in its name, that is a dword.
pub(crate) fn global_bytes_per_lane(mnemonic: &str) -> u32 {
    let size = |part| match part {
        "byte" | "ubyte" | "sbyte" | "b8" | "u8" | "i8" => Some(1),
        "short" | "ushort" | "sshort" | "b16" | "u16" | "i16" => Some(2),
        "dwordx2" | "x2" | "xy" | "b64" | "u64" | "i64" | "f64" => Some(8),
        "dwordx3" | "xyz" | "b96" => Some(12),
        "dwordx4" | "xyzw" | "b128" => Some(16),
        _ => None,
    };
    mnemonic.split('_').find_map(size).unwrap_or(4)
}

/// Whether it reaches a wave's private memory, where registers are spilled.
pub(crate) fn is_scratch(mnemonic: &str) -> bool {
    mnemonic.starts_with("scratch_")
}

/// Whether it passes values between lanes through the LDS unit, and touches no LDS.
pub(crate) fn is_shuffle(mnemonic: &str) -> bool {
    ["ds_bpermute", "ds_permute", "ds_swizzle"].iter().any(|prefix| mnemonic.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(text: &str) -> CodeRow {
        CodeRow { text: text.into(), ..CodeRow::default() }
    }

    #[test]
    fn waits_of_every_generation_are_read() {
        use Counter::*;
        let named =
            |text, gfxip| Counts::of(&row(text), gfxip).map(|counts| counts.named().collect::<Vec<_>>());
        assert_eq!(named("s_waitcnt vmcnt(5) expcnt(0) lgkmcnt(0)", 9), Some(vec![(Lds, 0), (Load, 5)]));
        assert_eq!(named("s_waitcnt_vscnt null, 0x3", 11), Some(vec![(Store, 3)]));
        assert_eq!(named("s_wait_loadcnt_dscnt 0x201", 12), Some(vec![(Lds, 1), (Load, 2)]));
        assert_eq!(named("s_wait_kmcnt 0x0", 12), Some(vec![(Scalar, 0)]));
        assert_eq!(named("s_wait_alu 0xfffe", 12), None);
        assert_eq!(named("s_waitcnt_depctr 0xfff", 11), None);
    }

    #[test]
    fn operations_join_the_queue_of_their_generation() {
        use Counter::*;
        let counters = |text| [9, 11, 12].map(|gfxip| Access::of(&row(text), gfxip).unwrap().counter);
        assert_eq!(counters("global_store_b32 v0, v1, off"), [Load, Store, Store]);
        assert_eq!(counters("s_buffer_load_dword s0, s[0:3], 0"), [Lds, Lds, Scalar]);
        assert_eq!(counters("global_atomic_add_u32 v0, v1, off"), [Load, Store, Store]);
        assert_eq!(counters("global_atomic_add_u32 v2, v0, v1, off glc"), [Load, Load, Load]);
        assert_eq!(counters("image_sample v0, v1, s[0:7], s[8:11]"), [Load, Load, Sample]);
    }

    #[test]
    fn global_widths_come_from_the_mnemonic() {
        let names =
            ["buffer_load_ushort", "global_load_lds_dwordx4", "global_store_b96", "flat_atomic_add_f32"];
        assert_eq!(names.map(global_bytes_per_lane), [2, 16, 12, 4]);
    }

    #[test]
    fn lds_widths_come_from_the_mnemonic() {
        let names = ["ds_read_b128", "ds_write2st64_b64", "ds_read_u8", "ds_read_b64_tr_b16", "v_mov_b32"];
        assert_eq!(names.map(lds_bytes_per_lane), [16, 16, 1, 8, 0]);
    }
}
