//! Which dispatches of two captures to compare.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use att_model::{DispatchInfo, WaveSource};

/// The traced dispatches of one kernel on one side.
#[derive(Clone)]
pub(super) struct Dispatches<'a> {
    /// Of the lowest rank and GPU, as that is the same one in every run.
    pub last: &'a dyn WaveSource,
    /// Those that may repeat it, the latest first.
    pub earlier: Vec<&'a dyn WaveSource>,
    /// How many there are in all.
    pub count: usize,
}

impl<'a> Dispatches<'a> {
    pub fn only(source: &'a dyn WaveSource) -> Self {
        Self { last: source, earlier: Vec::new(), count: 1 }
    }

    fn add(&mut self, source: &'a dyn WaveSource) {
        let (info, last) = (source.info(), self.last.info());
        let same_gpu = (info.rank, info.gpu.index, &info.gpu.gfx_target, info.origin)
            == (last.rank, last.gpu.index, &last.gpu.gfx_target, last.origin);
        let (shape, last_shape) = (info.launch.shape, last.launch.shape);
        let same_launch = (shape.grid, shape.workgroup, &info.label)
            == (last_shape.grid, last_shape.workgroup, &last.label);
        // A kernel's first launch meets cold caches.
        if same_gpu && same_launch && info.launch.number != Some(1) {
            self.earlier.push(source);
        }
        self.count += 1;
    }
}

/// The kernels of two captures, paired by name.
pub(super) struct KernelPairs<'a> {
    pub pairs: Vec<[Dispatches<'a>; 2]>,
    pub only_before: Vec<String>,
    pub only_after: Vec<String>,
}

impl<'a> KernelPairs<'a> {
    /// If each side has just one kernel, those are paired whatever their names.
    pub fn new(before: &'a [Box<dyn WaveSource>], after: &'a [Box<dyn WaveSource>]) -> Self {
        let sides = [before, after].map(by_name);
        let lone = sides.iter().all(|side| side.len() == 1);
        Self::pair(sides, lone)
    }

    /// For runs that have more kernels than they traced.
    pub fn by_name(before: &'a [Box<dyn WaveSource>], after: &'a [Box<dyn WaveSource>]) -> Self {
        Self::pair([before, after].map(by_name), false)
    }

    fn pair([before, mut after]: [BTreeMap<String, Dispatches<'a>>; 2], lone: bool) -> Self {
        let mut kernels = Self { pairs: Vec::new(), only_before: Vec::new(), only_after: Vec::new() };
        for (name, dispatches) in before {
            match if lone { after.pop_first() } else { after.remove_entry(&name) } {
                Some((_, partner)) => kernels.pairs.push([dispatches, partner]),
                None => kernels.only_before.push(name),
            }
        }
        kernels.only_after = after.into_keys().collect();
        kernels
    }
}

fn by_name(sources: &[Box<dyn WaveSource>]) -> BTreeMap<String, Dispatches<'_>> {
    let mut ordered: Vec<&dyn WaveSource> = sources.iter().map(AsRef::as_ref).collect();
    ordered.sort_by_key(|source| {
        let info = source.info();
        (Reverse((info.rank, info.gpu.index)), info.launch.dispatch_id)
    });
    let mut kernels = BTreeMap::<_, Dispatches<'_>>::new();
    for source in ordered.into_iter().rev() {
        let kernel = kernels.entry(name(source.info()));
        kernel.and_modify(|dispatches| dispatches.add(source)).or_insert_with(|| Dispatches::only(source));
    }
    kernels
}

fn name(info: &DispatchInfo) -> String {
    info.kernel_name()
        .unwrap_or_else(|| format!("the unnamed kernel of dispatch {}", info.launch.dispatch_id))
}
