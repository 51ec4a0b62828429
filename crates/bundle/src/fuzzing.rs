//! The readers without their files, for fuzz targets.

use std::path::Path;

use att_model::Wave;

use crate::json::parse;
use crate::read::code::Listing;
use crate::read::index::Index;
use crate::read::{Engines, infer_info, occupancy, records, wave};
use crate::validate::files::wave_states;

/// Reads `code` as a `code.json`, then `file` as each other kind of file. Returns how many took theirs.
pub fn read_as_every_file(code: &[u8], file: &[u8]) -> usize {
    let listing = parse(code, Listing::parse);
    let has_listing = listing.is_ok();
    let listing = listing.unwrap_or_default();
    let mut engines = Engines::default();
    let index = parse(file, Index::parse);
    let taken = [
        has_listing,
        index.is_ok_and(|index| {
            infer_info(Path::new(""), &index, &listing);
            index.stream_order().len() == index.waves.len()
        }),
        parse(file, |json| wave::parse(json, &listing, &mut Wave::default())).is_ok(),
        parse(file, |json| occupancy::parse(json, &listing.table, &mut engines)).is_ok(),
        parse(file, |json| records::realtime(json, &mut engines)).is_ok(),
        parse(file, |json| records::counters(json, |_| ())).is_ok(),
        parse(file, |json| records::shader_data(json, |_| ())).is_ok(),
        parse(file, wave_states).is_ok(),
    ];
    engines.finish(None);
    taken.into_iter().filter(|&taken| taken).count()
}
