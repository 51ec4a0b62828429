//! The processes of a pass, and the clock that each is on.

use att_export::records::Settings;
use att_export::records::timeline::Subject;
use att_model::{Result, Run, known};
use serde::Serialize;

use super::survey::Survey;

/// One process, before it is packed.
pub struct Member<'a> {
    pub subject: Subject<'a>,
    /// Its position in the run's records.
    pub position: usize,
    pub survey: Survey,
    pub node: usize,
    /// The time that its node counts from.
    pub zero: i64,
}

/// A machine. Each has its own clock, so each counts from its first event.
#[derive(Serialize)]
pub struct Node {
    label: String,
    /// As text, as a script's numbers may not hold it.
    pub zero: String,
}

pub struct Members<'a> {
    pub members: Vec<Member<'a>>,
    pub nodes: Vec<Node>,
    /// SPM by itself has no time of the host's, so then the GPU's clock serves.
    pub is_in_ticks: bool,
}

impl<'a> Members<'a> {
    /// Surveys the processes at these positions of the run.
    pub fn of(run: &'a Run, positions: &[usize]) -> Result<Self> {
        let settings = Settings { hide_arguments: true, ..Settings::default() };
        let mut members = Vec::new();
        for &position in positions {
            let subject = Subject::new(run.records[position].as_ref(), &settings);
            members.push(Member { survey: Survey::of(&subject)?, subject, position, node: 0, zero: 0 });
        }
        let is_in_ticks = members.iter().all(|it| it.survey.span.is_none())
            && members.iter().any(|it| it.survey.stamps.is_some());
        if is_in_ticks {
            members.iter_mut().for_each(|member| member.survey.span = member.survey.stamps);
        }
        let nodes = place_on_nodes(&mut members);
        Ok(Self { members, nodes, is_in_ticks })
    }
}

/// Without a host's name, only processes whose times overlap are taken to share a clock.
fn place_on_nodes(members: &mut [Member<'_>]) -> Vec<Node> {
    let mut by_start = Vec::from_iter(members);
    by_start.sort_by_key(|it| (it.subject.process.host.as_deref(), it.survey.span.is_none(), it.survey.span));
    let mut nodes = Vec::new();
    let (mut last_host, mut zero, mut reach) = (None, 0, 0);
    for member in by_start {
        let host = member.subject.process.host.as_deref();
        let (start, end) = member.survey.span.unwrap_or_default();
        if last_host != Some(host) || host.is_none() && start > reach {
            (last_host, zero, reach) = (Some(host), start, end);
            nodes.push(Node {
                label: format!("Node {}", host.unwrap_or("(name unknown)")),
                zero: zero.to_string(),
            });
        }
        reach = reach.max(end);
        (member.node, member.zero) = (nodes.len() - 1, zero);
    }
    nodes
}

impl Member<'_> {
    /// It names the program, but none of its arguments.
    pub fn label(&self) -> String {
        let process = self.subject.process;
        let program =
            self.subject.command().into_iter().find_map(|path| Some(path.rsplit('/').next()?.to_owned()));
        let parts = [
            Some(known(process.pid).map_or("Process".to_owned(), |pid: u32| format!("Process {pid}"))),
            process.rank.map(|rank| format!("rank {rank}")),
            program.and_then(known),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}
