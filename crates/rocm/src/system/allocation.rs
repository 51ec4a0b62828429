//! The GPUs that a scheduler or the user has left to this process, and the choice of some among them.

use std::env;

use att_model::{Code, Error, Result, counted};

use crate::system::{LocalGpu, idle_gpu};

/// The inherited lists of visible devices. `--gpu` counts within what they leave, as HIP does.
#[derive(Debug, Clone, Default)]
pub struct Allocation {
    /// `ROCR_VISIBLE_DEVICES`.
    by_runtime: Option<String>,
    /// The name and value of HIP's list, which indexes what ROCr leaves.
    by_hip: Option<(&'static str, String)>,
}

/// The GPUs of a `--gpu`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GpuChoice {
    /// As `ROCR_VISIBLE_DEVICES` names them.
    pub for_runtime: String,
    /// As `--gpu` names them, under the same allocation.
    pub for_flag: String,
}

impl Allocation {
    /// That of this process.
    pub fn inherited() -> Self {
        let list = |name| Some((name, env::var(name).ok()?));
        Self {
            by_runtime: env::var("ROCR_VISIBLE_DEVICES").ok(),
            by_hip: list("HIP_VISIBLE_DEVICES").or_else(|| list("CUDA_VISIBLE_DEVICES")),
        }
    }

    /// Its GPUs, each at its number for `--gpu`.
    pub fn gpus<'a>(&self, machine: &'a [LocalGpu]) -> Vec<&'a LocalGpu> {
        let by_hip = self.by_hip.as_ref().map(|(_, list)| list.as_str());
        visible_gpus(visible_gpus(machine, self.by_runtime.as_deref()), by_hip)
    }

    /// Its first idle GPU.
    pub fn choose_idle(&self, machine: &[LocalGpu]) -> Result<GpuChoice> {
        let allowed = self.gpus(machine);
        let idle = idle_gpu(&allowed)?;
        let position = allowed.iter().take_while(|gpu| gpu.index() != idle.index()).count();
        Ok(GpuChoice { for_runtime: idle.number().to_string(), for_flag: position.to_string() })
    }

    /// The GPUs that a list of numbers and UUIDs names. ROCr would quietly end it at a wrong entry.
    pub fn choose(&self, machine: &[LocalGpu], list: &str) -> Result<GpuChoice> {
        let mut chosen = Vec::new();
        for entry in entries(list) {
            chosen.push(match machine {
                [] => self.entry_by_lists(entry)?,
                _ => self.entry_on_machine(machine, entry)?,
            });
        }
        let for_runtime = chosen.join(",");
        let repeats = (1..chosen.len()).any(|position| chosen[..position].contains(&chosen[position]));
        if repeats || !machine.is_empty() && visible_gpus(machine, Some(&for_runtime)).len() < chosen.len() {
            return Err(Code::GpuRepeated
                .error(format!("--gpu {list} names a GPU twice"))
                .hint("name each once"));
        }
        Ok(GpuChoice { for_runtime, for_flag: list.to_owned() })
    }

    fn entry_on_machine(&self, machine: &[LocalGpu], entry: &str) -> Result<String> {
        let (usable, allowed) = (visible_gpus(machine, None), self.gpus(machine));
        if let Some(problem) = machine[0].device.problem().filter(|_| usable.is_empty()) {
            return Err(problem);
        }
        let listed: String = allowed.iter().enumerate().map(|(position, gpu)| line(position, gpu)).collect();
        if let Ok(position) = entry.parse::<usize>() {
            let gpu = allowed.get(position).ok_or_else(|| self.no_such_gpu(entry, allowed.len(), &listed))?;
            return Ok(gpu.number().to_string());
        }
        match with_uuid(&usable, entry)[..] {
            [gpu] if allowed.contains(&gpu) => Ok(entry.to_owned()),
            [] | [_] => Err(self.no_such_gpu(entry, allowed.len(), &listed)),
            ref several => {
                let message = format!(
                    "--gpu {entry} fits {} GPUs or partitions, and ROCm would take none of them{listed}",
                    several.len()
                );
                Err(Code::GpuAmbiguous.error(message).hint("give its number instead"))
            }
        }
    }

    /// Without the driver's files, as under WSL, only the lists say what there is.
    fn entry_by_lists(&self, entry: &str) -> Result<String> {
        let lists = self.by_hip.iter().map(|(_, list)| list).chain(&self.by_runtime);
        let mut named = entry;
        for list in lists {
            let allowed: Vec<_> = entries(list).filter(|entry| !entry.is_empty()).collect();
            let found = match named.parse::<usize>() {
                Ok(position) => allowed.get(position),
                Err(_) => allowed.iter().find(|uuid| uuid.eq_ignore_ascii_case(named)),
            };
            named = found.ok_or_else(|| self.no_such_gpu(entry, allowed.len(), ""))?;
        }
        Ok(named.to_owned())
    }

    fn no_such_gpu(&self, entry: &str, count: usize, listed: &str) -> Error {
        let mut lists: Vec<_> =
            self.by_runtime.iter().map(|list| format!("ROCR_VISIBLE_DEVICES={list}")).collect();
        lists.extend(self.by_hip.iter().map(|(name, list)| format!("{name}={list}")));
        let whose = if lists.is_empty() { "this machine".into() } else { lists.join(" with ") };
        let message =
            format!("--gpu {entry} names no GPU: {whose} has {}{listed}", counted(count as u64, "GPU"));
        Code::NoSuchGpu.error(message).hint("--gpu counts from 0, among the GPUs that are visible here")
    }
}

fn entries(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim)
}

fn line(position: usize, gpu: &LocalGpu) -> String {
    let facts = [&gpu.spec.gfx_target, &gpu.spec.name, &gpu.uuid].into_iter().flatten().cloned();
    format!("\n{}: {}", gpu.label(position), facts.collect::<Vec<_>>().join(", "))
}

/// ROCr takes the start of a UUID too.
fn with_uuid<'a>(gpus: &[&'a LocalGpu], start: &str) -> Vec<&'a LocalGpu> {
    let fits = |uuid: &String| uuid.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
    gpus.iter()
        .copied()
        .filter(|gpu| start.len() > "GPU-".len() && gpu.uuid.as_ref().is_some_and(fits))
        .collect()
}

/// The GPUs that a list such as `ROCR_VISIBLE_DEVICES` names, by number or UUID; with no list, all
/// that can be opened. As in ROCr, it ends at an entry that names none, several, or one again.
pub fn visible_gpus<'a>(
    gpus: impl IntoIterator<Item = &'a LocalGpu>,
    list: Option<&str>,
) -> Vec<&'a LocalGpu> {
    let usable: Vec<_> = gpus.into_iter().filter(|gpu| gpu.runtime_index.is_some()).collect();
    let Some(list) = list else { return usable };
    let mut visible = Vec::new();
    for entry in entries(list) {
        let named = match entry.parse::<usize>() {
            Ok(position) => usable.get(position).copied().into_iter().collect(),
            Err(_) => with_uuid(&usable, entry),
        };
        match named[..] {
            [gpu] if !visible.contains(&gpu) => visible.push(gpu),
            _ => break,
        }
    }
    visible
}
