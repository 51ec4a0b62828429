//! Places and numbers, as findings word them.

use att_model::thousands;

use crate::Site;

/// An instruction's address, and its source line if it has one.
pub(super) fn place(site: &Site) -> String {
    site.source.as_ref().map_or_else(|| site.pc.to_string(), |source| format!("{} ({source})", site.pc))
}

/// An instruction's mnemonic and place.
pub(super) fn named(site: &Site) -> String {
    format!("{} at {}", site.mnemonic(), place(site))
}

/// A mean count: whole where it nearly is.
pub(super) fn amount(count: f64) -> String {
    if count >= 10.0 || (count - count.round()).abs() < 0.005 { whole(count) } else { format!("{count:.2}") }
}

pub(super) fn whole(value: f64) -> String {
    thousands(value.round() as i64)
}

pub(crate) fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// Joins the sentences that there are.
pub(crate) fn sentences<const N: usize>(parts: [Option<&str>; N]) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
