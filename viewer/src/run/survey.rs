//! A first round over a process's records, which tells how they will fit.

use std::collections::BTreeMap;

use att_export::records::Domain;
use att_export::records::timeline::{Subject, span};
use att_model::Result;
use att_model::service::ServiceRecord;

#[derive(Debug, Default)]
pub struct Survey {
    /// The events that the timeline would get.
    pub events: BTreeMap<Domain, u64>,
    /// From the first start to the last end.
    pub span: Option<(i64, i64)>,
    /// From the first stamp of SPM to the last, on the GPU's clock.
    pub stamps: Option<(i64, i64)>,
}

impl Survey {
    pub fn of(subject: &Subject<'_>) -> Result<Self> {
        let mut survey = Self::default();
        let (mut counted_launches, mut has_launches) = (0, false);
        subject.each(|record| {
            has_launches |= matches!(record, ServiceRecord::Launch(_));
            let times = match (subject.timed(record), record) {
                (Some(timed), _) => {
                    *survey.events.entry(timed.domain).or_default() += 1;
                    Some((timed.start_ns, timed.end_ns))
                }
                (None, ServiceRecord::Counters(it)) => {
                    it.launch.start_ns.zip(it.launch.end_ns).inspect(|_| counted_launches += 1)
                }
                (None, ServiceRecord::DeviceCounters(it)) => Some((it.start_ns, it.end_ns)),
                (None, ServiceRecord::Spm(it)) => {
                    it.values.iter().for_each(|&(stamp, _)| widen(&mut survey.stamps, stamp, stamp));
                    None
                }
                _ => None,
            };
            times.into_iter().for_each(|(start, end)| widen(&mut survey.span, start, end));
            Ok(())
        })?;
        if !has_launches && counted_launches > 0 {
            survey.events.insert(Domain::Kernel, counted_launches);
        }
        Ok(survey)
    }
}

pub fn widen(hull: &mut Option<(i64, i64)>, start: u64, end: u64) {
    let time = span(start, end);
    let (first, last) = hull.unwrap_or((time.start, time.end));
    *hull = Some((first.min(time.start), last.max(time.end)));
}
