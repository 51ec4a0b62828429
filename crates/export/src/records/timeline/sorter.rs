//! Sorts records by time, in memory that does not grow with their number: sorted runs go to disk, and are merged.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use att_capture::records;
use att_model::service::ServiceRecord;

/// How many bytes of records are sorted at a time.
const RUN_BYTES: usize = 16 << 20;

/// By start, and longer first.
type Key = (i64, Reverse<i64>);

/// Takes records in any order. On disk each is its start, its end, its length, and MessagePack.
#[derive(Debug)]
pub struct Sorter {
    spool: BufWriter<File>,
    run_bytes: usize,
    /// Where each run lies in the spool.
    runs: Vec<Range<u64>>,
    /// The next run's records, and where each lies among them.
    bytes: Vec<u8>,
    entries: Vec<(Key, Range<usize>)>,
}

impl Sorter {
    pub fn new(spool: File) -> Self {
        let spool = BufWriter::with_capacity(1 << 16, spool);
        Self { spool, run_bytes: RUN_BYTES, runs: Vec::new(), bytes: Vec::new(), entries: Vec::new() }
    }

    pub fn add(&mut self, time: Range<i64>, record: &ServiceRecord<'_>) -> io::Result<()> {
        let start = self.bytes.len();
        records::encode(record, &mut self.bytes);
        self.entries.push(((time.start, Reverse(time.end)), start..self.bytes.len()));
        if self.bytes.len() < self.run_bytes { Ok(()) } else { self.end_run() }
    }

    fn end_run(&mut self) -> io::Result<()> {
        self.entries.sort_by_key(|(key, _)| *key);
        let first = self.runs.last().map_or(0, |run| run.end);
        let mut run = first..first;
        for ((start, Reverse(end)), place) in self.entries.drain(..) {
            let head = [start, end, place.len() as i64].map(i64::to_le_bytes);
            run.end += (size_of_val(&head) + place.len()) as u64;
            self.spool.write_all(head.as_flattened())?;
            self.spool.write_all(&self.bytes[place])?;
        }
        self.bytes.clear();
        self.runs.push(run);
        Ok(())
    }

    /// Gives the records by their starts. Of those that start together, the longer comes first.
    pub fn each(mut self, mut take: impl FnMut(&ServiceRecord<'_>) -> io::Result<()>) -> io::Result<()> {
        self.end_run()?;
        let spool = self.spool.into_inner()?;
        let mut runs: Vec<_> = self.runs.into_iter().map(|place| Run::new(&spool, place)).collect();
        let mut heads = BinaryHeap::new();
        for (number, run) in runs.iter_mut().enumerate() {
            heads.extend(run.advance()?.map(|key| Reverse((key, number))));
        }
        while let Some(Reverse((_, number))) = heads.pop() {
            let run = &mut runs[number];
            take(&records::decode(&run.record)?)?;
            heads.extend(run.advance()?.map(|key| Reverse((key, number))));
        }
        Ok(())
    }
}

/// A sorted run that is being read.
struct Run<'a> {
    input: BufReader<Part<'a>>,
    record: Vec<u8>,
}

impl<'a> Run<'a> {
    fn new(file: &'a File, place: Range<u64>) -> Self {
        Self { input: BufReader::with_capacity(1 << 16, Part { file, place }), record: Vec::new() }
    }

    /// Reads the next record, and gives its key.
    fn advance(&mut self) -> io::Result<Option<Key>> {
        if self.input.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut head = [[0; 8]; 3];
        self.input.read_exact(head.as_flattened_mut())?;
        let [start, end, length] = head.map(i64::from_le_bytes);
        self.record.resize(length as usize, 0);
        self.input.read_exact(&mut self.record)?;
        Ok(Some((start, Reverse(end))))
    }
}

/// The bytes of a file that are still to be read.
struct Part<'a> {
    file: &'a File,
    place: Range<u64>,
}

impl Read for Part<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let wanted = (self.place.end - self.place.start).min(bytes.len() as u64) as usize;
        let count = self.file.read_at(&mut bytes[..wanted], self.place.start)?;
        self.place.start += count as u64;
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_runs_merge_by_start_with_the_longer_first() {
        let mut sorter = Sorter { run_bytes: 200, ..Sorter::new(tempfile::tempfile().unwrap()) };
        for rank in (0..1000_i64).map(|step| step * 37 % 1000) {
            sorter.add(rank / 2..2000 - rank, &ServiceRecord::InvalidSamples(rank as u64)).unwrap();
        }
        assert!(sorter.runs.len() > 50);
        let mut expected = (0..1000).map(ServiceRecord::InvalidSamples);
        let check = |record: &ServiceRecord<'_>| {
            assert_eq!(Some(record), expected.next().as_ref());
            Ok(())
        };
        sorter.each(check).unwrap();
        assert_eq!(expected.next(), None);
    }
}
