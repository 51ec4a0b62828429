//! Every number that decides a bound or a finding.

/// The thresholds of the rules. All are judgement; `docs/metrics.md` says how little each matters.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Thresholds {
    /// Waves that stored nothing missed the work if they ran less than this share of the kernel's instructions.
    pub reached: f64,
    /// A grid is too small if less than this share of the CUs get a wave.
    pub filled: f64,
    /// A unit is saturated from this load on. No real schedule keeps one much busier.
    pub saturated: f64,
    /// The memory path can be full only if instant memory would save the replay this share of its time.
    pub memory_part: f64,
    /// And only with so many bytes in flight: two thirds of what the modelled CU can have.
    pub full_path_bytes: f64,
    /// A share of the time that is worth a finding, and a replayed gain that is more than the model's noise.
    pub notable: f64,
    /// A replayed gain that is worth trying; and a share of the time that is notable for causes which every
    /// kernel has a little of, such as full queues and barriers.
    pub large: f64,
    /// What a change is taken to save of a stall that the replay cannot edit, and of the replayed gain from
    /// halving the arithmetic, which few kernels can do.
    pub discount: f64,
    /// A wait comes at once if less than this share of its load's latency has passed; and a load goes out late
    /// if this share of the work that could cover it comes before it.
    pub at_once: f64,
    /// A straggler is last at this share of its workgroup's barriers.
    pub straggling: f64,
    /// Occupancy is low if the kernel's resources allow at most this share of the wave slots.
    pub few_waves: f64,
    /// Most of something: of the time in a loop, of a unit's load, of the first finding's weight in a close call.
    pub most: f64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            reached: 0.10,
            filled: 0.75,
            saturated: 0.90,
            memory_part: 0.15,
            full_path_bytes: 24.0 * 1024.0,
            notable: 0.05,
            large: 0.10,
            discount: 0.5,
            at_once: 0.25,
            straggling: 0.75,
            few_waves: 0.25,
            most: 0.6,
        }
    }
}

impl Thresholds {
    /// Each with its name, to try other values.
    pub fn named(&mut self) -> [(&'static str, &mut f64); 12] {
        // Without `..`, a new threshold cannot be forgotten here.
        let Self {
            reached,
            filled,
            saturated,
            memory_part,
            full_path_bytes,
            notable,
            large,
            discount,
            at_once,
            straggling,
            few_waves,
            most,
        } = self;
        [
            ("reached", reached),
            ("filled", filled),
            ("saturated", saturated),
            ("memory_part", memory_part),
            ("full_path_bytes", full_path_bytes),
            ("notable", notable),
            ("large", large),
            ("discount", discount),
            ("at_once", at_once),
            ("straggling", straggling),
            ("few_waves", few_waves),
            ("most", most),
        ]
    }
}
