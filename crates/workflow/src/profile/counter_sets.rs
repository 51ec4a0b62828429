//! The counters that the verdict needs, in as few runs as a chip allows.

use att_capture::offer::GpuOffer;
use att_model::{Code, Result};

/// The counters of each run, the most valuable first. `offer` is the SDK's word on the chip, if it could be asked.
pub fn for_chip(gfx_target: &str, offer: Option<&GpuOffer>) -> Result<Vec<Vec<String>>> {
    let is_offered = |name: &String| offer.is_none_or(|gpu| gpu.counters.iter().any(|it| it.name == *name));
    let mut groups = att_analysis::needed_counters(gfx_target);
    // A figure needs all of its group, so a part would take room for nothing.
    groups.retain(|group| group.iter().all(is_offered));
    if !groups.is_empty() {
        return Ok(pack(groups));
    }
    let reason = match offer {
        Some(gpu) if gpu.counters.is_empty() && !gpu.unavailable.is_empty() => gpu.unavailable[0].clone(),
        _ => format!("{gfx_target} has none of the counters that the verdict uses"),
    };
    Err(Code::ServiceUnavailable.error(reason).hint("att-launch list -- APP shows what its SDK offers"))
}

/// Puts each group whole into the first run with room, so that the terms of a ratio come from one launch.
fn pack(groups: Vec<Vec<String>>) -> Vec<Vec<String>> {
    let mut sets: Vec<Vec<String>> = Vec::new();
    for group in groups {
        let joined = |set: &[String]| -> Vec<String> {
            set.iter().chain(group.iter().filter(|name| !set.contains(name))).cloned().collect()
        };
        match sets.iter_mut().find(|set| fits(&joined(set))) {
            Some(set) => *set = joined(set),
            None => sets.push(group),
        }
    }
    sets
}

/// By the limits of CDNA 2 to 4 and RDNA 3.5. The SDK has the last word, where it can be asked.
fn fits(names: &[String]) -> bool {
    let in_block = |own: &str| names.iter().filter(|name| block(name) == own).count();
    names.iter().map(|name| block(name)).all(|block| {
        in_block(block)
            <= match block {
                "SQ" => 8,
                "SPI" => 6,
                "TCC" | "TCP" | "GL2C" | "GL1C" => 4,
                _ => 2,
            }
    })
}

/// A basic counter's name starts with its hardware block.
fn block(name: &str) -> &str {
    match name.split('_').next().unwrap_or(name) {
        "SQC" => "SQ",
        block => block,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_stay_whole_and_later_ones_fill_the_gaps() {
        let sets = |lines: &[&str]| -> Vec<Vec<String>> {
            lines.iter().map(|line| line.split(' ').map(String::from).collect()).collect()
        };
        let groups = sets(&["TCC_A TCC_B TCC_C GRBM_A", "TCC_D TCC_E", "SQ_A GRBM_A", "TCC_F"]);
        assert_eq!(pack(groups), sets(&["TCC_A TCC_B TCC_C GRBM_A SQ_A TCC_F", "TCC_D TCC_E"]));
    }
}
