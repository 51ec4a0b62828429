//! One pass of a run as the page holds it. `page/run/types.js` describes the same from the other side.

use std::collections::BTreeMap;

use att_export::records::Domain;
use att_export::records::timeline::{self, Bar, Item, Place};
use att_model::service::ServiceRecord;
use att_model::{IoContext, Result, Run, counted, fair_shares, thousands};
use indexmap::IndexSet;
use serde::Serialize;

use super::events::{Events, Site, device_name, exact};
use super::members::{Member, Members, Node};
use super::plots::{Plot, Plots, PointColumns};
use super::spm::Streamed;
use crate::pack;

/// How much may still be embedded.
#[derive(Debug, Clone, Copy)]
pub struct Room {
    pub events: u64,
    pub points: u64,
    pub text_bytes: usize,
}

/// The page's dispatch for a launch, by the position of its process in the run and its dispatch id.
pub type Partners = BTreeMap<(usize, u64), usize>;

pub struct Packed {
    pub id: String,
    pub description: String,
    pub columns: String,
    pub all_events: u64,
    pub embedded_events: u64,
    pub left_out: Vec<String>,
}

#[derive(Serialize)]
struct Description<'a> {
    /// Tells whether saved notes belong to this pass.
    id: &'a str,
    origin: Option<&'static str>,
    span: (i64, i64),
    /// Its times are ticks of the GPU's clock, and not nanoseconds.
    is_in_ticks: bool,
    nodes: Vec<Node>,
    devices: Vec<Device>,
    processes: Vec<ProcessEntry>,
    sites: Vec<Site>,
    names: Vec<String>,
    facts: Vec<String>,
    plots: Vec<PlotEntry>,
    /// Events that have a thread trace, each with its dispatch of the page.
    traced: Vec<(u64, usize)>,
    left_out: &'a [String],
    columns: Vec<(&'static str, usize)>,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
struct Device {
    /// Its one process, where the host is unknown.
    #[serde(skip)]
    owner: Option<usize>,
    node: usize,
    name: String,
    product: String,
}

#[derive(Serialize)]
struct ProcessEntry {
    node: usize,
    pid: u32,
    label: String,
    events: u64,
    left_out: Vec<Cut>,
}

#[derive(Serialize)]
struct PlotEntry {
    process: usize,
    device: usize,
    #[serde(flatten)]
    plot: Plot,
}

/// The events of one domain from a time on.
#[derive(Serialize)]
struct Cut {
    domain: &'static str,
    kept: u64,
    all: u64,
    from: i64,
}

pub struct PassPacker<'a> {
    partners: &'a Partners,
    /// Without a host's name, the GPUs of several processes are not known to be the same.
    has_several_processes: bool,
    is_in_ticks: bool,
    events: Events,
    devices: IndexSet<Device>,
    processes: Vec<ProcessEntry>,
    plots: Vec<PlotEntry>,
    points: PointColumns,
    traced: Vec<(u64, usize)>,
    left_out: Vec<String>,
}

impl<'a> PassPacker<'a> {
    /// Packs the processes at these positions of the run. Their domains share the room, and each keeps its first
    /// events, so that a flood of calls crowds out no launch.
    pub fn pack(run: &Run, positions: &[usize], partners: &'a Partners, room: &mut Room) -> Result<Packed> {
        let Members { members, nodes, is_in_ticks } = Members::of(run, positions)?;
        let wants: Vec<_> =
            members.iter().flat_map(|member| member.survey.events.values().copied()).collect();
        let mut shares = fair_shares(room.events, &wants).into_iter();
        let mut packer = Self {
            partners,
            has_several_processes: members.len() > 1,
            is_in_ticks,
            events: Events::new(room.text_bytes),
            devices: IndexSet::new(),
            processes: Vec::new(),
            plots: Vec::new(),
            points: PointColumns::default(),
            traced: Vec::new(),
            left_out: Vec::new(),
        };
        for (index, member) in members.iter().enumerate() {
            let shares = member.survey.events.keys().copied().zip(&mut shares).collect();
            let points = room.points / (members.len() - index) as u64;
            room.points -= packer.add(member, &shares, points)?;
        }
        room.events -= packer.events.count;
        room.text_bytes = packer.events.text_room;
        Ok(packer.finish(&members, nodes, wants.iter().sum()))
    }

    /// Returns how many points it took.
    fn add(&mut self, member: &Member<'_>, shares: &BTreeMap<Domain, u64>, points: u64) -> Result<u64> {
        let subject = &member.subject;
        let has_spm = member.survey.stamps.is_some();
        let mut streamed = if has_spm { Streamed::gather(subject, points)? } else { Streamed::default() };
        let mut plots = Plots::new(member.zero, points);
        let (mut rooms, mut cuts, first) = (shares.clone(), BTreeMap::new(), self.events.count);
        let folder = std::env::temp_dir();
        let spool = tempfile::tempfile_in(&folder).at("write in", &folder)?;
        timeline::each(subject, spool, &folder, |item| {
            match item {
                Item::Counters(record, time) => plots.add(record, &time),
                Item::Bar(bar, _) => {
                    plots.add(bar.record, &bar.span.time);
                    if let ServiceRecord::Launch(timed) = bar.record {
                        streamed.place(timed.launch.dispatch_id, &bar.span.time, &mut plots);
                    }
                    match rooms.get_mut(&bar.domain).filter(|room| **room > 0) {
                        Some(room) => {
                            *room -= 1;
                            self.add_bar(member, &bar);
                        }
                        None => {
                            _ = cuts
                                .entry(bar.domain)
                                .or_insert(exact(bar.span.time.start.abs_diff(member.zero)))
                        }
                    }
                }
            }
            Ok(())
        })?;
        if self.is_in_ticks {
            streamed.place_by_stamps(&mut plots);
        }
        for mut plot in plots.finish(subject) {
            self.points.append(&std::mem::take(&mut plot.columns));
            let device = self.device(member, plot.agent);
            self.plots.push(PlotEntry { process: self.processes.len(), device, plot });
        }

        let count = |counts: &BTreeMap<Domain, u64>, domain| counts.get(&domain).copied().unwrap_or(0);
        let cut = |(domain, from): (Domain, i64)| Cut {
            domain: domain.key(),
            kept: count(shares, domain),
            all: count(&member.survey.events, domain),
            from,
        };
        let entry = ProcessEntry {
            node: member.node,
            pid: subject.process.pid,
            label: member.label(),
            events: self.events.count - first,
            left_out: cuts.into_iter().map(cut).collect(),
        };
        self.note_losses(&entry, plots.left_out, streamed.unplaced());
        self.processes.push(entry);
        Ok(points - plots.room)
    }

    fn add_bar(&mut self, member: &Member<'_>, bar: &Bar<'_>) {
        let agent = match bar.place {
            Place::Host => None,
            Place::Compute { agent, .. } => Some(agent),
            Place::Copy(agent) | Place::Memory(agent) => agent,
        };
        let device = agent.map(|agent| self.device(member, agent));
        if let ServiceRecord::Launch(timed) = bar.record
            && let Some(&dispatch) = self.partners.get(&(member.position, timed.launch.dispatch_id))
        {
            self.traced.push((self.events.count, dispatch));
        }
        self.events.add(&member.subject, self.processes.len(), bar, device, member.zero);
    }

    fn device(&mut self, Member { subject, node, position, .. }: &Member<'_>, agent: u64) -> usize {
        let process = subject.process;
        let mut name = device_name(subject, agent);
        let owner = Some(*position).filter(|_| process.host.is_none() && self.has_several_processes);
        if owner.is_some() && process.pid != 0 {
            name += &format!(" of pid {}", process.pid);
        }
        let product = process.gpu(agent).into_iter().flat_map(|gpu| [&gpu.name, &gpu.gfx_target]).flatten();
        let product = product.map(String::as_str).collect::<Vec<_>>().join(", ");
        self.devices.insert_full(Device { owner, node: *node, name, product }).0
    }

    fn note_losses(&mut self, process: &ProcessEntry, points: u64, (streamed, untimed): (u64, u64)) {
        let cuts = process.left_out.iter().map(|Cut { domain, kept, all, .. }| {
            format!("the last {} of {} {domain} events", thousands(all - kept), thousands(*all))
        });
        let values = [
            (points, "of counters and bytes in use, the last ones"),
            (streamed, "of SPM, those of the last launches"),
            (untimed, "of SPM whose launches have no times (add --kernel-trace)"),
        ];
        let values = values.into_iter().filter(|&(count, _)| count > 0);
        let values = values.map(|(count, what)| format!("{} {what}", counted(count, "value")));
        let whose =
            if self.has_several_processes { format!(" in pid {}", process.pid) } else { String::new() };
        self.left_out.extend(cuts.chain(values).map(|what| what + &whose));
    }

    fn finish(mut self, members: &[Member<'_>], nodes: Vec<Node>, all_events: u64) -> Packed {
        let Self { mut events, mut left_out, .. } = self;
        if events.texts_left_out > 0 {
            left_out.push(format!("the names or arguments of {}", counted(events.texts_left_out, "event")));
        }
        // No limit changes these. The times of notes count from the zeros.
        let identities = members.iter().map(|it| it.subject.process);
        let identities = identities.map(|it| format!("{:?} {} {:?}\n", it.host, it.pid, it.start_ns));
        let id = pack::identity(identities.chain(nodes.iter().map(|node| node.zero.clone())));
        let ends =
            members.iter().filter_map(|member| Some(exact(member.survey.span?.1.abs_diff(member.zero))));
        let (column_sizes, columns) =
            pack::columns_blob(events.columns.all().into_iter().chain(self.points.all()).collect());
        let description = Description {
            id: &id,
            origin: members
                .iter()
                .map(|member| member.subject.origin)
                .max()
                .and_then(|origin| origin.label()),
            span: (0, ends.max().unwrap_or(0)),
            is_in_ticks: self.is_in_ticks,
            nodes,
            devices: Vec::from_iter(self.devices),
            processes: self.processes,
            sites: Vec::from_iter(events.sites),
            names: Vec::from_iter(events.names),
            facts: Vec::from_iter(events.facts),
            plots: self.plots,
            traced: self.traced,
            left_out: &left_out,
            columns: column_sizes,
        };
        Packed {
            description: pack::json(&description),
            columns,
            id,
            all_events,
            embedded_events: events.count,
            left_out,
        }
    }
}
