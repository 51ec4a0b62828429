//! Numbers and names, as the tables and sentences show them.

use att_analysis::{Report, Site, SourceLine};
use att_model::thousands;
pub(crate) use att_model::{counted, shortened};

/// Rounds each part so that the parts still sum to their rounded total.
pub(crate) fn apportion(parts: &[f64]) -> Vec<i64> {
    let mut rounded: Vec<_> = parts.iter().map(|part| part.floor() as i64).collect();
    let missing = parts.iter().sum::<f64>().round() as i64 - rounded.iter().sum::<i64>();
    let mut order: Vec<_> = (0..parts.len()).collect();
    let remainder = |index: usize| parts[index] - parts[index].floor();
    order.sort_by(|&a, &b| remainder(b).total_cmp(&remainder(a)));
    order.into_iter().take(missing.max(0) as usize).for_each(|index| rounded[index] += 1);
    rounded
}

/// Whole percentages that sum to 100.
pub(crate) fn percentages(parts: &[f64]) -> Vec<i64> {
    let total = parts.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    apportion(&parts.iter().map(|part| part / total * 100.0).collect::<Vec<_>>())
}

pub(crate) fn whole(value: f64) -> String {
    thousands(value.round() as i64)
}

pub(crate) fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// A cell that is empty where nothing was measured.
pub(crate) fn cell<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map(show).unwrap_or_default()
}

/// What a report's sums are over.
pub(crate) fn covered(report: &Report) -> &str {
    report.selection.as_ref().map_or("all waves", |part| &part.description)
}

/// The first column of a budget's table.
pub(crate) fn budget_subject(of_pipe: bool) -> &'static str {
    if of_pipe { "<What the matrix pipe did, or waited for (modelled)" } else { "<What a wave did" }
}

/// An instruction in a table: long lists of registers say little there.
pub(crate) fn brief(site: &Site) -> String {
    if site.text.starts_with("s_wait") || site.text.len() <= 24 {
        shortened(&site.text, 40)
    } else {
        shortened(site.mnemonic(), 40)
    }
}

/// Writes a line as `:98` where the loops lie in one file, which the page has already named.
#[derive(Clone, Copy)]
pub(crate) struct Sources<'a>(Option<&'a SourceLine>);

impl<'a> Sources<'a> {
    pub fn of(report: &'a Report) -> Self {
        let looping = report.listing.iter().flatten().filter(|row| row.loop_id.is_some());
        let mut lines = looping.filter_map(|row| row.site.source.as_ref());
        let named = report.focus_loop().and_then(|found| found.source.as_ref());
        Self(named.filter(|named| lines.all(|line| line.path == named.path)))
    }

    pub fn name(self, line: &SourceLine) -> String {
        if self.0.is_some_and(|known| known.path == line.path) {
            format!(":{}", line.line)
        } else {
            line.to_string()
        }
    }

    /// The same, for the lines in a finding's sentence.
    pub fn abridge(self, text: &str) -> String {
        self.0.map_or(text.to_owned(), |known| text.replace(&format!("({}:", known.file_name()), "(:"))
    }

    /// An instruction's address and line.
    pub fn place(self, site: &Site) -> String {
        format!("{} {}", site.pc, cell(site.source.as_ref(), |line| self.name(line))).trim_end().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_keeps_the_total() {
        assert_eq!(apportion(&[1.4, 1.3, 1.3]), [2, 1, 1]);
        assert_eq!(apportion(&[-1.4, 0.7, 0.7]), [-2, 1, 1]);
        assert_eq!(percentages(&[1.0, 1.0, 1.0]), [34, 33, 33]);
        assert_eq!(percentages(&[0.0, 0.0]), [0, 0]);
    }
}
