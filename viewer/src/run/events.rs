//! Calls, ranges, launches and copies as columns, with what they have in common in tables.

use att_export::records::Domain;
use att_export::records::timeline::{Bar, Place, Subject};
use att_model::names::UNKNOWN_KERNEL;
use att_model::service::ServiceRecord;
use att_model::{Launch, Shape};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;

use crate::facts;
use crate::pack::columns;

columns! {
    /// `number` is a kernel's dispatch id, or else the bytes plus one.
    EventColumns: start, duration, name, site, facts, number, correlation
}

/// Where an event happened, and of what kind it is.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Site {
    process: usize,
    kind: &'static str,
    domain: &'static str,
    device: Option<usize>,
    queue: Option<u64>,
    stream: Option<u64>,
    thread: u64,
}

type Numbered<T> = IndexSet<T, FxBuildHasher>;

pub struct Events {
    pub columns: EventColumns,
    pub count: u64,
    pub sites: Numbered<Site>,
    /// The first of each of these two stands for a text that did not fit.
    pub names: Numbered<String>,
    /// Each is a JSON list of names and values.
    pub facts: Numbered<String>,
    /// The facts of each process's launches.
    shapes: FxHashMap<(usize, Shape), u32>,
    pub text_room: usize,
    pub texts_left_out: u64,
}

impl Events {
    pub fn new(text_room: usize) -> Self {
        Self {
            columns: EventColumns::default(),
            count: 0,
            sites: Numbered::default(),
            names: Numbered::from_iter(["(its name did not fit in the page)".to_owned()]),
            facts: Numbered::from_iter([r#"[["Details", "did not fit in the page"]]"#.to_owned()]),
            shapes: FxHashMap::default(),
            text_room,
            texts_left_out: 0,
        }
    }

    /// `zero` is the time that the process's node counts from.
    pub fn add(
        &mut self,
        subject: &Subject<'_>,
        process: usize,
        bar: &Bar<'_>,
        device: Option<usize>,
        zero: i64,
    ) {
        let (kind, queue) = match bar.place {
            Place::Host if bar.domain == Domain::Marker => ("range", None),
            Place::Host => ("call", None),
            Place::Compute { queue, .. } => ("kernel", Some(queue)),
            Place::Copy(_) => ("copy", None),
            Place::Memory(_) => ("memory", None),
        };
        let (domain, stream, thread) = (bar.domain.key(), bar.stream, bar.thread);
        let (site, _) = self.sites.insert_full(Site { process, kind, domain, device, queue, stream, thread });
        let (name, number, facts) = match bar.record {
            ServiceRecord::Launch(timed) => {
                let is_named = timed.renamed.is_some() || subject.process.kernel_of(&timed.launch).is_some();
                let name = Some(bar.span.name).filter(|name| is_named && !name.is_empty());
                let facts = self.launch_facts(subject, process, &timed.launch);
                (name.unwrap_or(UNKNOWN_KERNEL), timed.launch.dispatch_id, facts)
            }
            record => {
                let facts = self.add_facts(&other_facts(subject, record));
                (bar.span.name, bytes(record).map_or(0, |bytes| bytes.saturating_add(1)), facts)
            }
        };
        let name = add_text(&mut self.names, name, &mut self.text_room, &mut self.texts_left_out);
        let (columns, time) = (&mut self.columns, &bar.span.time);
        columns.start.push_delta(exact(time.start.abs_diff(zero)));
        columns.duration.push(exact(time.end.abs_diff(time.start)));
        columns.name.push(name);
        columns.site.push(site as u32);
        columns.facts.push(facts);
        columns.number.push_delta(exact(number));
        columns.correlation.push_delta(exact(bar.correlation.unwrap_or(0)));
        self.count += 1;
    }

    fn launch_facts(&mut self, subject: &Subject<'_>, process: usize, launch: &Launch) -> u32 {
        let key = (process, Shape { queue: 0, thread: None, ..launch.shape });
        if let Some(&known) = self.shapes.get(&key) {
            return known;
        }
        let of_kernel = subject.kernel(launch).map(|kernel| kernel.resources()).unwrap_or_default();
        let number =
            self.add_facts(&facts::of_launch(&launch.shape, &launch.shape.resources().or(of_kernel)));
        self.shapes.insert(key, number);
        number
    }

    fn add_facts(&mut self, facts: &[(&str, String)]) -> u32 {
        let json = serde_json::to_string(facts).expect("strings");
        add_text(&mut self.facts, &json, &mut self.text_room, &mut self.texts_left_out)
    }
}

fn add_text(table: &mut Numbered<String>, text: &str, room: &mut usize, left_out: &mut u64) -> u32 {
    if let Some(known) = table.get_index_of(text) {
        return known as u32;
    }
    let Some(rest) = room.checked_sub(text.len()) else {
        *left_out += 1;
        return 0;
    };
    *room = rest;
    table.insert_full(text.to_owned()).0 as u32
}

/// Within what a script's numbers hold exactly, so that one wild value spoils no delta after it.
pub fn exact(value: u64) -> i64 {
    value.min(1 << 51) as i64
}

fn bytes(record: &ServiceRecord<'_>) -> Option<u64> {
    match record {
        ServiceRecord::Copy(it) => it.bytes,
        ServiceRecord::Allocation(it) => Some(it.bytes),
        ServiceRecord::Scratch(it) => it.bytes,
        _ => None,
    }
}

fn other_facts<'a>(subject: &Subject<'_>, record: &ServiceRecord<'a>) -> Vec<(&'a str, String)> {
    let address = |name, address: Option<u64>| Some((name, format!("{:#x}", address?)));
    match record {
        ServiceRecord::Call(it) => it.arguments.iter().map(|it| (it.name, it.value.to_owned())).collect(),
        ServiceRecord::Copy(it) => [
            it.source.map(|agent| ("From", device_name(subject, agent))),
            address("Source", it.source_address),
            address("Destination", it.destination_address),
        ]
        .into_iter()
        .flatten()
        .collect(),
        ServiceRecord::Allocation(it) => Vec::from_iter(address("Address", Some(it.address))),
        _ => Vec::new(),
    }
}

/// A GPU by the number that `--gpu` selects it by.
pub fn device_name(subject: &Subject<'_>, agent: u64) -> String {
    match (subject.process.gpu(agent), subject.agents.kind(agent)) {
        (Some(gpu), _) => format!("GPU {}", gpu.number()),
        (None, "CPU") => format!("CPU ({})", subject.agents.label(agent).to_lowercase()),
        (None, _) => subject.agents.label(agent).into_owned(),
    }
}
