//! Times, sizes and amounts in three digits.

/// In the greatest of `units` that leaves at least 1. Each unit is a thousand of the one before.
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

/// Such as `93.3 us`.
pub fn time(nanoseconds: f64) -> String {
    scaled(nanoseconds, &["ns", "us", "ms", "s"])
}

/// The same, of a whole number.
pub fn whole_time(nanoseconds: u64) -> String {
    time(nanoseconds as f64)
}

/// Such as `8.39 MB`.
pub fn bytes(count: f64) -> String {
    scaled(count, &["B", "kB", "MB", "GB", "TB"])
}

/// Such as `32.8 k`.
pub fn amount(count: f64) -> String {
    scaled(count, &["", "k", "M", "G", "T", "P"])
}
