//! Columns of small integers, which deflate far better than rows. `page/data/unpack.js` reads them.

use std::io::Write;

use att_formats::{GzipBlock, GzipWriter};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use sha2::{Digest, Sha256};

/// gzip's usual level makes a page a quarter smaller, in four times as long.
const LEVEL: u32 = 2;

/// Integers in the form of [`att_model::varint`].
#[derive(Debug, Default)]
pub struct Column {
    /// The earliest values, in blocks of the usual size.
    ahead: Vec<GzipBlock>,
    /// The values after those.
    pub bytes: Vec<u8>,
    /// What [`Self::push_delta`] counts from.
    pub last: i64,
}

impl Column {
    #[inline]
    pub fn push(&mut self, value: impl Into<i64>) {
        att_model::varint::push(&mut self.bytes, value.into());
    }

    /// Stores the difference from the value before.
    #[inline]
    pub fn push_delta(&mut self, value: i64) {
        self.push(value.wrapping_sub(self.last));
        self.last = value;
    }

    #[inline]
    pub fn extend(&mut self, values: impl Iterator<Item = i64>) {
        att_model::varint::extend(&mut self.bytes, values);
    }

    /// Starts to deflate what fills whole blocks. That overlaps the packing, and gives back most of their memory.
    pub fn deflate_ahead(&mut self) {
        let blocks = self.bytes.as_chunks::<{ GzipBlock::BYTES }>().0;
        self.ahead.extend(blocks.iter().map(|block| GzipBlock::start(block.into(), LEVEL)));
        self.bytes.drain(..size_of_val(blocks));
    }

    /// Stores all eight bytes, in a column that holds nothing else.
    pub fn push_float(&mut self, value: f64) {
        self.bytes.extend(value.to_le_bytes());
    }
}

/// Declares a struct of columns. The page finds each by its name here.
macro_rules! columns {
    ($(#[$doc:meta])* $type:ident: $($name:ident),* $(,)?) => {
        $(#[$doc])*
        #[derive(Debug, Default)]
        pub struct $type {
            $(pub $name: $crate::pack::Column),*
        }

        impl $type {
            /// Each column with its name.
            pub fn all(&mut self) -> Vec<(&'static str, &mut $crate::pack::Column)> {
                vec![$((stringify!($name), &mut self.$name)),*]
            }
        }
    };
}
pub(crate) use columns;

columns! {
    /// The bulk of a dispatch.
    Columns:
    gap, row, work, stall, category, culprit,
    state, state_length,
    slice, slice_length,
    iteration_loop, iteration_number, iteration_start, iteration_length, iteration_full,
    pipe_idle, pipe_busy,
    point_time, point_value,
}

/// Where the page cuts the blob of these columns, and that blob.
pub fn columns_blob(columns: Vec<(&'static str, &mut Column)>) -> (Vec<(&'static str, usize)>, String) {
    let size = |column: &Column| column.ahead.len() * GzipBlock::BYTES + column.bytes.len();
    let sizes = columns.iter().map(|(name, column)| (*name, size(column))).collect();
    let blob = blob(|writer| {
        columns.into_iter().try_for_each(|(_, column)| {
            let Column { ahead, bytes, .. } = std::mem::take(column);
            ahead.into_iter().try_for_each(|block| writer.append(block))?;
            writer.write_all(&bytes)
        })
    });
    (sizes, blob)
}

/// The blob of a description.
pub fn json(description: &impl Serialize) -> String {
    blob(|writer| writer.write_all(&serde_json::to_vec(description).expect("strings and numbers")))
}

/// A short name for what these texts describe, under which the page keeps its notes.
pub fn identity(texts: impl Iterator<Item = String>) -> String {
    let mut hash = Sha256::new();
    texts.for_each(|text| hash.update(text));
    hash.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// What `write` gives, deflated and in base64: text that cannot end the element that holds it.
fn blob(write: impl FnOnce(&mut GzipWriter<Vec<u8>>) -> std::io::Result<()>) -> String {
    let deflated = GzipWriter::new(Vec::new(), LEVEL).and_then(|mut writer| {
        write(&mut writer)?;
        writer.finish()
    });
    BASE64_STANDARD.encode(deflated.expect("writing to memory cannot fail"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deflating_ahead_changes_nothing_that_the_page_reads() {
        let lengths = [3, 2 * GzipBlock::BYTES + 5, 0, GzipBlock::BYTES, 7];
        let mut columns = lengths.map(|length| Column {
            bytes: (0..length).map(|place| (place / 9 + length) as u8).collect(),
            ..Column::default()
        });
        let whole = columns.iter().map(|column| &column.bytes[..]).collect::<Vec<_>>().concat();
        columns.iter_mut().for_each(Column::deflate_ahead);
        assert_eq!(columns.each_ref().map(|column| column.ahead.len()), [0, 2, 0, 1, 0]);
        let (sizes, blob) = columns_blob(columns.iter_mut().map(|column| ("", column)).collect());
        let mut read = flate2::write::GzDecoder::new(Vec::new());
        read.write_all(&BASE64_STANDARD.decode(blob).unwrap()).unwrap();
        assert_eq!(sizes, lengths.map(|length| ("", length)));
        assert!(read.finish().unwrap() == whole);
    }

    #[test]
    fn small_values_of_either_sign_take_one_byte() {
        let mut column = Column::default();
        [0, -1, 63, -64, 64].into_iter().for_each(|value: i64| column.push(value));
        [1000, 1004].into_iter().for_each(|value| column.push_delta(value));
        assert_eq!(column.bytes, [0, 1, 126, 127, 0x80, 1, 0xD0, 15, 8]);
    }
}
