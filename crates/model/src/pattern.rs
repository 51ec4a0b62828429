//! Choosing waves by name.

use crate::WaveKey;

/// Some parts of a wave's name: `se0`, `sm1_wv0`, or the whole of `se0_sm1_sl2_wv0`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct WavePattern([Option<u32>; 4]);

impl WavePattern {
    /// Whether the wave's name has those parts.
    pub fn matches(&self, key: WaveKey) -> bool {
        self.admits(&[key.shader_engine, key.simd.into(), key.slot.into(), key.number])
    }

    /// Whether it can match a wave whose name starts with these numbers: engine, SIMD, slot, number.
    pub fn admits(&self, parts: &[u32]) -> bool {
        self.0.iter().zip(parts).all(|(wanted, part)| wanted.is_none_or(|wanted| wanted == *part))
    }
}

impl From<WaveKey> for WavePattern {
    fn from(key: WaveKey) -> Self {
        Self([key.shader_engine, key.simd.into(), key.slot.into(), key.number].map(Some))
    }
}

const PARTS: [&str; 4] = ["se", "sm", "sl", "wv"];

impl std::fmt::Display for WavePattern {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let parts = PARTS.iter().zip(self.0).filter_map(|(kind, number)| Some(format!("{kind}{}", number?)));
        out.write_str(&parts.collect::<Vec<_>>().join("_"))
    }
}

impl std::str::FromStr for WavePattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().to_ascii_lowercase();
        let pattern =
            name.trim_end_matches(".json").split('_').try_fold(Self::default(), |mut pattern, part| {
                let (kind, number) = part.split_at_checked(2)?;
                pattern.0[PARTS.iter().position(|known| *known == kind)?] = Some(number.parse().ok()?);
                Some(pattern)
            });
        pattern.ok_or_else(|| {
            format!("`{text}` names no waves; write it like se0_sm1_sl2_wv0, or a part such as se0_sm1")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_by_the_parts_that_it_has() {
        let key = WaveKey { shader_engine: 2, simd: 1, slot: 0, number: 12 };
        let matches = |text: &str| text.parse::<WavePattern>().map(|pattern| pattern.matches(key));
        assert_eq!(
            ["se2", "SM1_wv12", "se2_sm1_sl0_wv12.json", "wv1", "se2_sm0"].map(matches),
            [Ok(true), Ok(true), Ok(true), Ok(false), Ok(false)]
        );
        assert!(["", "cu1", "se", "se0_"].map(matches).iter().all(Result::is_err));
    }
}
