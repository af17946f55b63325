//! The simulator's constants as options.

use crate::backend::MAX_WORKERS;
use crate::backend::sim::{AcceleratorModel, CostModel, EventCosts, Layout};
use crate::error::{Error, Result};
use crate::kit::search::{Description, Event};
use crate::options::{Kind, OptionSpec, Settings, units};

/// The option for each event that costs the same wherever it happens, with its value where nothing was fitted.
#[rustfmt::skip]
pub(crate) const EVENT_OPTIONS: [(Event, &str, f64, &str); 12] = [
    (Event::Step, "step_ns", 0.0, "per step of a worker"),
    (Event::Batch, "batch_ns", 0.0, "per call of a list, the expander or the outbox"),
    (Event::Parent, "parent_ns", 0.0, "per node expanded"),
    (Event::Successor, "successor_ns", 0.0, "per successor, with a cheap heuristic"),
    (Event::LookUp, "look_up_ns", 0.0, "per look-up in CLOSED"),
    (Event::Miss, "miss_ns", 0.0, "more for a look-up that misses the caches"),
    (Event::Queue, "queue_ns", 0.0, "per node into or out of OPEN"),
    (Event::Evaluation, "evaluation_ns", 1000.0, "per evaluation of a costly heuristic"),
    (Event::HeuristicWork, "heuristic_work_ns", 2.0, "per unit of work that such a heuristic counts"),
    (Event::Owner, "owner_ns", 5.0, "per successor that is given an owner"),
    (Event::SearchWork, "search_work_ns", 10.0, "per unit of work that a search counts"),
    (Event::Handover, "handover_ns", 0.0, "per lock that another worker held last"),
];

/// The options for the latency, and for the transfer of a cache line, at each distance within a machine.
pub(crate) const LATENCY_OPTIONS: [&str; 3] = ["latency", "cross_cache_latency", "cross_node_latency"];
pub(crate) const LINE_OPTIONS: [&str; 3] = ["shared_write_ns", "cross_cache_line_ns", "cross_node_line_ns"];

/// The size that is assumed for a shared cache where none is known.
pub(crate) const USUAL_CACHE_BYTES: u64 = 32 << 20;

fn nanoseconds(name: &'static str, help: &'static str) -> OptionSpec {
    OptionSpec::number(name, 0.0..=1e12, help)
}

/// The options that only the model of events has.
pub(super) fn event_options() -> Vec<OptionSpec> {
    let mut options = Vec::from(EVENT_OPTIONS.map(|(_, name, _, help)| nanoseconds(name, help)));
    options.extend([
        nanoseconds("sharing_ns", "added to look_up_ns and queue_ns where there are several workers"),
        nanoseconds("shared_write_ns", "for a cache line that all workers write to change cores"),
        nanoseconds("cross_cache_line_ns", "the same between two caches of a NUMA node").default("200"),
        nanoseconds("cross_node_line_ns", "the same between two NUMA nodes").default("300"),
        OptionSpec::number("lines_in_flight", 1.0..=1e6, "the cache lines of a message that travel at once")
            .default("8"),
        OptionSpec::size("cache_size", "of each shared cache [default: 32MiB]"),
        OptionSpec::new(
            "memory_bandwidth",
            Kind::ByteRate,
            "what the memory of each NUMA node moves in a second, such as 100GB [default: unlimited]",
        ),
        nanoseconds("remote_poll_ns", "per step, to ask the network for messages"),
        OptionSpec::number(
            "slowdown",
            0.01..=1e6,
            "a factor on the cost of each event but locks and messages, to model a slower program",
        ),
    ]);
    options
}

/// The constants that simulating `search` can involve, in either model; without a search, all of them.
pub(crate) fn options_of(search: Option<&Description>) -> Vec<OptionSpec> {
    let time = OptionSpec::duration;
    let mut options = vec![
        time("expansion_time", "per expansion, for a flat model in place of the costs of single events"),
        time("message_time", "per message, half at each end [flat: 200ns]").default("200ns"),
        time("node_time", "per node sent, half at each end [flat: 10ns]").default("10ns"),
        time("lock_time", "per lock taken [flat: 500ns]").default("500ns"),
        time("latency", "for a message, a wake-up or a solution to reach another worker [flat: 500ns]")
            .default("500ns"),
        OptionSpec::integer(
            "workers_per_cache",
            1..=MAX_WORKERS,
            "consecutive workers that share a cache [default: those of a NUMA node]",
        ),
        time(
            "cross_cache_latency",
            "the latency between two caches of a NUMA node [700ns unless calibrated]",
        )
        .default("700ns"),
        OptionSpec::integer(
            "workers_per_node",
            1..=MAX_WORKERS,
            "consecutive workers that share a NUMA node [default: those of a machine]",
        ),
        time("cross_node_latency", "the latency between two NUMA nodes [900ns unless calibrated]")
            .default("900ns"),
        OptionSpec::integer(
            "workers_per_machine",
            1..=MAX_WORKERS,
            "consecutive workers that share a machine [default: all]",
        ),
        time("remote_latency", "the latency between machines [flat: 2us]").default("2us"),
        time("remote_message_time", "per message between machines [flat: message_time]"),
        time("remote_node_time", "per node sent between machines [flat: node_time]"),
        OptionSpec::integer(
            "remote_node_bytes",
            1..=1 << 20,
            "what a node takes of the bandwidth [default: its size here]",
        ),
        OptionSpec::new(
            "bandwidth",
            Kind::Rate,
            "of each machine's link to the others, such as 1Gbit [default: unlimited]",
        ),
        OptionSpec::integer(
            "accelerators",
            0..=MAX_WORKERS,
            "devices that evaluate the heuristic in batches [default: 0]",
        ),
        time(
            "accelerator_call_time",
            "what a call takes of a device, however few its states [default: 100us]",
        )
        .default("100us"),
        time("accelerator_state_time", "what each state adds to that [default: 1us]").default("1us"),
        OptionSpec::number("jitter", 0.0..=4.0, "the deviation of a log-normal factor on every cost")
            .default("0"),
    ];
    options.extend(event_options());
    let Some(search) = search else { return options };
    options.retain(|option| match option.name {
        "message_time"
        | "node_time"
        | "remote_message_time"
        | "remote_node_time"
        | "remote_node_bytes"
        | "remote_poll_ns"
        | "bandwidth" => search.is_parallel && search.may_send,
        "lock_time" | "handover_ns" => search.is_parallel && search.may_lock,
        "latency" | "remote_latency" | "sharing_ns" | "shared_write_ns" | "lines_in_flight" => {
            search.is_parallel
        }
        name if name.starts_with("workers_per_") || name.starts_with("cross_") => search.is_parallel,
        "accelerators" | "accelerator_call_time" | "accelerator_state_time" => search.uses_heuristic,
        "owner_ns" => search.uses_distribution,
        _ => true,
    });
    options
}

/// Whether the machine that `constants` describe has the level to which `option` belongs, if it belongs to any.
pub(super) fn has_level_of(option: &str, constants: &Settings) -> bool {
    let has = |level| constants.text(level).is_some();
    match option {
        _ if option.starts_with("remote_") || option == "bandwidth" => has("workers_per_machine"),
        _ if option.starts_with("cross_node_") => has("workers_per_node"),
        _ if option.starts_with("cross_cache_") => has("workers_per_cache"),
        _ if option.starts_with("accelerator_") => {
            constants.text("accelerators").is_some_and(|count| units::integer(count.trim()) != Some(0))
        }
        "lines_in_flight" => has("workers_per_node") || has("workers_per_cache"),
        _ => true,
    }
}

/// Every option of the simulator, as `--help` shows them.
pub(crate) fn all_options() -> Vec<OptionSpec> {
    let file = OptionSpec::path("cost_model", "a file from `calibrate`, in place of the shipped constants");
    let mut constants = options_of(None);
    // Their defaults hold for the flat model only, as their help says.
    for option in constants.iter_mut().filter(|option| matches!(option.kind, Kind::Duration)) {
        option.default = None;
    }
    [vec![file, limit_option()], constants].concat()
}

pub(crate) fn limit_option() -> OptionSpec {
    OptionSpec::duration("virtual_time_limit", "a limit on the modelled clock, such as 50ms")
}

/// A constant that is not among the settings has its default, so nothing that a worker does is free.
pub(crate) fn model_of(settings: &Settings) -> Result<CostModel> {
    let settings = settings.resolved(&options_of(None))?;
    let optional_time = |name| Ok::<_, Error>(settings.duration(name)?.map(|time| time.as_nanos() as u64));
    let time = |name| Ok::<_, Error>(optional_time(name)?.unwrap_or(0));
    let number = |name| Ok::<f64, Error>(settings.optional(name)?.unwrap_or(0.0));
    // No level is faster than the one below it.
    let (mut latencies, mut line_transfers) = ([0, 0, 0, time("remote_latency")?], [0.0; 3]);
    for level in 0..LATENCY_OPTIONS.len() {
        let below = level.saturating_sub(1);
        (latencies[level], line_transfers[level]) = (latencies[below], line_transfers[below]);
        if has_level_of(LATENCY_OPTIONS[level], &settings) {
            latencies[level] = time(LATENCY_OPTIONS[level])?.max(latencies[below]);
            line_transfers[level] = number(LINE_OPTIONS[level])?.max(line_transfers[below]);
        }
    }
    let mut events = EventCosts {
        each: [0.0; Event::COUNT],
        sharing: number("sharing_ns")?,
        line_transfers,
        lines_in_flight: number("lines_in_flight")?,
        cache_bytes: settings.size("cache_size")?.unwrap_or(USUAL_CACHE_BYTES),
        memory_bandwidth: settings.byte_rate("memory_bandwidth")?,
        remote_poll: number("remote_poll_ns")?,
    };
    let slowdown = settings.optional("slowdown")?.unwrap_or(1.0);
    for (event, name, otherwise, _) in EVENT_OPTIONS {
        let factor = if event == Event::Handover { 1.0 } else { slowdown };
        events.each[event as usize] = factor * settings.optional(name)?.unwrap_or(otherwise);
    }
    Ok(CostModel {
        expansion: time("expansion_time")?,
        events: settings.text("expansion_time").is_none().then_some(events),
        message: time("message_time")?,
        node: time("node_time")?,
        remote_message: optional_time("remote_message_time")?.unwrap_or(time("message_time")?),
        remote_node: optional_time("remote_node_time")?.unwrap_or(time("node_time")?),
        lock: time("lock_time")?,
        latencies,
        layout: Layout::new(
            settings.optional("workers_per_cache")?,
            settings.optional("workers_per_node")?,
            settings.optional("workers_per_machine")?,
        ),
        bandwidth: settings.rate("bandwidth")?,
        remote_node_bytes: settings.optional("remote_node_bytes")?,
        accelerators: match settings.optional("accelerators")?.unwrap_or(0) {
            0 => None,
            devices => Some(AcceleratorModel {
                devices,
                call_time: time("accelerator_call_time")?,
                state_time: time("accelerator_state_time")?,
            }),
        },
        jitter: settings.get("jitter")?,
    })
}
