//! Makes dispatches from lines of assembly and their stalls.

use std::sync::Arc;

use att_analysis::{Report, Scope, analyse};
use att_model::{Category, CodeIndex, CodeRow, CodeTable, Instruction, MemorySource, Pc, Wave, WaveKey};

/// Holds the matrix pipe for 32 cycles.
pub const MFMA: &str = "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]";
pub const VALU: &str = "v_add_f32_e32 v0, v1, v2";
pub const LOAD: &str = "global_load_dword v0, v1, s[0:1]";
pub const WIDE_LOAD: &str = "global_load_dwordx4 v[4:7], v1, s[0:1]";
pub const WAIT: &str = "s_waitcnt vmcnt(0)";
pub const READ: &str = "ds_read_b128 v[0:3], v4";
pub const BRANCH: &str = "s_cbranch_scc1 65500";
pub const END: &str = "s_endpgm";

/// In place of a row: an instruction without a PC.
pub const LOST: usize = usize::MAX;
/// In place of a row: a context switch.
pub const SWITCH: usize = usize::MAX - 1;

/// Row `n` lies at `0x1000 + 4n`, on line `n + 1` of `k.hip`.
pub fn program(gfxip: u8, lines: &[&str]) -> MemorySource {
    let row = |(index, text): (usize, &&str)| CodeRow {
        id: index as u32,
        pc: Pc::new(1, 0x1000 + 4 * index as u64),
        text: (*text).into(),
        source: format!("/src/k.hip:{}", index + 1),
    };
    let mut source = MemorySource { gfxip: Some(gfxip), ..MemorySource::default() };
    source.trace.code = Arc::new(CodeTable { rows: lines.iter().enumerate().map(row).collect() });
    source.trace.info.kernel = Some(att_model::Kernel::named("k"));
    source
}

/// Adds a wave that runs these rows, each for its stall and four cycles more.
pub fn run(source: &mut MemorySource, simd: u8, begin: i64, steps: &[(usize, u32)]) {
    let (mut time, mut instructions) = (begin, Vec::new());
    for (index, &(row, stall)) in steps.iter().enumerate() {
        let text = source.trace.code.rows.get(row).map_or("", |row| &row.text);
        let among = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
        let category = match () {
            () if row == SWITCH => Category::CONTEXT,
            () if among(&["s_wait", "s_nop", "s_barrier"]) => Category::IMMED,
            () if text.contains("branch") && steps.get(index + 1).is_some_and(|next| next.0 != row + 1) => {
                Category::JUMP
            }
            () if among(&["global_", "scratch_", "flat_"]) => Category::VMEM,
            () if among(&["ds_"]) => Category::LDS,
            () if among(&["v_"]) => Category::VALU,
            () => Category::SALU,
        };
        let code = if text.is_empty() { CodeIndex::NONE } else { CodeIndex(row as u32) };
        instructions.push(Instruction { time, duration: stall as i32 + 4, stall, code, category });
        time += i64::from(stall) + 4;
    }
    let key = WaveKey { simd, number: source.waves.len() as u32, ..WaveKey::default() };
    source.waves.push(Wave { key, begin, end: time, instructions, ..Wave::default() });
}

/// One wave that runs these rows without stalls.
pub fn path(lines: &[&str], rows: &[usize]) -> MemorySource {
    let mut source = program(9, lines);
    run(&mut source, 0, 0, &rows.iter().map(|&row| (row, 0)).collect::<Vec<_>>());
    source
}

/// The steps of `trips` passes through the first rows and the branch after them, and the end.
pub fn passes(stalls: &[u32], trips: usize) -> Vec<(usize, u32)> {
    let pass = stalls.iter().copied().chain([0]).enumerate();
    pass.cycle().take(trips * (stalls.len() + 1)).chain([(stalls.len() + 1, 0)]).collect()
}

/// A loop around these lines with their stalls, run by waves that follow each other on one SIMD.
pub fn looping(gfxip: u8, body: &[(&str, u32)], trips: usize, waves: usize) -> MemorySource {
    let (lines, stalls): (Vec<_>, Vec<_>) = body.iter().copied().unzip();
    let mut source = program(gfxip, &[&lines[..], &[BRANCH, END]].concat());
    for _ in 0..waves {
        let begin = source.waves.last().map_or(0, |wave| wave.end + 300);
        run(&mut source, 0, begin, &passes(&stalls, trips));
    }
    source
}

/// A loop around these lines with their stalls on a gfx942, run by one wave on each SIMD at once.
pub fn on_four_simds(body: &[(&str, u32)], trips: usize) -> MemorySource {
    let (lines, stalls): (Vec<_>, Vec<_>) = body.iter().copied().unzip();
    let mut source = program(9, &[&lines[..], &[BRANCH, END]].concat());
    source.trace.info.gpu.gfx_target = Some("gfx942".into());
    (0..4).for_each(|simd| run(&mut source, simd, 0, &passes(&stalls, trips)));
    source
}

/// One wave that runs these lines once, with their stalls.
pub fn straight(gfxip: u8, lines: &[(&str, u32)]) -> MemorySource {
    let (texts, stalls): (Vec<_>, Vec<_>) = lines.iter().copied().unzip();
    let mut source = program(gfxip, &texts);
    run(&mut source, 0, 0, &stalls.into_iter().enumerate().collect::<Vec<_>>());
    source
}

/// Four waves meet at a barrier in each iteration, and the one on SIMD 2 first runs 100 more instructions.
pub fn uneven_workgroup() -> MemorySource {
    let mut source =
        program(9, &[&["s_cbranch_scc0 100"][..], &[VALU; 100], &["s_barrier", BRANCH, END]].concat());
    for simd in 0..4 {
        let pass: Vec<_> = match simd {
            2 => (0..=102).map(|row| (row, 0)).collect(),
            _ => vec![(0, 0), (101, 400), (102, 0)],
        };
        run(&mut source, simd, 0, &[pass.repeat(8), vec![(103, 0)]].concat());
    }
    source
}

pub fn report(source: &MemorySource) -> Report {
    analyse(source, &Scope::default()).unwrap().report
}
