//! Changes by source line and mnemonic. Rescheduling leaves too little in order to align the instructions.

use std::collections::BTreeMap;

use super::pair::Pair;
use crate::class::Cycles;
use crate::{Change, Class, GroupChange, Site, SourceLine};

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
        for (index, launches) in self.launches.iter().enumerate() {
            for row in launches.rows() {
                let key = key(&row.site);
                let group = groups.entry(key).or_default();
                group.source = key.1.and(row.site.source.as_ref());
                group.cycles[index] += if self.piped { row.cycles() } else { &row.wave };
            }
            // Each launch has the same instructions, so they are counted in one.
            for row in self.sides[index].focus_rows.iter().filter(|row| row.hits > 0) {
                groups.entry(key(&row.site)).or_default().instructions[index] += 1;
            }
        }
        groups
    }

    /// The greatest first.
    fn changes(&self, groups: BTreeMap<Key<'_>, Group<'_>>) -> Vec<GroupChange> {
        let mut changes = Vec::new();
        for ((mnemonic, _), group) in groups {
            changes.push(GroupChange {
                mnemonic: mnemonic.map(str::to_owned),
                source: group.source.cloned(),
                instructions: group.instructions,
                cycles: self.change_of_sums(group.cycles.map(|cycles| cycles.total())),
                class: self.most_changed_class(&group),
            });
        }
        changes.sort_by(|a, b| b.cycles.change.abs().total_cmp(&a.cycles.change.abs()));
        changes
    }

    fn most_changed_class(&self, group: &Group<'_>) -> Class {
        let size = |class: Class| self.change_of_sums(group.cycles.map(|cycles| cycles[class])).change.abs();
        // Of equal ones `max_by` takes the last, and the first is wanted.
        Class::ALL.into_iter().rev().max_by(|&a, &b| size(a).total_cmp(&size(b))).unwrap_or(Class::Work)
    }

    /// From cycles that are summed over all iterations.
    fn change_of_sums(&self, sums: [u64; 2]) -> Change {
        self.change([0, 1].map(|index| sums[index] as f64 / self.launches[index].iterations() as f64))
    }
}
