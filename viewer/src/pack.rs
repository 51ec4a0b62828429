//! Columns of small integers, which deflate far better than rows. `page/data/unpack.js` reads them.

use std::io::Write;

use att_formats::GzipWriter;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use sha2::{Digest, Sha256};

/// gzip's usual level makes a page a quarter smaller, in four times as long.
const LEVEL: u32 = 2;

/// Integers in the form of [`att_model::varint`].
#[derive(Debug, Default)]
pub struct Column {
    /// The values so far.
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
            /// Each column's name and bytes.
            pub fn all(&self) -> Vec<(&'static str, &[u8])> {
                vec![$((stringify!($name), self.$name.bytes.as_slice())),*]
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

/// Where the page cuts the blob of these columns.
pub fn sizes(columns: &[(&'static str, &[u8])]) -> Vec<(&'static str, usize)> {
    columns.iter().map(|&(name, bytes)| (name, bytes.len())).collect()
}

/// The blob of a description.
pub fn json(description: &impl Serialize) -> String {
    blob([serde_json::to_vec(description).expect("strings and numbers").as_slice()])
}

/// A short name for what these texts describe, under which the page keeps its notes.
pub fn identity(texts: impl Iterator<Item = String>) -> String {
    let mut hash = Sha256::new();
    texts.for_each(|text| hash.update(text));
    hash.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The parts, end to end, deflated and in base64: text that cannot end the element that holds it.
pub fn blob<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let deflated = GzipWriter::new(Vec::new(), LEVEL).and_then(|mut writer| {
        parts.into_iter().try_for_each(|part| writer.write_all(part))?;
        writer.finish()
    });
    BASE64_STANDARD.encode(deflated.expect("writing to memory cannot fail"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_values_of_either_sign_take_one_byte() {
        let mut column = Column::default();
        [0, -1, 63, -64, 64].into_iter().for_each(|value: i64| column.push(value));
        [1000, 1004].into_iter().for_each(|value| column.push_delta(value));
        assert_eq!(column.bytes, [0, 1, 126, 127, 0x80, 1, 0xD0, 15, 8]);
    }
}
