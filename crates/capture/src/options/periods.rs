//! The stretches of wall-clock time in which a process is recorded.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use super::choices::TimeUnit;

/// `DELAY:DURATION:REPEAT`, as written: a time of one second here stands for one [`TimeUnit`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Period {
    delay: Duration,
    duration: Duration,
    /// 0 is for ever.
    repeat: u64,
}

impl FromStr for Period {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let misshapen = || format!("`{text}` is no DELAY:DURATION:REPEAT; write it like 30:0.5:1");
        let time = |part: &str| Duration::try_from_secs_f64(part.parse().ok()?).ok();
        let [delay, duration, repeat] = text.split(':').collect::<Vec<_>>()[..] else {
            return Err(misshapen());
        };
        let ((delay, duration), repeat) =
            time(delay).zip(time(duration)).zip(repeat.parse().ok()).ok_or_else(misshapen)?;
        if duration.is_zero() {
            return Err(format!("`{text}` has a duration of 0, which records nothing"));
        }
        Ok(Self { delay, duration, repeat })
    }
}

impl fmt::Display for Period {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}:{}", self.delay.as_secs_f64(), self.duration.as_secs_f64(), self.repeat)
    }
}

pub(super) fn parse_periods(text: &str) -> Result<Vec<Period>, String> {
    let items = text.split(|c: char| c.is_whitespace() || ",;".contains(c));
    items.filter(|item| !item.is_empty()).map(str::parse).collect()
}

/// Where a moment lies among the periods.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Phase {
    /// Whether it is recorded.
    pub is_open: bool,
    /// How long that stays so; `None` after the last period.
    pub remaining: Option<Duration>,
}

impl Phase {
    /// That of the moment `elapsed` after the start of the first period's delay.
    pub fn at(elapsed: Duration, periods: &[Period], unit: TimeUnit) -> Self {
        let nanoseconds = |count: Duration| (count.as_secs_f64() * unit.nanoseconds()).ceil() as u64;
        let mut elapsed = u64::try_from(elapsed.as_nanos()).unwrap_or(u64::MAX);
        for period in periods {
            let delay = nanoseconds(period.delay);
            let cycle = delay.saturating_add(nanoseconds(period.duration));
            if period.repeat == 0 || elapsed / cycle < period.repeat {
                let into_cycle = elapsed % cycle;
                let is_open = into_cycle >= delay;
                let change = if is_open { cycle } else { delay };
                return Self { is_open, remaining: Some(Duration::from_nanos(change - into_cycle)) };
            }
            elapsed -= cycle * period.repeat;
        }
        Self { is_open: false, remaining: None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_follow_each_other_and_the_last_may_never_end() {
        let at = |text, milliseconds| {
            let periods = parse_periods(text).unwrap();
            let phase = Phase::at(Duration::from_millis(milliseconds), &periods, TimeUnit::Milliseconds);
            (phase.is_open, phase.remaining.map(|time| time.as_millis()))
        };
        let twice_then_once = "10:5:2 100:1:1";
        assert_eq!(
            [0, 10, 15, 29, 30, 130, 131].map(|moment| at(twice_then_once, moment)),
            [
                (false, Some(10)),
                (true, Some(5)),
                (false, Some(10)),
                (true, Some(1)),
                (false, Some(100)),
                (true, Some(1)),
                (false, None)
            ]
        );
        assert_eq!(at("1:3:0", 4_000_002), (true, Some(2)));
        assert!(at("0:1e18:18446744073709551615", 5).0);
    }

    #[test]
    fn a_misshapen_period_is_refused() {
        for text in ["1:2", "1:2:3:4", "-1:2:3", "1:0:1", "1:nan:1", "1:2:0.5", "a:b:c"] {
            assert!(parse_periods(text).is_err(), "{text}");
        }
    }
}
