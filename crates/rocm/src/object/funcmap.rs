//! The `.sqtt_funcmap` section, in which an instrumenting compiler names its markers.

use att_model::MarkerLayout;

pub(super) const SECTION: &str = ".sqtt_funcmap";
const LINE_ENDS: [char; 3] = ['\n', '\r', '\0'];

/// One line of the section: `KIND:ID:NAME[@LOCATION]`, or `K:NAME[@LOCATION]` for a kernel.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Marker {
    /// `F` function, `K` kernel, `U` user scope or `P` point.
    pub kind: char,
    /// The marker's value, shifted right by 2; 0 for a kernel.
    pub id: u64,
    /// Its name.
    pub name: String,
    /// Its place in the source, or empty.
    pub location: String,
}

pub(super) fn parse(section: &str) -> Vec<Marker> {
    let marker = |line: &str| {
        let (kind, id, rest) = match line.split_once(':')? {
            ("K", rest) => ('K', 0, rest),
            (kind @ ("F" | "U" | "P"), rest) => {
                let (id, rest) = rest.split_once(':')?;
                (kind.parse().ok()?, id.parse().ok()?, rest)
            }
            _ => return None,
        };
        let (name, location) = rest.split_once('@').unwrap_or((rest, ""));
        Some(Marker { kind, id, name: name.to_owned(), location: location.to_owned() })
    };
    section.split(LINE_ENDS).filter_map(marker).collect()
}

/// Reads the lines `R:ID:extra_payload_count=N` and `M:shader_clock_bits=N;shader_clock_shift=S`.
pub(super) fn layout(section: &str) -> MarkerLayout {
    let mut layout = MarkerLayout::default();
    for line in section.split(LINE_ENDS) {
        if let Some(fields) = line.strip_prefix("M:") {
            layout.clock_bits = field(fields, "shader_clock_bits").unwrap_or(layout.clock_bits);
            layout.clock_shift = field(fields, "shader_clock_shift").unwrap_or(layout.clock_shift);
        } else if let Some((id, fields)) = line.strip_prefix("R:").and_then(|rest| rest.split_once(':'))
            && let Ok(id) = id.parse()
            && let Some(count @ 1..) = field(fields, "extra_payload_count")
        {
            layout.payloads.insert(id, count.into());
        }
    }
    layout
}

/// The number of one of the `name=number` fields, which `;` separates.
fn field(fields: &str, name: &str) -> Option<u32> {
    fields.split(';').find_map(|field| field.strip_prefix(name)?.strip_prefix('=')?.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sound_lines_are_kept_and_others_passed_over() {
        let markers = parse("W:64\nK:gemm\r\nU:x:bad\nP:3:ns::load@k.hip:7:2\n\0");
        let fields: Vec<_> =
            markers.iter().map(|marker| (marker.kind, marker.id, &*marker.name, &*marker.location)).collect();
        assert_eq!(fields, [('K', 0, "gemm", ""), ('P', 3, "ns::load", "k.hip:7:2")]);
    }

    #[test]
    fn payload_counts_and_the_clock_are_read_and_unknown_fields_passed_over() {
        let section = "P:3:load\nR:3:new=1;extra_payload_count=66\nR:4:extra_payload_count=x\n\
                       M:shader_clock_bits=12;shader_clock_shift=4\n\0";
        assert_eq!(
            layout(section),
            MarkerLayout { clock_bits: 12, clock_shift: 4, payloads: [(3, 66)].into() }
        );
    }
}
