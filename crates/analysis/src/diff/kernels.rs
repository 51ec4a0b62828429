//! Which dispatches of two captures to compare.

use std::collections::BTreeMap;

use att_model::WaveSource;

/// The kernels of two captures, paired by name.
pub struct KernelPairs<'a> {
    /// The last traced dispatch of each kernel on each side: earlier ones are the likelier to be cold.
    pub pairs: Vec<[&'a dyn WaveSource; 2]>,
    /// The kernels that only the first side traced.
    pub only_before: Vec<String>,
    /// The kernels that only the second side traced.
    pub only_after: Vec<String>,
}

impl<'a> KernelPairs<'a> {
    /// If each side has just one kernel, those are paired whatever their names.
    pub fn new(before: &'a [Box<dyn WaveSource>], after: &'a [Box<dyn WaveSource>]) -> Self {
        let [before, mut after] = [before, after].map(by_name);
        let mut kernels = Self { pairs: Vec::new(), only_before: Vec::new(), only_after: Vec::new() };
        let lone = before.len() == 1 && after.len() == 1;
        for (name, source) in before {
            match if lone { after.pop_first() } else { after.remove_entry(&name) } {
                Some((_, partner)) => kernels.pairs.push([source, partner]),
                None => kernels.only_before.push(name),
            }
        }
        kernels.only_after = after.into_keys().collect();
        kernels
    }
}

/// Of several processes or GPUs, the lowest rank and GPU is taken, as that is the same one in every run.
fn by_name(sources: &[Box<dyn WaveSource>]) -> BTreeMap<String, &dyn WaveSource> {
    let mut ordered: Vec<&dyn WaveSource> = sources.iter().map(AsRef::as_ref).collect();
    ordered.sort_by_key(|source| {
        let info = source.info();
        (std::cmp::Reverse((info.rank, info.gpu.index)), info.launch.dispatch_id)
    });
    let name = |source: &dyn WaveSource| {
        let info = source.info();
        let known = info.kernel_name();
        known.unwrap_or_else(|| format!("the unnamed kernel of dispatch {}", info.launch.dispatch_id))
    };
    ordered.into_iter().map(|source| (name(source), source)).collect()
}
