//! The walk of one wave along its code.

use std::mem::swap;
use std::ops::Range;

use att_model::{Category, CodeIndex, Disassembly, Instruction, Pc, Wave};

use super::anchors::Anchor;
use super::barrier::{INSTRUCTIONS_AHEAD, OmittedWaits, wait_left_no_token};
use super::class::Class;
use super::lines::{Exit, LineId, Lines};
use super::scale::make_room_for_scale_load;

/// A wave is given up after this many lines in a row that its next instruction does not fit.
const MOST_MISSES: u32 = 1000;

/// What the walks of all the waves of a trace share.
pub(crate) struct Stitcher<'a> {
    gfxip: u8,
    lines: Lines<'a>,
    pub omitted_waits: OmittedWaits,
    pub lines_skipped: u64,
}

impl<'a> Stitcher<'a> {
    pub fn new(gfxip: u8, code: &'a mut dyn Disassembly) -> Self {
        Self {
            gfxip,
            lines: Lines::new(gfxip, code),
            omitted_waits: OmittedWaits::default(),
            lines_skipped: 0,
        }
    }

    /// What the instructions' `code` indexes.
    pub fn pcs(&self) -> &[Pc] {
        &self.lines.pcs
    }
}

/// The walk of one wave, which may come a piece at a time.
pub(crate) struct Walk<'w, 'a> {
    stitcher: &'w mut Stitcher<'a>,
    /// The part of the wave that is at hand, and how many instructions came before it.
    pub instructions: Vec<Instruction>,
    taken: usize,
    /// The walk pauses here, as the rules need to see some instructions ahead.
    limit: usize,
    lifetime: Range<i64>,
    /// Those not reached yet.
    anchors: &'w [Anchor],
    omits_barrier_waits: bool,
    /// The instruction at hand.
    index: usize,
    /// The line that it should have run.
    cursor: Option<LineId>,
    misses: u32,
    /// Instructions so far that came as immediates, as with an empty EXEC mask. Each may have been the token of a
    /// counter wait, so one such wait may take a token that is not its own.
    masked: u64,
}

impl<'w, 'a> Walk<'w, 'a> {
    pub fn new(
        stitcher: &'w mut Stitcher<'a>,
        wave: &Wave,
        anchors: &'w [Anchor],
        omits_barrier_waits: bool,
    ) -> Self {
        stitcher.omitted_waits.clear();
        Self {
            stitcher,
            instructions: Vec::new(),
            taken: 0,
            limit: 0,
            lifetime: wave.begin..wave.end,
            anchors,
            omits_barrier_waits,
            index: 0,
            cursor: None,
            misses: 0,
            masked: 0,
        }
    }

    pub fn pcs(&self) -> &[Pc] {
        self.stitcher.pcs()
    }

    /// Walks as far as it can while more is to come, and replaces `piece` with the instructions that are final.
    pub fn take_piece(&mut self, piece: &mut Vec<Instruction>) {
        let ahead = if self.omits_barrier_waits { INSTRUCTIONS_AHEAD } else { 1 };
        self.limit = self.instructions.len().saturating_sub(ahead);
        self.run();
        // The rules also look one instruction back.
        let count = self.limit.saturating_sub(1);
        (self.taken, self.index) = (self.taken + count, self.index.saturating_sub(count));
        self.stitcher.omitted_waits.make_waits(&mut self.instructions);
        piece.clear();
        piece.extend_from_slice(&self.instructions[count..]);
        swap(piece, &mut self.instructions);
        piece.truncate(count);
        self.stitcher.omitted_waits.insert_into(piece);
    }

    /// Walks the wave's last instructions, and puts those that were still at hand before them.
    /// Returns whether it came out exactly at the wave's end.
    pub fn finish(mut self, last: &mut Vec<Instruction>) -> bool {
        last.splice(..0, self.instructions.drain(..));
        swap(last, &mut self.instructions);
        self.limit = self.instructions.len();
        self.run();
        swap(last, &mut self.instructions);
        self.stitcher.omitted_waits.make_waits(last);
        self.stitcher.omitted_waits.insert_into(last);
        self.index == self.limit
    }

    /// Each round places in bulk the instructions that repeat cached matches, and then one by the full rules.
    fn run(&mut self) {
        while self.misses < MOST_MISSES {
            self.stitch_cached();
            let anchored = self.use_anchors();
            if self.index >= self.limit {
                break;
            }
            let category = self.instructions[self.index].category;
            if category == Category::CONTEXT {
                // A context switch is no line of the kernel.
                self.index += 1;
            } else if let Some(line) = anchored {
                self.resume_at(line, category);
            } else if self.match_line(category).is_none() {
                self.misses = MOST_MISSES;
            }
        }
    }

    fn stitch_cached(&mut self) {
        let Some(cursor) = self.cursor else { return };
        let next_anchor = self.anchors.first().map_or(usize::MAX, |anchor| self.place_of(anchor));
        let range = self.index..next_anchor.min(self.limit);
        let (index, cursor) =
            self.stitcher.lines.stitch_cached(cursor, &mut self.instructions, range, &self.lifetime);
        if index > self.index {
            (self.index, self.cursor, self.misses) = (index, Some(cursor), 0);
        }
    }

    /// An anchor's index among the instructions at hand. One that lies before them counts as passed.
    fn place_of(&self, anchor: &Anchor) -> usize {
        anchor.index.saturating_sub(self.taken)
    }

    /// The line that an anchor gives to the instruction at hand. Unreadable code is jumped over.
    fn use_anchors(&mut self) -> Option<LineId> {
        let mut found = None;
        while let [anchor, later @ ..] = self.anchors
            && self.place_of(anchor) <= self.index
            && self.index < self.limit
        {
            self.anchors = later;
            if self.place_of(anchor) < self.index {
                continue;
            }
            if let Some(line) = self.stitcher.lines.at(anchor.pc) {
                self.instructions[self.index].code = CodeIndex(line);
                found = Some(line);
            } else if let Some(next) = later.first().filter(|next| self.place_of(next) > self.index) {
                self.index = self.place_of(next);
                found = None;
            }
        }
        found
    }

    /// Believes an anchor, whatever the instruction's kind.
    fn resume_at(&mut self, mut line: LineId, category: Category) {
        let lines = &mut self.stitcher.lines;
        while lines[line].class == Class::NoToken
            && let Some(next) = lines.follow(line, Exit::Next)
        {
            line = next;
        }
        let tokens = if lines[line].class == Class::Barrier { 2 } else { 1 };
        for instruction in self.instructions.iter_mut().skip(self.index).take(tokens) {
            instruction.code = CodeIndex(line);
            self.index += 1;
        }
        self.cursor = lines.follow(line, lines[line].exit(category));
    }

    /// Compares the instruction at hand with the cursor's line. `None` gives the wave up.
    fn match_line(&mut self, category: Category) -> Option<()> {
        let id = self.cursor?;
        if self.stitcher.lines[id].class == Class::NoText || category == Category::PENDING {
            return None;
        }
        self.cursor = self.stitcher.lines.follow(id, Exit::Next);
        if self.stitcher.lines[id].class.is_tokenless() || self.pass_omitted_wait(id) {
            return Some(());
        }
        match (self.stitcher.lines[id].class, category) {
            (class, _) if class.fits(category) => {
                self.cursor = self.stitcher.lines.cache_match(id, category);
                self.accept(id);
            }
            // With no token to say which way it went, the rest is a guess.
            (Class::Branch, _) => return None,
            (Class::Move64, Category::VALU) => {
                let instruction = &mut self.instructions[self.index];
                instruction.duration = instruction.duration.max(instruction.stall as i32 + 2);
                self.accept(id);
            }
            (Class::ScaledMatrix, Category::VALU) => {
                make_room_for_scale_load(&mut self.instructions, self.index, &self.lifetime);
                self.cursor = self.stitcher.lines.cache_match(id, category);
                self.accept(id);
            }
            (Class::Barrier, Category::MESSAGE) => {
                self.accept(id);
                let release = self.instructions.get_mut(self.index);
                if let Some(release) = release.filter(|release| release.category == Category::IMMED) {
                    release.code = CodeIndex(id);
                }
                self.index += 1;
            }
            (Class::Barrier, Category::IMMED) => self.accept(id),
            (Class::Barrier, _) => self.skip_line(),
            _ => return self.resynchronise(id, category),
        }
        Some(())
    }

    /// Deals with a line that the instruction at hand does not fit.
    fn resynchronise(&mut self, id: LineId, category: Category) -> Option<()> {
        let line = &self.stitcher.lines[id];
        if self.stitcher.gfxip == 9 && self.is_swapped_with_next(line.class, category) {
            // The tokens of two neighbours came in the other order.
            self.instructions.swap(self.index, self.index + 1);
            self.cursor = Some(id);
            self.misses += 1;
        } else if self.stitcher.gfxip > 9 && category == Category::IMMED && line.class.is_maskable() {
            self.masked += 1;
            self.accept(id);
        } else if line.is_counter_wait && self.masked > 0 {
            self.masked -= 1;
            self.accept(id);
        } else if line.is_counter_wait || line.is_load {
            // These always give a token, so the walk has lost its place.
            return None;
        } else {
            self.skip_line();
        }
        Some(())
    }

    fn is_swapped_with_next(&self, class: Class, category: Category) -> bool {
        let next = self.instructions.get(self.index + 1);
        next.is_some_and(|next| class == Class::Plain(next.category))
            && self.cursor.is_some_and(|line| self.stitcher.lines[line].class == Class::Plain(category))
    }

    /// Whether the line is a barrier wait that left no token. If so, it is put back after the walk.
    fn pass_omitted_wait(&mut self, id: LineId) -> bool {
        let lines = &mut self.stitcher.lines;
        let omitted = self.omits_barrier_waits
            && lines[id].is_unmatched_barrier_wait
            && wait_left_no_token(lines, self.cursor, &self.instructions[self.index..]);
        if omitted {
            lines[id].class = Class::OmittedWait;
            self.stitcher.omitted_waits.note(self.index, id);
        }
        omitted
    }

    fn accept(&mut self, id: LineId) {
        self.instructions[self.index].code = CodeIndex(id);
        self.stitcher.lines[id].is_unmatched_barrier_wait = false;
        self.index += 1;
        self.misses = 0;
    }

    fn skip_line(&mut self) {
        self.misses += 1;
        self.stitcher.lines_skipped += 1;
    }
}
