//! The `.sqtt_funcmap` section, in which an instrumenting compiler names its markers.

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
    section.split(['\n', '\r', '\0']).filter_map(marker).collect()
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
}
