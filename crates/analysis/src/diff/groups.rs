//! Changes by source line and mnemonic. Rescheduling leaves too little in order to align the instructions.

use std::collections::BTreeMap;

use super::pair::Pair;
use crate::class::Cycles;
use crate::{Class, GroupChange, Site, SourceLine};

/// A mnemonic, and a file's name and line: two checkouts have different paths.
type Key<'a> = (Option<&'a str>, Option<(&'a str, u32)>);

#[derive(Default)]
struct Group<'a> {
    source: Option<&'a SourceLine>,
    instructions: [usize; 2],
    cycles: [Cycles; 2],
}

fn line(site: &Site) -> Option<(&str, u32)> {
    site.source.as_ref().map(|source| (source.file_name(), source.line))
}

impl<'a> Pair<'a> {
    /// How many instructions match by mnemonic and line, the changes by line, and those by group.
    pub(super) fn groups(&self) -> (usize, Vec<GroupChange>, Vec<GroupChange>) {
        let groups = self.group_by(|site| (Some(site.mnemonic()), line(site)));
        let count =
            |of: fn([usize; 2]) -> usize| groups.values().map(|group| of(group.instructions)).sum::<usize>();
        let matched = count(|[before, after]| before.min(after));
        let fewer = count(|[before, _]| before).min(count(|[_, after]| after));
        // An edit can shift every line.
        if 2 * matched < fewer || groups.keys().all(|(_, line)| line.is_none()) {
            return (matched, Vec::new(), self.changes(self.group_by(|site| (Some(site.mnemonic()), None))));
        }
        (matched, self.changes(self.group_by(|site| (None, line(site)))), self.changes(groups))
    }

    fn group_by(&self, key: impl Fn(&'a Site) -> Key<'a>) -> BTreeMap<Key<'a>, Group<'a>> {
        let mut groups = BTreeMap::<_, Group<'_>>::new();
        for (index, side) in self.sides.into_iter().enumerate() {
            for row in &side.focus_rows {
                let key = key(&row.site);
                let group = groups.entry(key).or_default();
                group.source = key.1.and(row.site.source.as_ref());
                group.instructions[index] += usize::from(row.hits > 0);
                group.cycles[index] += if self.piped { row.cycles() } else { &row.wave };
            }
        }
        groups
    }

    fn changes(&self, groups: BTreeMap<Key<'_>, Group<'_>>) -> Vec<GroupChange> {
        let describe = |((mnemonic, _), group): (Key<'_>, Group<'_>)| {
            let change = |of: &dyn Fn(&Cycles) -> u64| {
                self.change(
                    [0, 1].map(|index| of(&group.cycles[index]) as f64 / self.foci[index].iterations as f64),
                )
            };
            let size = |class: Class| change(&|cycles| cycles[class]).change.abs();
            GroupChange {
                mnemonic: mnemonic.map(str::to_owned),
                source: group.source.cloned(),
                instructions: group.instructions,
                cycles: change(&Cycles::total),
                class: Class::ALL
                    .into_iter()
                    .rev()
                    .max_by(|&a, &b| size(a).total_cmp(&size(b)))
                    .unwrap_or(Class::Work),
            }
        };
        let mut changes: Vec<_> = groups.into_iter().map(describe).collect();
        changes.sort_by(|a, b| b.cycles.change.abs().total_cmp(&a.cycles.change.abs()));
        changes
    }
}
