//! The statistics stand in three places, which must agree: the wave files, `code.json` and the CSV.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use att_model::{Code, Pc, Result};

use crate::json::REMAKE;
use crate::read::code::{Listing, Sums};

const SUM_NAMES: [&str; 4] = ["Hitcount", "Latency", "Stall", "Idle"];

/// A stats CSV.
#[derive(Debug, Default)]
pub struct Stats {
    /// Labels included.
    pub rows: u64,
    sums: BTreeMap<Pc, Sums>,
}

impl Stats {
    pub fn read(path: &Path) -> Result<Self> {
        let unreadable = |cause: &dyn Display| {
            Code::BundleInvalid.error(format!("could not read {}: {cause}", path.display())).hint(REMAKE)
        };
        let reader = csv::ReaderBuilder::new().trim(csv::Trim::All).from_path(path);
        let mut reader = reader.map_err(|cause| unreadable(&cause))?;
        let header = reader.byte_headers().map_err(|cause| unreadable(&cause))?.clone();
        let mut columns = Vec::new();
        for name in ["CodeObj", "Vaddr"].into_iter().chain(SUM_NAMES) {
            let column = header.iter().position(|title| title.eq_ignore_ascii_case(name.as_bytes()));
            columns.push((name, column.ok_or_else(|| unreadable(&format_args!("it has no column {name}")))?));
        }
        let mut stats = Self::default();
        for record in reader.byte_records() {
            let record = record.map_err(|cause| unreadable(&cause))?;
            stats.rows += 1;
            let mut numbers = [0; 6];
            for (number, &(name, column)) in numbers.iter_mut().zip(&columns) {
                let parsed =
                    record.get(column).and_then(|text| str::from_utf8(text).ok()?.parse::<i128>().ok());
                *number = parsed.ok_or_else(|| {
                    unreadable(&format_args!("the {name} of row {} is no integer", stats.rows))
                })? as i64;
            }
            let [code_object, address, sums @ ..] = numbers;
            add(
                stats.sums.entry(Pc::new(code_object.cast_unsigned(), address.cast_unsigned())).or_default(),
                sums,
            );
        }
        Ok(stats)
    }

    /// How it differs from the listing, if it does.
    pub fn disagreement(&self, listing: &Listing) -> Option<String> {
        let listed = total_by(listing.table.rows.iter().map(|row| row.pc), &listing.sums);
        let difference = first_difference(&listed, &self.sums, |pc| format!("address {:#x}", pc.address));
        let rows = listing.sums.len() as u64;
        difference.or_else(|| {
            (rows != self.rows).then(|| format!("it has {} rows, but code.json has {rows}", self.rows))
        })
    }
}

/// How the sums over the wave files differ from the listing's, if they do.
///
/// They are compared by id, which holds whichever row was taken for an id that several share.
pub fn wave_disagreement(listing: &Listing, counted: &[Sums]) -> Option<String> {
    let by_id = |sums| total_by(listing.table.rows.iter().map(|row| row.id), sums);
    first_difference(&by_id(&listing.sums), &by_id(counted), |id| format!("row {id}"))
}

pub fn add(sums: &mut Sums, more: Sums) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum = sum.wrapping_add(more));
}

fn total_by<K: Ord>(keys: impl Iterator<Item = K>, sums: &[Sums]) -> BTreeMap<K, Sums> {
    let mut totals = BTreeMap::new();
    keys.zip(sums).for_each(|(key, sums)| add(totals.entry(key).or_default(), *sums));
    totals
}

fn first_difference<K: Ord>(
    listed: &BTreeMap<K, Sums>,
    found: &BTreeMap<K, Sums>,
    place: impl Fn(&K) -> String,
) -> Option<String> {
    listed.keys().chain(found.keys()).find_map(|key| {
        let [listed, found] = [listed, found].map(|sums| sums.get(key).copied().unwrap_or_default());
        let column = (0..SUM_NAMES.len()).find(|&column| listed[column] != found[column])?;
        let (name, listed, found) = (SUM_NAMES[column], listed[column], found[column]);
        Some(format!("the {name} at {} is {found}, but code.json says {listed}", place(key)))
    })
}
