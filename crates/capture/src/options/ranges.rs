//! Sets of numbers, written as lists and ranges.

use std::fmt;
use std::str::FromStr;

use att_model::parse_integer;

/// A set of numbers that is never empty, such as `1,3,5-8`, `100-` or `all`.
///
/// Brackets, commas and blanks merely separate, so rocprofv3's `[1,3,[5-8]]` reads too.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ranges(Vec<(u64, u64)>);

impl Ranges {
    /// The set of one number.
    pub fn only(number: u64) -> Self {
        Self(vec![(number, number)])
    }

    /// The set of all numbers.
    pub fn all() -> Self {
        Self(vec![(0, u64::MAX)])
    }

    /// The set of these numbers; `None` if there are none.
    pub fn of(numbers: impl IntoIterator<Item = u64>) -> Option<Self> {
        Self::of_spans(numbers.into_iter().map(|number| (number, number)).collect())
    }

    fn of_spans(mut spans: Vec<(u64, u64)>) -> Option<Self> {
        spans.sort_unstable();
        spans.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1.saturating_add(1);
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        (!spans.is_empty()).then_some(Self(spans))
    }

    /// Whether it holds `number`.
    pub fn contains(&self, number: u64) -> bool {
        let next = self.0.partition_point(|&(_, last)| last < number);
        self.0.get(next).is_some_and(|&(first, _)| first <= number)
    }

    /// The lowest number.
    pub fn first(&self) -> u64 {
        self.0[0].0
    }

    /// The highest number; `None` if the last range is open.
    pub fn last(&self) -> Option<u64> {
        self.0.last().map(|&(_, last)| last).filter(|&last| last != u64::MAX)
    }

    /// The number, if there is only one.
    pub fn single(&self) -> Option<u64> {
        self.last().filter(|&last| last == self.first())
    }

    /// The first and last number of each range, ascending and apart.
    pub fn spans(&self) -> &[(u64, u64)] {
        &self.0
    }
}

impl FromStr for Ranges {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // `5 - 8` is one range; read as `5-` and `-8` it would be refused or, worse, taken as open.
        let text = text.split('-').map(str::trim).collect::<Vec<_>>().join("-");
        let items =
            text.split(|c: char| c.is_whitespace() || ",[]".contains(c)).filter(|item| !item.is_empty());
        Self::of_spans(items.map(parse_span).collect::<Result<_, _>>()?)
            .ok_or_else(|| "it lists no number; write it like 6 or 1,3,5-8".to_owned())
    }
}

fn parse_span(item: &str) -> Result<(u64, u64), String> {
    if item.eq_ignore_ascii_case("all") {
        return Ok((0, u64::MAX));
    }
    let number = |text| {
        parse_integer(text)
            .map_err(|_| format!("`{item}` is no number or range; write it like 6, 5-8, 100- or all"))
    };
    let (first, last) = match item.split_once('-') {
        None => (number(item)?, number(item)?),
        Some((first, "")) => (number(first)?, u64::MAX),
        Some((first, last)) => (number(first)?, number(last)?),
    };
    if first > last {
        return Err(format!("the range `{item}` runs backwards; write {last}-{first}"));
    }
    Ok((first, last))
}

impl fmt::Display for Ranges {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spans = self.0.iter().map(|&span| match span {
            (0, u64::MAX) => "all".to_owned(),
            (first, last) if first == last => first.to_string(),
            (first, u64::MAX) => format!("{first}-"),
            (first, last) => format!("{first}-{last}"),
        });
        out.write_str(&spans.collect::<Vec<_>>().join(","))
    }
}
