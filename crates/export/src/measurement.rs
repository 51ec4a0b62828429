//! How much the chosen part of a dispatch is, and where it lies.

use att_analysis::Span;
use att_model::Trace;

use crate::engines::Footprints;
use crate::excerpt::Excerpt;
use crate::limit::RecordHistogram;
use crate::{Request, Table};

pub struct Measurement<'a> {
    request: &'a Request,
    pub histogram: RecordHistogram,
    pub footprints: Footprints,
    /// The earliest cycle of each chosen wave, in the stream's order.
    pub starts: Vec<i64>,
}

impl<'a> Measurement<'a> {
    pub fn new(request: &'a Request, limit: u64) -> Self {
        Self {
            request,
            histogram: RecordHistogram::new(limit),
            footprints: Footprints::default(),
            starts: Vec::new(),
        }
    }

    pub fn add_wave(&mut self, excerpt: Excerpt<'_>) {
        self.footprints.add(excerpt);
        let times = excerpt.wave.instructions.iter().map(|record| record.time);
        self.starts.push(times.clone().fold(excerpt.wave.begin, i64::min));
        if self.request.holds(Table::Instructions) {
            times.filter(|&time| excerpt.window.contains(time)).for_each(|time| self.histogram.count(time));
        }
        if self.request.holds(Table::States) {
            excerpt.states().for_each(|(_, span)| self.histogram.count(span.start));
        }
    }

    /// Once all waves are in.
    pub fn add_engines(&mut self, trace: &Trace, window: Span) {
        for engine in self.footprints.engines(trace, &self.request.scope, window) {
            if self.request.holds(Table::Counters) {
                engine.readings(&trace.info).for_each(|reading| self.histogram.count(reading.time));
            }
            if self.request.holds(Table::Occupancy) {
                engine.occupancy().for_each(|record| self.histogram.count(record.time));
            }
        }
    }
}
