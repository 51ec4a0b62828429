//! In-trace counter samples. An all-zero sample marks where the series of a CU and bank paused.

use att_model::CounterSample;

use crate::bits::Bits;

/// The time of the latest sample of each CU and bank.
#[derive(Debug, Default)]
struct Latest([[i64; 4]; 16]);

impl Latest {
    /// Notes a sample. If it is late, returns the time at which it was due.
    fn overdue(&mut self, sample: &CounterSample, interval: i64) -> Option<i64> {
        let latest = &mut self.0[usize::from(sample.cu)][usize::from(sample.bank)];
        let previous = std::mem::replace(latest, sample.time);
        (previous > 0 && sample.time > previous + interval).then_some(previous + interval)
    }
}

#[derive(Debug)]
pub(super) struct Counters {
    pub samples: Vec<CounterSample>,
    /// Cycles between samples; 0 if unknown.
    interval: i64,
    latest: Latest,
    /// How many more samples may be revisited. Each announcement of the interval can double the
    /// list, so a crafted trace needs a bound.
    revisits_left: usize,
}

impl Counters {
    pub fn new(trace_bytes: usize) -> Self {
        Self { samples: Vec::new(), interval: 0, latest: Latest::default(), revisits_left: trace_bytes }
    }

    /// Takes a PERF token. The CUs report one after another, but were sampled together.
    pub fn sample(&mut self, time: i64, token: u64) {
        let cu = token.small(6..=9);
        let counts = [12, 25, 38, 51].map(|first| token.field(first..=first + 12) as u16);
        let sample = CounterSample { time: time - 4 * i64::from(cu), counts, cu, bank: token.small(10..=11) };
        if self.interval != 0 && self.latest.overdue(&sample, self.interval).is_some() {
            self.samples.push(CounterSample { counts: [0; 4], ..sample });
        }
        self.samples.push(sample);
    }

    /// Learns the interval, and marks the pauses among the samples so far.
    pub fn set_interval(&mut self, cycles: u32) {
        self.interval = cycles.into();
        let count = self.samples.len();
        if cycles == 0 || count > self.revisits_left {
            return;
        }
        self.revisits_left -= count;
        let mut latest = Latest::default();
        for index in 0..count {
            let sample = self.samples[index];
            if let Some(time) = latest.overdue(&sample, self.interval) {
                self.samples.push(CounterSample { time, counts: [0; 4], ..sample });
            }
        }
        if self.samples.len() > count {
            self.samples.sort_by_key(|sample| sample.time);
        }
    }

    /// All samples, with a pause at the end of each series.
    pub fn finish(mut self) -> Vec<CounterSample> {
        for (cu, banks) in (0..).zip(self.latest.0) {
            for (bank, time) in (0..).zip(banks).filter(|&(_, time)| time != 0 && self.interval != 0) {
                self.samples.push(CounterSample { time: time + self.interval, counts: [0; 4], cu, bank });
            }
        }
        self.samples
    }
}
