//! The code that a trace has reached, as a graph of small integers. It grows as waves walk it.

use std::ops::Range;

use att_model::{Category, CodeIndex, Disassembly, Instruction, Pc};
use rustc_hash::FxHashMap;

use super::class::{Class, branch_distance};
use super::scale::make_room_for_scale_load;

/// An index into the lines, and into their PCs.
pub(super) type LineId = u32;

/// The two ways out of a line.
#[derive(Debug, Clone, Copy)]
pub(super) enum Exit {
    Next,
    Jump,
}

#[derive(Debug, Clone, Copy)]
enum Link {
    /// The address, not asked for yet.
    Unread(u64),
    Read(Option<LineId>),
}

#[derive(Debug)]
pub(super) struct Line {
    pub class: Class,
    /// `s_waitcnt*`.
    pub is_counter_wait: bool,
    pub is_load: bool,
    /// An `s_barrier_wait` that no token has been matched to yet.
    pub is_unmatched_barrier_wait: bool,
    links: [Link; 2],
}

impl Line {
    pub fn exit(&self, category: Category) -> Exit {
        if self.class == Class::Branch && category == Category::JUMP { Exit::Jump } else { Exit::Next }
    }
}

/// The matches that a line has had. Nearly every step of a walk repeats one.
#[derive(Debug, Clone, Copy, Default)]
struct CachedMatches {
    /// One bit for each category.
    categories: u32,
    /// By [`Exit`], the next line that gives a token.
    to: [LineId; 2],
    loads_scale: bool,
}

pub(super) struct Lines<'a> {
    gfxip: u8,
    code: &'a mut dyn Disassembly,
    ids: FxHashMap<Pc, Option<LineId>>,
    lines: Vec<Line>,
    cache: Vec<CachedMatches>,
    pub pcs: Vec<Pc>,
}

impl<'a> Lines<'a> {
    pub fn new(gfxip: u8, code: &'a mut dyn Disassembly) -> Self {
        let ids = FxHashMap::default();
        Self { gfxip, code, ids, lines: Vec::new(), cache: Vec::new(), pcs: Vec::new() }
    }

    /// The line at `pc`, if it is readable.
    pub fn at(&mut self, pc: Pc) -> Option<LineId> {
        if let Some(&known) = self.ids.get(&pc) {
            return known;
        }
        let id = if pc == Pc::NULL { None } else { self.read(pc) };
        self.ids.insert(pc, id);
        id
    }

    fn read(&mut self, pc: Pc) -> Option<LineId> {
        let (text, size) = self.code.instruction(pc)?;
        let class = Class::of(text, self.gfxip);
        // Some disassemblers give `s_endpgm` no size.
        let next = pc.address.wrapping_add(size.max(4).into());
        let target = match class {
            Class::Branch => pc.address.wrapping_add_signed(branch_distance(text)),
            _ => next,
        };
        self.lines.push(Line {
            class,
            is_counter_wait: text.starts_with("s_waitcnt"),
            is_load: text.contains("_load_") && !text.contains("scratch_"),
            is_unmatched_barrier_wait: text.starts_with("s_barrier_wait"),
            links: [Link::Unread(next), Link::Unread(target)],
        });
        self.cache
            .push(CachedMatches { loads_scale: class == Class::ScaledMatrix, ..CachedMatches::default() });
        self.pcs.push(pc);
        Some(self.lines.len() as LineId - 1)
    }

    /// The line that a wave comes to from line `id`, if it is readable.
    #[inline]
    pub fn follow(&mut self, id: LineId, exit: Exit) -> Option<LineId> {
        match self[id].links[exit as usize] {
            Link::Read(to) => to,
            Link::Unread(address) => {
                let to = self.at(Pc { address, ..self.pcs[id as usize] });
                self[id].links[exit as usize] = Link::Read(to);
                to
            }
        }
    }

    /// Remembers that line `id` fits the category. Returns the next line that gives a token.
    pub fn cache_match(&mut self, id: LineId, category: Category) -> Option<LineId> {
        let exit = self[id].exit(category);
        let mut to = self.follow(id, exit)?;
        while self[to].class.is_tokenless() {
            to = self.follow(to, Exit::Next)?;
        }
        let cached = &mut self.cache[id as usize];
        cached.categories |= 1 << category.0;
        cached.to[exit as usize] = to;
        Some(to)
    }

    /// Gives a range of instructions their lines from `cursor` on, for as long as each repeats a
    /// cached match. Returns the first that does not, and the line that it should have run.
    #[inline(never)]
    pub fn stitch_cached(
        &self,
        mut cursor: LineId,
        instructions: &mut [Instruction],
        range: Range<usize>,
        lifetime: &Range<i64>,
    ) -> (usize, LineId) {
        let end = range.end.min(instructions.len());
        for index in range.start..end {
            att_model::prefetch::for_writing(instructions, index);
            let (cached, category) = (&self.cache[cursor as usize], instructions[index].category);
            if cached.categories >> category.0 & 1 == 0 {
                return (index, cursor);
            }
            instructions[index].code = CodeIndex(cursor);
            if cached.loads_scale {
                make_room_for_scale_load(instructions, index, lifetime);
            }
            cursor = cached.to[usize::from(category == Category::JUMP)];
        }
        (end.max(range.start), cursor)
    }
}

impl std::ops::Index<LineId> for Lines<'_> {
    type Output = Line;

    fn index(&self, id: LineId) -> &Line {
        &self.lines[id as usize]
    }
}

impl std::ops::IndexMut<LineId> for Lines<'_> {
    fn index_mut(&mut self, id: LineId) -> &mut Line {
        &mut self.lines[id as usize]
    }
}
