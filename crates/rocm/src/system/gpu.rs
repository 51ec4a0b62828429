//! GPUs, from the kernel driver's topology. No GPU runtime is started.

use std::path::Path;

use att_model::{GfxVersion, Gpu};
use serde::Serialize;

use crate::system::driver::{Access, DeviceNode};
use crate::system::sysfs::{self, System};

/// At or above this load a GPU counts as busy, even if no process is seen to hold it.
const BUSY_PERCENT: u32 = 5;

/// The kernel gives its first pid namespace this fixed number.
const HOST_PID_NAMESPACE: &str = "pid:[4026531836]";

/// A GPU of this machine, and its state just now. `None` always means unknown.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct LocalGpu {
    /// What it is.
    #[serde(flatten)]
    pub spec: Gpu,
    /// Its number for `ROCR_VISIBLE_DEVICES`, which counts only GPUs that can be opened.
    pub runtime_index: Option<u32>,
    /// The name that `ROCR_VISIBLE_DEVICES` takes in place of a number.
    pub uuid: Option<String>,
    /// Its PCI address.
    pub pci: Option<String>,
    /// Bytes of its memory that are in use.
    pub memory_used_bytes: Option<u64>,
    /// Its load just now.
    pub busy_percent: Option<u32>,
    /// Its `power_dpm_force_performance_level`, such as `auto` or `profile_standard`.
    pub power_level: Option<String>,
    /// The processes that have memory or a queue on it.
    pub holders: Vec<Holder>,
    /// Its render node.
    pub device: DeviceNode,
    /// What can be traced on it.
    pub supports: Support,
}

/// A process that uses a GPU.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Holder {
    /// Its id on the host, even as seen from a container.
    pub pid: u32,
    /// Its name, if it can be seen from here.
    pub name: Option<String>,
    /// Bytes of GPU memory that it holds.
    pub memory_bytes: u64,
    /// Its queues on this GPU.
    pub queues: usize,
}

/// What can be traced on a chip.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Support {
    /// Whether the SDK can trace it.
    pub thread_trace: bool,
    /// Whether a trace can hold counters.
    pub counters: bool,
    /// Whether `--simd-select` is a mask. Otherwise it is one SIMD's index.
    pub simd_mask: bool,
    /// Whether the built-in decoder reads its traces.
    pub builtin_decoder: bool,
}

impl Support {
    fn of(version: GfxVersion) -> Self {
        let gfx9 = version.gfxip() == 9;
        Self {
            thread_trace: (9..=12).contains(&version.gfxip()),
            counters: gfx9,
            simd_mask: gfx9,
            // From gfx90a to the RDNA 4 chips.
            builtin_decoder: version.0 == 90_010 || (90_400..120_100).contains(&version.0),
        }
    }
}

impl LocalGpu {
    /// Its position among the machine's GPUs, which the driver always gives.
    pub fn index(&self) -> u32 {
        self.spec.index.unwrap_or_default()
    }

    /// Its number on the machine, as messages give it.
    pub fn number(&self) -> u32 {
        self.runtime_index.unwrap_or(self.index())
    }

    /// Its power level, if that may stop the clock of its counters: on RDNA 3 and 4, all but the `profile_` ones.
    pub fn gating_power_level(&self) -> Option<&str> {
        let chip = self.spec.gfx_target.as_deref()?;
        let is_affected = chip.starts_with("gfx11") || chip.starts_with("gfx120");
        self.power_level.as_deref().filter(|level| is_affected && !level.starts_with("profile_"))
    }

    /// How to leave such a level.
    pub fn power_level_advice(&self) -> String {
        let name = self.pci.clone().unwrap_or_else(|| self.index().to_string());
        format!("as root, try profile_standard: amd-smi set --gpu {name} --perf-level STABLE_STD")
    }

    /// Whether nothing is seen to use it.
    pub fn is_idle(&self) -> bool {
        self.holders.is_empty() && self.busy_percent.is_none_or(|percent| percent < BUSY_PERCENT)
    }

    /// How a message refers to it, at that position in the allocation.
    pub(crate) fn label(&self, position: usize) -> String {
        match self.number() {
            number if number as usize == position => format!("GPU {position}"),
            number => format!("GPU {position} (the machine's GPU {number})"),
        }
    }

    /// Its load and its holders, in words.
    pub fn usage(&self) -> String {
        let load = self.busy_percent.map_or("load unknown".into(), |percent| format!("{percent}% busy"));
        let holder = |Holder { pid, name, memory_bytes, .. }: &Holder| {
            let name =
                name.as_ref().map(|name| format!("{}, ", att_model::printable(name))).unwrap_or_default();
            format!("pid {pid} ({name}{} MiB)", memory_bytes >> 20)
        };
        match self.holders.iter().map(holder).collect::<Vec<_>>().join(", ") {
            holders if holders.is_empty() => format!("{load}, held by no process"),
            holders => format!("{load}, held by {holders}"),
        }
    }
}

impl System {
    /// The GPUs in the driver's order. A node that a container may not read is left out, as ROCm does.
    pub fn gpus(&self) -> Vec<LocalGpu> {
        let nodes = sysfs::numbered(&self.path("sys/class/kfd/kfd/topology/nodes"));
        let mut gpus: Vec<_> = nodes.iter().filter_map(|(id, folder)| self.gpu(*id, folder)).collect();
        for (gpu, index) in gpus.iter_mut().zip(0..) {
            gpu.spec.index = Some(index);
        }
        for (gpu, index) in gpus.iter_mut().filter(|gpu| gpu.device.access == Access::Granted).zip(0..) {
            gpu.runtime_index = Some(index);
        }
        gpus
    }

    fn gpu(&self, node_id: u32, folder: &Path) -> Option<LocalGpu> {
        let properties = sysfs::properties(&folder.join("properties"));
        let get = |name: &str| properties.get(name).copied().filter(|value| *value != 0);
        let ratio = |total, each| u32::try_from(get(total)? / get(each)?).ok();
        // A CPU has no SIMDs.
        get("simd_count")?;
        let render_node = format!("renderD{}", get("drm_render_minor").unwrap_or(0));
        let drm = self.path("sys/class/drm").join(&render_node).join("device");
        let version = get("gfx_target_version").and_then(|number| number.try_into().ok()).map(GfxVersion);
        let bank_size = || sysfs::properties(&folder.join("mem_banks/0/properties")).remove("size_in_bytes");
        let spec = Gpu {
            node_id: Some(node_id),
            gfx_target: version.map(|version| version.to_string()),
            name: sysfs::text(&drm.join("product_name")),
            shader_engines: ratio("array_count", "simd_arrays_per_engine"),
            compute_units: ratio("simd_count", "simd_per_cu"),
            memory_bytes: bank_size().or_else(|| sysfs::number(&drm.join("mem_info_vram_total"))),
            ..Gpu::default()
        };
        Some(LocalGpu {
            spec,
            runtime_index: None,
            uuid: get("unique_id").map(|id| format!("GPU-{id:016x}")),
            pci: get("location_id").map(|place| {
                let domain = get("domain").unwrap_or(0);
                format!("{domain:04x}:{:02x}:{:02x}.{}", place >> 8 & 0xFF, place >> 3 & 0x1F, place & 7)
            }),
            memory_used_bytes: sysfs::number(&drm.join("mem_info_vram_used")),
            busy_percent: sysfs::number(&drm.join("gpu_busy_percent")).and_then(|it| it.try_into().ok()),
            power_level: sysfs::text(&drm.join("power_dpm_force_performance_level")),
            holders: sysfs::number(&folder.join("gpu_id")).map(|id| self.holders(id)).unwrap_or_default(),
            device: self.device_node(&format!("dev/dri/{render_node}")).0,
            supports: version.map(Support::of).unwrap_or_default(),
        })
    }

    /// The driver gives the host's pids, which in a container are other processes'.
    fn has_host_pids(&self) -> bool {
        let namespace = std::fs::read_link(self.path("proc/self/ns/pid")).ok();
        namespace.is_none_or(|namespace| namespace == Path::new(HOST_PID_NAMESPACE))
    }

    /// The driver lists every compute process under every GPU, so only memory or a queue counts.
    fn holders(&self, gpu_id: u64) -> Vec<Holder> {
        let has_host_pids = self.has_host_pids();
        let holder = |(pid, folder): (u32, std::path::PathBuf)| {
            let memory_bytes = sysfs::number(&folder.join(format!("vram_{gpu_id}"))).unwrap_or(0);
            let all_queues = sysfs::numbered(&folder.join("queues"));
            let queues =
                all_queues.iter().filter(|(_, queue)| sysfs::number(&queue.join("gpuid")) == Some(gpu_id));
            let queues = queues.count();
            let name = sysfs::text(&self.path(format!("proc/{pid}/comm"))).filter(|_| has_host_pids);
            (memory_bytes > 0 || queues > 0).then_some(Holder { pid, name, memory_bytes, queues })
        };
        sysfs::numbered(&self.path("sys/class/kfd/kfd/proc")).into_iter().filter_map(holder).collect()
    }
}
