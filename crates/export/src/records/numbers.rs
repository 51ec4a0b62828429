//! Fractions, with the digits that rocprofv3 gives them.

/// As C's `%e`, whose exponent has a sign and at least two digits.
pub fn scientific(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$e}");
    let Some((mantissa, exponent)) = text.split_once('e') else { return text };
    let (sign, digits) = exponent.strip_prefix('-').map_or(('+', exponent), |digits| ('-', digits));
    format!("{mantissa}e{sign}{digits:0>2}")
}

pub fn counter_value(value: f64) -> String {
    if value >= 1.0 { format!("{value:.6}") } else { scientific(value, 8) }
}

/// A mean or a standard deviation.
pub fn statistic(value: f64) -> String {
    if value > 0.01 { format!("{value:.6}") } else { scientific(value, 8) }
}

pub fn percentage(value: f64) -> String {
    if value >= 1.0 {
        format!("{value:.2}")
    } else if value > 0.01 {
        format!("{value:.4}")
    } else {
        scientific(value, 3)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_values_are_spelled_as_c_spells_them() {
        assert_eq!([0.0, 0.25, 1.0].map(counter_value), ["0.00000000e+00", "2.50000000e-01", "1.000000"]);
        assert_eq!([100.0, 0.5, 0.009_876].map(percentage), ["100.00", "0.5000", "9.876e-03"]);
        assert_eq!([1e100, f64::NAN].map(|value| scientific(value, 1)), ["1.0e+100", "NaN"]);
    }
}
