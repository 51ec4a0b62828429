//! Times, sizes and names, as a run's tables show them.

use att_model::names::truncate;
pub(super) use att_model::units::{amount, bytes, time, whole_time};

use crate::page::Page;
use crate::words::{shortened, whole};

const NAME_WIDTH: usize = 60;

/// A counter's value: whole unless it is small and has a fraction.
pub(super) fn count(value: f64) -> String {
    if value.abs() < 1000.0 && value.fract() != 0.0 { format!("{value:.3}") } else { whole(value) }
}

/// A kernel's name. Of one that is too long, the scopes in front say the least.
pub(super) fn kernel(name: &str) -> String {
    kernel_within(name, NAME_WIDTH)
}

pub(super) fn kernel_within(name: &str, width: usize) -> String {
    let from_own_name = || name.find(truncate(name)).map(|start| &name[start..]);
    shortened(if name.chars().count() > width { from_own_name().unwrap_or(name) } else { name }, width)
}

pub(super) fn name(text: &str) -> String {
    shortened(text, NAME_WIDTH)
}

/// Says how many of `all` rows are not among the first `top`.
pub(super) fn rest(page: &mut Page, all: usize, top: usize) {
    crate::details::omitted(page, all.saturating_sub(top));
}
