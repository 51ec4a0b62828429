//! Times, sizes and names, as a run's tables show them.

use att_model::names::truncate;

use crate::page::Page;
use crate::words::{shortened, whole};

const NAME_WIDTH: usize = 60;

/// Three digits, in the greatest of `units` that leaves at least 1. Each unit is a thousand of the one before.
fn scaled(value: f64, units: &[&str]) -> String {
    let (mut value, mut unit) = (value, 0);
    while value.abs() >= 999.5 && unit + 1 < units.len() {
        (value, unit) = (value / 1000.0, unit + 1);
    }
    let decimals = match value.abs() {
        size if size >= 99.95 || unit == 0 && value.fract() == 0.0 => 0,
        size if size >= 9.995 => 1,
        _ => 2,
    };
    format!("{value:.decimals$} {}", units[unit]).trim_end().to_owned()
}

pub(super) fn time(nanoseconds: f64) -> String {
    scaled(nanoseconds, &["ns", "us", "ms", "s"])
}

pub(super) fn whole_time(nanoseconds: u64) -> String {
    time(nanoseconds as f64)
}

pub(super) fn bytes(count: f64) -> String {
    scaled(count, &["B", "kB", "MB", "GB", "TB"])
}

pub(super) fn amount(count: f64) -> String {
    scaled(count, &["", "k", "M", "G", "T", "P"])
}

/// A counter's value: whole unless it is small and has a fraction.
pub(super) fn count(value: f64) -> String {
    if value.abs() < 1000.0 && value.fract() != 0.0 { format!("{value:.3}") } else { whole(value) }
}

/// A kernel's name. Of one that is too long, the scopes in front say the least.
pub(super) fn kernel(name: &str) -> String {
    let from_own_name = || name.find(truncate(name)).map(|start| &name[start..]);
    shortened(
        if name.chars().count() > NAME_WIDTH { from_own_name().unwrap_or(name) } else { name },
        NAME_WIDTH,
    )
}

pub(super) fn name(text: &str) -> String {
    shortened(text, NAME_WIDTH)
}

/// Says how many of `all` rows are not among the first `top`.
pub(super) fn rest(page: &mut Page, all: usize, top: usize) {
    crate::details::omitted(page, all.saturating_sub(top));
}
