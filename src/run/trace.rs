//! Converts the workers' traces into two tables: a timeline, and the flows of nodes between workers.

use crate::backend::Traffic;
use crate::metrics::seconds;
use serde::{Deserialize, Serialize};

/// A worker at one moment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TimelineRow {
    worker: usize,
    time_s: f64,
    state: State,
    least_f: Option<f64>,
    open: usize,
    expanded: u64,
    idle_s: f64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum State {
    Busy,
    Idle,
}

/// The number of nodes sent from one group of `group_size` workers to another. A group is identified by its
/// first worker.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Flow {
    from: usize,
    to: usize,
    group_size: usize,
    nodes: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct TraceTables {
    pub timeline: Vec<TimelineRow>,
    pub flows: Vec<Flow>,
}

/// Returns `header` followed by `rows` as CSV.
fn csv(header: &str, rows: &[impl Serialize]) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(header.as_bytes().to_vec());
    for row in rows {
        writer.serialize(row).expect("memory can be written to");
    }
    writer.into_inner().expect("memory can be written to")
}

impl TraceTables {
    /// Returns the timeline and the flows as CSV.
    pub fn csv(&self) -> (Vec<u8>, Vec<u8>) {
        (
            csv("worker,time_s,state,least_f,open,expanded,idle_s\n", &self.timeline),
            csv("from,to,group_size,nodes\n", &self.flows),
        )
    }

    /// Returns `None` for a run without a trace. `unit` is the internal f value that represents a cost of 1.
    pub(super) fn new(traffic: &[Traffic], unit: f64) -> Option<Self> {
        let traces: Vec<_> = traffic.iter().map(|worker| worker.trace.as_deref()).collect::<Option<_>>()?;
        let mut tables = Self::default();
        for (worker, trace) in traces.iter().enumerate() {
            tables.timeline.extend(trace.samples.iter().map(|sample| TimelineRow {
                worker,
                time_s: seconds(sample.nanoseconds),
                state: if sample.idle { State::Idle } else { State::Busy },
                least_f: sample.gauge.least_f.filter(|_| !sample.idle).map(|f| f as f64 / unit),
                open: sample.gauge.open,
                expanded: sample.gauge.expanded,
                idle_s: seconds(sample.idle_nanoseconds),
            }));
        }
        let group_size = traces.first()?.group_size;
        for (from, senders) in traces.chunks(group_size).enumerate() {
            let flow = |to: usize| Flow {
                from: from * group_size,
                to: to * group_size,
                group_size,
                nodes: senders.iter().map(|sender| sender.sent[to]).sum(),
            };
            tables.flows.extend((0..senders[0].sent.len()).map(flow).filter(|flow| flow.nodes > 0));
        }
        Some(tables)
    }
}
