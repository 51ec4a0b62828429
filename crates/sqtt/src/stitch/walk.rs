//! The walk of one wave along its code.

use att_model::{Category, CodeIndex, Disassembly, Instruction, Pc, Wave};

use super::anchors::Anchor;
use super::barrier::{OmittedWaits, wait_left_no_token};
use super::class::Class;
use super::lines::{Exit, LineId, Lines};
use super::scale::make_room_for_scale_load;

/// A wave is given up after this many lines in a row that its next instruction does not fit.
const MOST_MISSES: u32 = 1000;

/// What the walks of all the waves of a trace share.
pub(crate) struct Stitcher<'a> {
    gfxip: u8,
    lines: Lines<'a>,
    omitted_waits: OmittedWaits,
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

    /// Returns whether the wave could be followed to its last instruction.
    pub fn stitch(&mut self, wave: &mut Wave, anchors: &[Anchor], omits_barrier_waits: bool) -> bool {
        let followed = Walk::new(self, wave, anchors, omits_barrier_waits).run();
        self.omitted_waits.insert_into(wave);
        followed
    }
}

struct Walk<'w, 'a> {
    stitcher: &'w mut Stitcher<'a>,
    wave: &'w mut Wave,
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
    fn new(
        stitcher: &'w mut Stitcher<'a>,
        wave: &'w mut Wave,
        anchors: &'w [Anchor],
        omits_barrier_waits: bool,
    ) -> Self {
        Self { stitcher, wave, anchors, omits_barrier_waits, index: 0, cursor: None, misses: 0, masked: 0 }
    }

    /// Each round places one instruction by the full rules, and then in bulk those that repeat cached matches.
    /// Returns whether it came out exactly at the wave's end.
    fn run(mut self) -> bool {
        let count = self.wave.instructions.len();
        while self.index < count && self.misses < MOST_MISSES {
            let anchored = self.use_anchors();
            let Some(&Instruction { category, .. }) = self.wave.instructions.get(self.index) else { break };
            if category == Category::CONTEXT {
                // A context switch is no line of the kernel.
                self.index += 1;
            } else if let Some(line) = anchored {
                self.resume_at(line, category);
            } else if self.match_line(category).is_none() {
                break;
            }
            self.stitch_cached();
        }
        self.index == count
    }

    fn stitch_cached(&mut self) {
        let Some(cursor) = self.cursor else { return };
        if self.misses >= MOST_MISSES {
            return;
        }
        let next_anchor = self.anchors.first().map_or(usize::MAX, |anchor| anchor.index);
        let (index, cursor) = self.stitcher.lines.stitch_cached(cursor, self.wave, self.index..next_anchor);
        if index > self.index {
            (self.index, self.cursor, self.misses) = (index, Some(cursor), 0);
        }
    }

    /// The line that an anchor gives to the instruction at hand. Unreadable code is jumped over.
    fn use_anchors(&mut self) -> Option<LineId> {
        let mut found = None;
        while let [anchor, later @ ..] = self.anchors
            && anchor.index <= self.index
            && self.index < self.wave.instructions.len()
        {
            self.anchors = later;
            if anchor.index < self.index {
                continue;
            }
            if let Some(line) = self.stitcher.lines.at(anchor.pc) {
                self.wave.instructions[self.index].code = CodeIndex(line);
                found = Some(line);
            } else if let Some(next) = later.first().filter(|next| next.index > self.index) {
                self.index = next.index;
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
        for instruction in self.wave.instructions.iter_mut().skip(self.index).take(tokens) {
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
                let instruction = &mut self.wave.instructions[self.index];
                instruction.duration = instruction.duration.max(instruction.stall as i32 + 2);
                self.accept(id);
            }
            (Class::ScaledMatrix, Category::VALU) => {
                let lifetime = self.wave.begin..self.wave.end;
                make_room_for_scale_load(&mut self.wave.instructions, self.index, &lifetime);
                self.cursor = self.stitcher.lines.cache_match(id, category);
                self.accept(id);
            }
            (Class::Barrier, Category::MESSAGE) => {
                self.accept(id);
                let release = self.wave.instructions.get_mut(self.index);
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
            self.wave.instructions.swap(self.index, self.index + 1);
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
        let next = self.wave.instructions.get(self.index + 1);
        next.is_some_and(|next| class == Class::Plain(next.category))
            && self.cursor.is_some_and(|line| self.stitcher.lines[line].class == Class::Plain(category))
    }

    /// Whether the line is a barrier wait that left no token. If so, it is put back after the walk.
    fn pass_omitted_wait(&mut self, id: LineId) -> bool {
        let lines = &mut self.stitcher.lines;
        let omitted = self.omits_barrier_waits
            && lines[id].is_unmatched_barrier_wait
            && wait_left_no_token(lines, self.cursor, &self.wave.instructions[self.index..]);
        if omitted {
            lines[id].class = Class::OmittedWait;
            self.stitcher.omitted_waits.note(self.index, id);
        }
        omitted
    }

    fn accept(&mut self, id: LineId) {
        self.wave.instructions[self.index].code = CodeIndex(id);
        self.stitcher.lines[id].is_unmatched_barrier_wait = false;
        self.index += 1;
        self.misses = 0;
    }

    fn skip_line(&mut self) {
        self.misses += 1;
        self.stitcher.lines_skipped += 1;
    }
}
