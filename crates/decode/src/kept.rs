//! Decoded waves in a temporary file, so that a command which passes over them several times decodes once.
//!
//! They take about five bytes an instruction there, and no memory.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use att_model::{Category, CodeIndex, Instruction, StateSpan, Wave, WaveState, varint};

/// One file for all the dispatches of a capture, which may be more than a process can have files open.
#[derive(Debug)]
pub(crate) struct WaveFile {
    file: File,
    length: AtomicU64,
}

impl WaveFile {
    /// It has no name, so not even a kill leaves it behind.
    pub fn create() -> io::Result<Arc<Self>> {
        Ok(Arc::new(Self { file: tempfile::tempfile()?, length: 0.into() }))
    }
}

/// The waves of one dispatch, in the order of its stream.
pub(crate) struct KeptWaves {
    file: Arc<WaveFile>,
    waves: Vec<KeptWave>,
    /// It only saves allocations.
    buffer: Vec<u8>,
}

struct KeptWave {
    /// The wave without its two lists.
    head: Wave,
    instructions: usize,
    states: usize,
    offset: u64,
    bytes: usize,
}

impl KeptWaves {
    pub fn new(file: Arc<WaveFile>) -> Self {
        Self { file, waves: Vec::new(), buffer: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.waves.len()
    }

    pub fn push(&mut self, wave: &Wave) -> io::Result<()> {
        let buffer = &mut self.buffer;
        buffer.clear();
        let (mut time, mut row) = (wave.begin, 0);
        for instruction in &wave.instructions {
            let own_row = i64::from(instruction.code.0);
            varint::push(buffer, instruction.time.wrapping_sub(time));
            varint::push(buffer, instruction.duration.into());
            varint::push(buffer, instruction.stall.into());
            varint::push(buffer, own_row - row);
            varint::push(buffer, instruction.category.0.into());
            (time, row) = (instruction.time, own_row);
        }
        for span in &wave.timeline {
            varint::push(buffer, span.state.0.into());
            varint::push(buffer, span.duration.into());
        }
        let offset = self.file.length.fetch_add(buffer.len() as u64, Relaxed);
        self.file.file.write_all_at(buffer, offset)?;
        self.waves.push(KeptWave {
            head: Wave { instructions: Vec::new(), timeline: Vec::new(), ..*wave },
            instructions: wave.instructions.len(),
            states: wave.timeline.len(),
            offset,
            bytes: buffer.len(),
        });
        Ok(())
    }

    /// The wave at that position, in the lists of a `spent` one.
    pub fn read(&self, position: usize, spent: Wave, buffer: &mut Vec<u8>) -> io::Result<Wave> {
        let kept = &self.waves[position];
        buffer.resize(kept.bytes, 0);
        self.file.file.read_exact_at(buffer, kept.offset)?;
        let mut bytes = buffer.iter();
        let mut next = || varint::take(&mut bytes);

        let Wave { mut instructions, mut timeline, .. } = spent;
        let (mut time, mut row) = (kept.head.begin, 0);
        instructions.clear();
        instructions.extend((0..kept.instructions).map(|_| {
            time = time.wrapping_add(next());
            let (duration, stall) = (next() as i32, next() as u32);
            row += next();
            Instruction {
                time,
                duration,
                stall,
                code: CodeIndex(row as u32),
                category: Category(next() as u8),
            }
        }));
        timeline.clear();
        timeline.extend(
            (0..kept.states).map(|_| StateSpan { state: WaveState(next() as u8), duration: next() as i32 }),
        );
        Ok(Wave { instructions, timeline, ..kept.head })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waves_with_any_values_read_back_between_those_of_another_dispatch() {
        let instruction = |time, duration, stall, code, kind| Instruction {
            time,
            duration,
            stall,
            code,
            category: Category(kind),
        };
        let odd = Wave {
            cu: 3,
            truncated: true,
            begin: i64::MAX,
            end: -5,
            instructions: vec![
                instruction(i64::MIN, i32::MIN, u32::MAX, CodeIndex::NONE, 255),
                instruction(7, 4, 0, CodeIndex(2), 6),
            ],
            timeline: vec![StateSpan { state: WaveState(200), duration: -1 }],
            ..Wave::default()
        };
        let (file, buffer) = (WaveFile::create().unwrap(), &mut Vec::new());
        let (mut own, mut other) = (KeptWaves::new(file.clone()), KeptWaves::new(file));
        own.push(&Wave::default()).unwrap();
        other.push(&odd).unwrap();
        own.push(&odd).unwrap();
        assert_eq!(own.read(1, Wave::default(), buffer).unwrap(), odd);
        assert_eq!(own.read(0, odd, buffer).unwrap(), Wave::default());
    }
}
