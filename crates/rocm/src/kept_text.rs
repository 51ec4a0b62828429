//! The text of instructions as a capture keeps it, so that reading takes no disassembler.
//!
//! An instruction's text depends only on its chip and its bytes, and those are its key. So text cannot go stale,
//! whatever becomes of the code objects, and the text of several decodes can be joined.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use att_model::{Code, Error, IoContext, Result};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use crate::Mapping;
use crate::disassembler::LONGEST_INSTRUCTION;

const VERSION: u32 = 1;
/// Room for about a million different instructions.
const MOST_JSON_BYTES: u64 = 64 << 20;
const LONGEST_TEXT: usize = 512;
/// Instructions are whole words, each of eight hexadecimal digits.
const WORD_DIGITS: usize = 8;

/// Instructions' text by their bytes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeptText {
    schema_version: u32,
    /// The traces for which nothing is lacking, by GPU handle and dispatch id.
    pub dispatches: BTreeSet<(u64, u64)>,
    chips: BTreeMap<String, ChipText>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
struct ChipText {
    instructions: BTreeMap<String, String>,
    /// The bytes at which the disassembler found no instruction.
    unreadable: BTreeSet<String>,
}

impl Default for KeptText {
    fn default() -> Self {
        Self { schema_version: VERSION, dispatches: BTreeSet::new(), chips: BTreeMap::new() }
    }
}

impl KeptText {
    /// Reads a file, which may be anyone's. One that is not there holds nothing.
    pub fn read(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Ok(Self::default());
        }
        Self::parse(&Mapping::open(path)?).map_err(|cause| damaged(path, &cause))
    }

    fn parse(gzip: &[u8]) -> io::Result<Self> {
        let mut json = Vec::new();
        GzDecoder::new(gzip).take(MOST_JSON_BYTES + 1).read_to_end(&mut json)?;
        check_size(&json)?;
        let kept: Self = serde_json::from_slice(&json)?;
        if kept.schema_version != VERSION {
            return Err(io::Error::other(format!("it has version {}", kept.schema_version)));
        }
        if !kept.chips.values().flat_map(|chip| chip.instructions.values()).all(|text| is_instruction(text)) {
            return Err(io::Error::other("it holds text that is no instruction"));
        }
        Ok(kept)
    }

    /// The content of its file, which is the same for the same text.
    pub fn to_bytes(&self) -> io::Result<Vec<u8>> {
        let json = serde_json::to_vec(self)?;
        check_size(&json)?;
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        gzip.write_all(&json)?;
        gzip.finish()
    }

    /// Adds it to what that file holds. A damaged file is replaced.
    pub fn add_to(self, path: &Path) -> Result<()> {
        if self == Self::default() {
            return Ok(());
        }
        // A trigger and the tool can decode at the same time. Not every file system has locks.
        let folder = File::open(path.with_file_name(".")).at("write", path)?;
        let _ = folder.lock();
        let mut all = Self::read(path).unwrap_or_default();
        let written = if all.join(self) { all.write(path).at("write", path) } else { Ok(()) };
        // Closing would not do, as a child that the application forked meanwhile shares the lock.
        let _ = folder.unlock();
        written
    }

    fn write(&self, path: &Path) -> io::Result<()> {
        let (mut file, _in_use) = att_model::partial_file(&path.with_file_name("."))?;
        file.write_all(&self.to_bytes()?)?;
        file.persist(path)?;
        Ok(())
    }

    /// Adds what `other` has beyond this, and says whether there was any.
    pub fn join(&mut self, other: Self) -> bool {
        let before = self.entries();
        self.dispatches.extend(other.dispatches);
        for (name, more) in other.chips {
            let chip = self.chips.entry(name).or_default();
            chip.unreadable.extend(more.unreadable);
            for (bytes, text) in more.instructions {
                chip.instructions.entry(bytes).or_insert(text);
            }
        }
        self.entries() > before
    }

    fn entries(&self) -> usize {
        let of_chip = |chip: &ChipText| chip.instructions.len() + chip.unreadable.len();
        self.dispatches.len() + self.chips.values().map(of_chip).sum::<usize>()
    }

    /// Notes the text of the instruction with exactly those bytes.
    pub fn insert(&mut self, chip: &str, bytes: &[u8], text: &str) {
        if is_instruction(text) {
            self.chips.entry(chip.to_owned()).or_default().instructions.insert(key(bytes), text.to_owned());
        }
    }

    pub(crate) fn insert_unreadable(&mut self, chip: &str, code: &[u8]) {
        self.chips.entry(chip.to_owned()).or_default().unreadable.insert(key(code));
    }

    /// The text and the size of the instruction that `code` starts with.
    pub(crate) fn instruction(&self, chip: &str, code: &[u8]) -> Option<(&str, u32)> {
        let (known, key) = (&self.chips.get(chip)?.instructions, key(code));
        // The longest first: a scaled matrix instruction starts with the bytes of another.
        let mut lengths = (1..=key.len() / WORD_DIGITS).rev().map(|words| words * WORD_DIGITS);
        lengths.find_map(|digits| Some((known.get(&key[..digits])?.as_str(), digits as u32 / 2)))
    }

    pub(crate) fn is_unreadable(&self, chip: &str, code: &[u8]) -> bool {
        self.chips.get(chip).is_some_and(|chip| chip.unreadable.contains(&key(code)))
    }
}

/// As much of `code` as one instruction can take, in hexadecimal.
fn key(code: &[u8]) -> String {
    let digits = code.iter().take(LONGEST_INSTRUCTION).flat_map(|byte| [byte >> 4, byte & 0xF]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

/// One line that starts with a mnemonic, so that it can pass neither for a label nor for a formula.
fn is_instruction(text: &str) -> bool {
    text.len() <= LONGEST_TEXT
        && text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\t'))
}

fn check_size(json: &[u8]) -> io::Result<()> {
    if json.len() as u64 > MOST_JSON_BYTES {
        return Err(io::Error::other(format!("it has over {} MiB of text", MOST_JSON_BYTES >> 20)));
    }
    Ok(())
}

fn damaged(path: &Path, cause: &io::Error) -> Error {
    Code::JsonInvalid
        .error(format!("the instructions' text in {} is of no use: {cause}", path.display()))
        .hint("copy that file again; without it, reading takes a disassembler")
}

#[cfg(test)]
mod tests {
    use super::*;

    const END: [u8; 4] = [0, 0, 0x81, 0xBF];

    fn with(bytes: &[u8], text: &str) -> KeptText {
        let mut kept = KeptText::default();
        kept.insert("gfx950", bytes, text);
        kept
    }

    fn gzip(json: &[u8]) -> Vec<u8> {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        gzip.write_all(json).unwrap();
        gzip.finish().unwrap()
    }

    #[test]
    fn text_is_found_only_by_its_own_chip_and_bytes_and_the_longest_wins() {
        let folder = att_testkit::scratch();
        let path = folder.path().join("text");
        with(&[1; 8], "v_mfma_ld_scale_b32").add_to(&path).unwrap();
        with(&[[1; 8], [2; 8]].concat(), "v_mfma_scale").add_to(&path).unwrap();
        let kept = KeptText::read(&path).unwrap();
        let scaled = [[1; 8], [2; 8], [3; 8]].concat();
        assert_eq!(kept.instruction("gfx950", &scaled), Some(("v_mfma_scale", 16)));
        assert_eq!(kept.instruction("gfx950", &[1; 40]), Some(("v_mfma_ld_scale_b32", 8)));
        assert_eq!([kept.instruction("gfx942", &scaled), kept.instruction("gfx950", &[1; 7])], [None; 2]);
    }

    #[test]
    fn no_cut_and_no_flipped_bit_gives_other_text() {
        let kept = with(&END, "s_endpgm");
        let bytes = kept.to_bytes().unwrap();
        for position in 0..bytes.len() {
            assert!(KeptText::parse(&bytes[..position]).is_err());
            for bit in 0..8 {
                let mut flipped = bytes.clone();
                flipped[position] ^= 1 << bit;
                assert!(KeptText::parse(&flipped).ok().is_none_or(|read| read == kept));
            }
        }
    }

    #[test]
    fn text_that_no_disassembler_gives_is_refused_and_so_is_too_much() {
        let json = serde_json::to_string(&with(&END, "s_endpgm")).unwrap();
        for text in ["", "; label", "=1+1", r"s_\u001b[2J", r"s_\nnop", &"s".repeat(LONGEST_TEXT + 1)] {
            let cause = KeptText::parse(&gzip(json.replace("s_endpgm", text).as_bytes())).unwrap_err();
            assert_eq!(cause.to_string(), "it holds text that is no instruction");
        }
        let cause = KeptText::parse(&gzip(&vec![b' '; MOST_JSON_BYTES as usize + 1])).unwrap_err();
        assert_eq!(cause.to_string(), "it has over 64 MiB of text");
    }
}
