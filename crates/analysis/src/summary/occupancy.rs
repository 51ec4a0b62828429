//! How many waves a SIMD can hold, and why no more.

use att_model::{CodeIndex, DispatchRecord, KernelResources};

use super::facts::Facts;
use crate::{Limiter, Occupancy};
use att_model::Chip;

/// A workgroup of several waves takes one of these. A WGP has twice as many.
const BARRIERS_PER_CU: u32 = 16;
/// A kernel with preloaded arguments is entered this far past its symbol.
const PRELOAD_BYTES: u64 = 256;
/// The unit in which a trace with an older header gives LDS, whatever the chip's.
const OLD_LDS_GRANULE: u32 = 512;

impl Facts<'_> {
    /// With the workgroup's dimensions.
    pub(super) fn occupancy(&self) -> (Occupancy, Option<[u32; 3]>) {
        let (info, observed_peak) = (&self.trace.info, self.tally.waves.peak_per_simd);
        if self.tally.waves.entry_rows.len() > 1 {
            return (Occupancy { observed_peak, ..Occupancy::default() }, None);
        }
        let record = self.dispatch_record();
        let workgroup = info.launch.shape.workgroup.or(record.map(|record| record.thread_dim));
        let resources = KernelResources {
            vgprs: info.resources.vgprs.or(record.map(|record| record.vgprs)),
            lds_bytes: info.resources.lds_bytes.or_else(|| self.recorded_lds(record?)),
            wave_size: info.resources.wave_size.or((self.model.program.gfxip == 9).then_some(64)),
            ..info.resources
        };
        let items =
            workgroup.and_then(|[x, y, z]| x.checked_mul(y)?.checked_mul(z)).filter(|&items| items > 0);
        let mut occupancy = Occupancy {
            observed_peak,
            vgprs: resources.vgprs,
            sgprs: resources.sgprs,
            lds_bytes: resources.lds_bytes,
            waves_per_workgroup: items
                .zip(resources.wave_size)
                .map(|(items, lanes)| items.div_ceil(lanes.max(1))),
            ..Occupancy::default()
        };
        self.chip().and_then(|chip| add_limit(&mut occupancy, chip, resources));
        (occupancy, workgroup)
    }

    /// The launch of the kernel that the waves ran.
    fn dispatch_record(&self) -> Option<&DispatchRecord> {
        let first: &CodeIndex = self.tally.waves.entry_rows.first()?;
        let pc = self.trace.code.row(*first)?.pc;
        let mut records = self.trace.engines.iter().flat_map(|engine| &engine.dispatches);
        records.find(|record| {
            record.entry.code_object == pc.code_object
                && record.entry.address.abs_diff(pc.address) <= PRELOAD_BYTES
        })
    }

    /// A gfx950 record may be in either granule, and a bundle does not say which. The size often tells.
    fn recorded_lds(&self, record: &DispatchRecord) -> Option<u32> {
        let bytes = record.lds_size;
        let Some(chip) = self.chip() else {
            return (bytes == 0 || self.model.program.gfxip != 9).then_some(bytes);
        };
        if chip.rdna || chip.lds_granule == OLD_LDS_GRANULE || bytes == 0 {
            return Some(bytes);
        }
        let scaled = (bytes / OLD_LDS_GRANULE).saturating_mul(chip.lds_granule);
        let may_be_old = bytes.is_multiple_of(OLD_LDS_GRANULE) && scaled <= chip.lds_bytes;
        match (may_be_old, bytes.is_multiple_of(chip.lds_granule)) {
            (true, false) => Some(scaled),
            (false, true) => Some(bytes),
            _ => None,
        }
    }
}

fn add_limit(occupancy: &mut Occupancy, chip: Chip, resources: KernelResources) -> Option<()> {
    // The chip table counts RDNA's registers for wave32, and a wave64 takes twice the room for each.
    let halved = if chip.rdna && resources.wave_size? == 64 { 2 } else { 1 };
    let simds = if chip.rdna && !resources.wgp_mode? { 2 } else { 4 };
    let lds_capacity = chip.lds_bytes / 4 * simds;
    let granules = resources.vgprs?.max(1).div_ceil(chip.vgpr_granule / halved);
    occupancy.vgprs = Some(granules.saturating_mul(chip.vgpr_granule / halved));
    let by_vgprs = (chip.vgprs / chip.vgpr_granule / granules).min(chip.wave_slots);
    (occupancy.waves_by_vgprs, occupancy.lds_capacity) = (Some(by_vgprs), Some(lds_capacity));

    let by_sgprs = chip.waves_by_sgprs(resources.sgprs.unwrap_or(0));
    let (by_registers, mut limiter) = match by_vgprs {
        waves if by_sgprs < waves => (by_sgprs, Limiter::Sgprs),
        waves if waves < chip.wave_slots => (waves, Limiter::Vgprs),
        waves => (waves, Limiter::WaveSlots),
    };
    // Waves are launched in whole workgroups, so the other limits count those.
    let size = occupancy.waves_per_workgroup?;
    let mut groups = simds * by_registers / size;
    let barriers = if chip.rdna { BARRIERS_PER_CU * simds / 2 } else { BARRIERS_PER_CU };
    if size > 1 && barriers < groups {
        (groups, limiter) = (barriers, Limiter::WaveSlots);
    }
    let lds_granules = resources.lds_bytes?.div_ceil(chip.lds_granule);
    if let Some(by_lds) = (lds_capacity / chip.lds_granule).checked_div(lds_granules)
        && by_lds < groups
    {
        (groups, limiter) = (by_lds, Limiter::Lds);
    }
    (occupancy.limit, occupancy.limiter) = (Some(f64::from(groups * size) / f64::from(simds)), Some(limiter));
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(chip: &str, waves: u32, resources: KernelResources) -> Option<(f64, Limiter)> {
        let mut occupancy = Occupancy { waves_per_workgroup: Some(waves), ..Occupancy::default() };
        add_limit(&mut occupancy, Chip::named(chip)?, resources)?;
        occupancy.limit.zip(occupancy.limiter)
    }

    fn using(vgprs: u32, lds_bytes: u32) -> KernelResources {
        KernelResources { vgprs: Some(vgprs), lds_bytes: Some(lds_bytes), ..KernelResources::default() }
    }

    #[test]
    fn each_resource_can_set_the_limit() {
        assert_eq!(limit("gfx950", 8, using(120, 139_520)), Some((2.0, Limiter::Lds)));
        assert_eq!(limit("gfx950", 8, using(120, 55_808)), Some((4.0, Limiter::Vgprs)));
        assert_eq!(limit("gfx942", 4, using(129, 0)), Some((3.0, Limiter::Vgprs)));
        assert_eq!(limit("gfx942", 4, using(64, 0)), Some((8.0, Limiter::WaveSlots)));
        assert_eq!(limit("gfx942", 1, using(8, 21_505)), Some((0.5, Limiter::Lds)));
        let many_sgprs = KernelResources { sgprs: Some(102), ..using(64, 0) };
        assert_eq!(limit("gfx90a", 4, many_sgprs), Some((7.0, Limiter::Sgprs)));
    }

    #[test]
    fn older_and_smaller_chips_have_their_own_limits() {
        assert_eq!(limit("gfx908", 4, using(24, 0)), Some((10.0, Limiter::WaveSlots)));
        assert_eq!(limit("gfx908", 2, using(24, 0)), Some((8.0, Limiter::WaveSlots)));
        assert_eq!(limit("gfx908", 4, using(65, 0)), Some((3.0, Limiter::Vgprs)));
        let many_sgprs = KernelResources { sgprs: Some(96), ..using(28, 0) };
        assert_eq!(limit("gfx908", 4, many_sgprs), Some((8.0, Limiter::Sgprs)));
        let wave32 = KernelResources { wave_size: Some(32), wgp_mode: Some(true), ..using(97, 0) };
        for chip in ["gfx1031", "gfx1036", "gfx1152", "gfx1153"] {
            assert_eq!(limit(chip, 4, wave32), Some((9.0, Limiter::Vgprs)));
        }
    }

    #[test]
    fn rdna_depends_on_the_wave_size_and_mode() {
        let run = |lanes, wgp, used| KernelResources { wave_size: Some(lanes), wgp_mode: Some(wgp), ..used };
        assert_eq!(limit("gfx1100", 4, run(32, true, using(97, 0))), Some((12.0, Limiter::Vgprs)));
        assert_eq!(limit("gfx1100", 4, run(64, true, using(97, 0))), Some((7.0, Limiter::Vgprs)));
        assert_eq!(limit("gfx1030", 4, run(32, false, using(16, 40_000))), Some((2.0, Limiter::Lds)));
        assert_eq!(limit("gfx1100", 4, using(97, 0)), None);
    }
}
