//! Numbers texts, so that a file holds each only once.

use rustc_hash::FxHashMap;

/// How many bytes of texts are remembered. A run may have millions of different ones, such as pointers.
const BUDGET: usize = 16 << 20;
/// About what a text costs beside its own bytes.
const OVERHEAD: usize = 64;

/// Gives texts the numbers from 0 on, in bounded memory: one that has been forgotten gets another number.
#[derive(Debug, Default)]
pub struct TextIds {
    ids: FxHashMap<String, u64>,
    bytes: usize,
    count: u64,
}

impl TextIds {
    /// The number of `text`, and whether that number is new.
    pub fn id(&mut self, text: &str) -> (u64, bool) {
        if let Some(&id) = self.ids.get(text) {
            return (id, false);
        }
        if self.bytes > BUDGET {
            self.ids.clear();
            self.bytes = 0;
        }
        self.ids.insert(text.to_owned(), self.count);
        self.bytes += text.len() + OVERHEAD;
        self.count += 1;
        (self.count - 1, true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forgotten_text_never_shares_a_number() {
        let mut ids = TextIds::default();
        assert_eq!([ids.id("a"), ids.id("b"), ids.id("a")], [(0, true), (1, true), (0, false)]);
        ids.id(&"x".repeat(BUDGET));
        assert_eq!([ids.id("c"), ids.id("a")], [(3, true), (4, true)]);
    }
}
