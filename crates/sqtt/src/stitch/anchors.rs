//! The few places at which a trace says where a wave is.

use att_model::Pc;

/// "The instruction at `index` is at `pc`". The PC is null until its token comes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Anchor {
    pub index: usize,
    pub pc: Pc,
}

#[derive(Debug, Default)]
pub(crate) struct Anchors {
    pub list: Vec<Anchor>,
    /// From here to the end of the list, all wait for their PC.
    waiting: usize,
}

impl Anchors {
    /// Notes where a wave was launched, if that is known.
    pub fn enter(&mut self, entry: Pc) {
        if entry != Pc::NULL {
            self.expect(0);
            self.supply(0, entry);
        }
    }

    /// Notes that the instruction at `index` follows a jump whose target is still to come.
    pub fn expect(&mut self, index: usize) {
        self.list.push(Anchor { index, pc: Pc::NULL });
    }

    /// Gives a PC to the oldest jump that waits for one, or else to the instruction at `next`.
    pub fn supply(&mut self, next: usize, pc: Pc) {
        // As in AMD's decoder, a wave with no known entry ignores a PC that no jump asked for.
        if self.list.is_empty() {
            return;
        }
        if self.waiting == self.list.len() {
            self.expect(next);
        }
        self.list[self.waiting].pc = pc;
        self.waiting += usize::from(pc != Pc::NULL);
    }

    /// Moves the anchors at `index`, one of the wave's newest instructions, to the next.
    pub fn postpone(&mut self, index: usize) {
        // They are among the last few; the bound keeps a crafted trace from taking quadratic time.
        for anchor in self.list.iter_mut().rev().take(64) {
            anchor.index += usize::from(anchor.index == index);
        }
    }
}
