//! The one table of columns, in the order of the files. A search adds its own counters through its entry, and
//! each option that a run uses is a column too.

use super::column::Column;
use super::column::File::{self, Instances, Runs, Solutions, Summary, Workers};
use super::column::Kind::{Count, Flag, Number, Text};
use super::mean::Mean::{Arithmetic, Geometric, GeometricOverOne};

#[rustfmt::skip]
pub(crate) const COLUMNS: &[Column] = &[
    Column::new("run_id", Text, &[Runs, Workers, Solutions], "A hash of the instance, the variant and the seed").identity(),
    Column::new("tag", Text, &[Runs, Instances, Summary], "The name given with `--tag`").identity(),
    Column::new("set", Text, &[Runs, Instances, Summary], "The name of the instance set").identity(),
    Column::new("domain", Text, &[Runs, Instances, Summary], "The set's domain").identity(),
    Column::new("instance", Text, &[Runs, Instances], "The instance's id").identity(),
    Column::new("search", Text, &[Runs, Instances, Summary], "The name in legends: the config's, or the settings that set the search apart. In I and S, a baseline that could pass for another search ends in `(baseline)`").identity(),
    Column::new("algorithm", Text, &[Runs, Instances, Summary], "The search").identity(),
    Column::new("distribution", Text, &[Runs, Instances, Summary], "The work distribution, if the search uses one").identity(),
    Column::new("heuristic", Text, &[Runs, Instances, Summary], "The heuristic").identity(),
    Column::new("backend", Text, &[Runs, Instances, Summary], "`threads`, `sim` or `mpi`").identity(),
    Column::new("threads", Count, &[Runs, Instances, Summary], "The number of workers").identity(),
    Column::new("seed", Count, &[Runs], "The config's seed plus `repeat`").identity(),
    Column::new("repeat", Count, &[Runs], "The number of the repeat, from 0").identity(),
    Column::new("worker", Count, &[Workers], "The worker's number, from 0").identity(),
    Column::new("status", Text, &[Runs], "`solved`, `unsolvable`, `timeout`, `out-of-memory`, `out-of-disk`, `expansion-limit`, `crashed` or `wrong`. `solve` may also print `interrupted`"),
    Column::new("repeats", Count, &[Instances], "The rows behind this one"),
    Column::new("instances", Count, &[Summary], "The instances of the set"),
    Column::new("solved", Text, &[Instances, Summary], "Whether most repeats solved the instance; in the summary, the number of such instances"),
    Column::new("coverage", Number, &[Summary], "`solved` / `instances`"),
    Column::new("compared", Text, &[Instances, Summary], "Whether the instance is behind the means; in the summary, the number of such instances"),
    Column::new("runs", Count, &[Summary], "The rows behind this one"),
    Column::new("timeouts", Count, &[Summary], "Those that a time limit stopped"),
    Column::new("out_of_memory", Count, &[Summary], "Those that the memory limit or too small a table stopped"),
    Column::new("out_of_disk", Count, &[Summary], "Those that the disk limit or a full disk stopped"),
    Column::new("expansion_limits", Count, &[Summary], "Those that the expansion limit stopped"),
    Column::new("failures", Count, &[Summary], "Those that crashed or were wrong"),
    Column::new("unproved", Count, &[Summary], "Those that a limit stopped after they had found a solution, as an anytime search does. They do not count as solved"),
    Column::new("time_s", Number, &[Solutions], "When all workers had paused for this improvement, on the run's clock"),
    Column::new("cost", Number, &[Runs, Solutions], "The solution's cost, after it was replayed from the start to a goal").per_instance(),
    Column::new("lower_bound", Number, &[Runs, Solutions], "For an anytime search, a cost that the optimum is known to reach. In a run that a limit stopped, it is that of the last improvement").per_instance(),
    Column::new("listed_cost", Number, &[Runs], "The optimal cost that the input gives, where it applies"),
    Column::new("cost_ratio", Number, &[], "`cost` over the optimum, if a run proved that or the input lists it, and otherwise over the best cost that any run found").estimated(Geometric),
    Column::new("length", Count, &[Runs], "The solution's moves").per_instance(),
    Column::new("speedup", Number, &[], "The baseline's time over this search's. Time is `search_s`, or in the simulator `virtual_s`").estimated(Geometric),
    Column::new("speedup_total", Number, &[Summary], "The same for the times summed over the instances, so the hardest count most"),
    Column::new("efficiency", Number, &[], "`speedup` / `threads`").estimated(Geometric),
    Column::new("self_speedup", Number, &[], "The speedup over the same search on one thread, if the config has that").estimated(Geometric),
    Column::new("search_overhead", Number, &[], "`expanded` over the baseline's, minus 1").estimated(GeometricOverOne),
    Column::new("search_overhead_below", Number, &[], "The same for `expanded_below`, which leaves out the last f layer").estimated(GeometricOverOne),
    Column::new("time_ratio", Number, &[], "This search's time over that of the `reference`, paired by instance").estimated(Geometric),
    Column::new("expanded_ratio", Number, &[], "The same for `expanded`").estimated(Geometric),
    Column::new("wins", Count, &[Summary], "The compared instances on which this search was faster than the `reference`"),
    Column::new("ties", Count, &[Summary], "Those on which `time_ratio` is 1"),
    Column::new("losses", Count, &[Summary], "Those on which it was slower"),
    Column::new("p_value_uncorrected", Number, &[Summary], "Wilcoxon's two-sided signed-rank test on the logarithms of those instances' `time_ratio`"),
    Column::new("p_value", Number, &[Summary], "The same after Holm's correction for all the tests in the summary"),
    Column::new("expanded", Count, &[Runs, Workers, Solutions], "Times that successors were generated. The goal is not counted; re-expansions are").effort(),
    Column::new("expanded_backward", Count, &[Runs, Workers], "In a bidirectional search, the part of `expanded` in the backward direction").averaged(),
    Column::new("expanded_spread", Number, &[], "The range of `expanded` over the solved repeats, over its median. Each repeat has a seed of its own").averaged(),
    Column::new("expanded_below", Count, &[Runs], "Expansions with f below `cost`, which are free of the luck of the last layer. Only for a solved, optimal run in one direction with a closed list").averaged(),
    Column::new("expanded_at", Count, &[Runs], "Expansions with f equal to `cost`, in the same runs").averaged(),
    Column::new("expanded_above", Count, &[Runs], "Expansions with f above it. The three add up to `expanded`").averaged(),
    Column::new("reexpanded", Count, &[Runs, Workers], "Expansions of a state that was expanded before with the same closed list"),
    Column::new("duplicated", Count, &[Runs], "Expansions of a state that another worker also expanded").averaged(),
    Column::new("mean_expansion_batch", Number, &[Runs], "Expansions per batch. It is empty for `ida`").averaged(),
    Column::new("generated", Count, &[Runs, Workers], "Successors produced. Neither the root nor a skipped move back to the parent counts"),
    Column::new("evaluated", Count, &[Runs], "States whose h was computed, the start among them. A costly heuristic skips duplicates and starts from scratch; a cheap one is computed for every successor, mostly from its parent's").averaged(),
    Column::new("evaluation_rate", Number, &[], "`evaluated` a second, on the run's clock").estimated(Geometric),
    Column::new("evaluator_calls", Count, &[Runs], "Calls of a batched heuristic or a focal evaluator, without the one for the start. It is empty for `ida`").averaged(),
    Column::new("mean_evaluator_batch", Number, &[Runs], "States per such call").averaged(),
    Column::new("evaluator_s", Number, &[Runs], "The time that all workers together spent making those calls and waiting for them, on the run's clock").averaged(),
    Column::new("accelerator_busy_share", Number, &[Runs], "The share of the modelled time in which a simulated accelerator worked, as a mean over the devices").averaged(),
    Column::new("initial_h", Number, &[Runs], "The heuristic's value at the start, unless that is a dead end").per_instance(),
    Column::new("stored", Count, &[Runs, Workers], "States in the closed lists at the end, once for each list that has them. Where duplicates are checked on insertion (`pase`, the published forms, and all domains but tiles and pancakes), open states are among them. It is empty for a worker that shares its lists"),
    Column::new("assigned", Count, &[Workers], "Nodes that the worker received, and its own successors that a distribution left with it"),
    Column::new("sent", Count, &[Runs, Workers], "Nodes given to another worker"),
    Column::new("received", Count, &[Workers], "Nodes that other workers sent to this one"),
    Column::new("messages", Count, &[Runs, Workers], "The messages that carried the nodes sent"),
    Column::new("control_messages", Count, &[Runs, Workers], "The other messages that the search sent, such as requests for work"),
    Column::new("mean_message_size", Number, &[Runs], "`sent` / `messages`").averaged(),
    Column::new("comm_overhead", Number, &[Runs], "`sent` / `generated`").estimated(Arithmetic),
    Column::new("load_balance", Number, &[Runs], "The busiest worker's expansions over the mean").estimated(Arithmetic),
    Column::new("load_balance_assigned", Number, &[Runs], "The same in nodes `assigned`, which is Jinnai and Fukunaga's measure").averaged(),
    Column::new("owners_reached", Count, &[Runs], "The workers that were `assigned` any node").averaged(),
    Column::new("below_share", Number, &[Runs], "The share of the workers' whole time that went into first expansions with f below `cost`, in the runs that have `expanded_below`").averaged(),
    Column::new("at_share", Number, &[Runs], "The same with f equal to `cost`").averaged(),
    Column::new("above_share", Number, &[Runs], "The same with f above `cost`").averaged(),
    Column::new("reexpansion_share", Number, &[Runs], "The same for re-expansions").averaged(),
    Column::new("duplicate_share", Number, &[Runs], "The same for the `duplicated` expansions").averaged(),
    Column::new("messaging_share", Number, &[Runs], "The same for finding owners, sending and receiving. On a real clock, finding owners may count as expanding").averaged(),
    Column::new("locking_share", Number, &[Runs], "The same for taking and holding locks. With `idle_share`, [the eight](simulator.md#where-the-time-went) add up to 1").averaged(),
    Column::new("idle_share", Number, &[Runs], "The workers' time without work or waiting for a lock, over their whole time").averaged(),
    Column::new("idle_s", Number, &[Workers], "The worker's time without work or waiting for a lock"),
    Column::new("batch_p50", Count, &[Workers], "Nodes in the messages that the worker sent"),
    Column::new("batch_p90", Count, &[Workers], "Nodes in the messages that the worker sent"),
    Column::new("batch_p99", Count, &[Workers], "Nodes in the messages that the worker sent"),
    Column::new("batch_max", Count, &[Workers], "Nodes in the messages that the worker sent"),
    Column::new("latency_p50_s", Number, &[Runs, Workers], "The time from sending a message to reading it").averaged(),
    Column::new("latency_p90_s", Number, &[Runs, Workers], "The time from sending a message to reading it").averaged(),
    Column::new("latency_p99_s", Number, &[Runs, Workers], "The time from sending a message to reading it").averaged(),
    Column::new("latency_max_s", Number, &[Workers], "The time from sending a message to reading it"),
    Column::new("idle_p50_s", Number, &[Workers], "The length of the worker's idle spells"),
    Column::new("idle_p90_s", Number, &[Workers], "The length of the worker's idle spells"),
    Column::new("idle_p99_s", Number, &[Workers], "The length of the worker's idle spells"),
    Column::new("idle_max_s", Number, &[Workers], "The length of the worker's idle spells"),
    Column::new("locks", Count, &[Runs, Workers], "Critical sections. Those inside a shared closed list are not counted"),
    Column::new("lock_waits", Count, &[Runs, Workers], "Those that had to wait for another worker"),
    Column::new("lock_wait_s", Number, &[Runs, Workers], "The time spent in those waits"),
    Column::new("lock_wait_p50_s", Number, &[Runs, Workers], "The median of those waits"),
    Column::new("choice", Text, &[Runs], "What the distribution `auto` chose"),
    Column::new("projection", Text, &[Runs], "For Zobrist hashing and its abstract forms, a hash of which features share a key"),
    Column::new("setup_s", Number, &[Runs], "Reading the input, building the heuristic's tables and taking any reserve of memory"),
    Column::new("search_s", Number, &[Runs], "The search, with the distribution's preparation and the path. Taking [a reserve of memory](servers.md#steady-times) before it and freeing memory afterwards are not counted").effort(),
    Column::new("cpu_s", Number, &[Runs], "CPU time of the search, over all threads. Idle workers poll for up to 2 ms, which counts"),
    Column::new("system_s", Number, &[Runs], "The part of `cpu_s` that was spent in the kernel. That is mostly the clearing of fresh pages, and the polling of idle workers"),
    Column::new("virtual_s", Number, &[Runs], "The simulator's clock at the end").effort(),
    Column::new("time_min_s", Number, &[], "The time of the fastest solved repeat").per_instance(),
    Column::new("time_max_s", Number, &[], "The time of the slowest solved repeat").per_instance(),
    Column::new("time_spread", Number, &[], "The range of those times over their median").averaged(),
    Column::new("peak_rss_bytes", Count, &[Runs, Workers], "Peak resident memory of this run alone, without any reserve that it left unused. Under MPI it is the sum over the ranks, each of which is in `workers.csv`. Linux only").effort(),
    Column::new("disk_peak_bytes", Count, &[Runs], "In a search on disk, the greatest length of all its files together").averaged(),
    Column::new("disk_written_bytes", Count, &[Runs], "All that it wrote to them").averaged(),
    Column::new("reserved_bytes", Count, &[Runs], "The memory that was taken from the system before the clock started"),
    Column::new("unreserved_bytes", Count, &[Runs], "The memory that the lists took from the system while the clock ran"),
    Column::new("oversubscribed", Flag, &[Runs, Instances, Summary], "Whether real threads, or the ranks on some host, outnumber the available cores. Such runs get no ratio of times"),
    Column::new("busy_machine", Flag, &[Runs, Instances, Summary], "Whether a timed run did not get its cores, even after it was repeated. In I and S, whether such a run is behind the row"),
    Column::new("shared_cores", Flag, &[Runs], "Whether two workers ran on hardware threads of one physical core, in a run that is not oversubscribed"),
    Column::new("processor", Count, &[Workers], "The number of the hardware thread on which the worker ended. A pinned worker never left it. Linux only"),
    Column::new("shared_cache", Count, &[Workers], "That processor's last-level cache, by the lowest number of a processor that shares it"),
    Column::new("numa_node", Count, &[Workers], "Its NUMA node"),
    Column::new("socket", Count, &[Workers], "Its socket"),
    Column::new("numa_nodes_used", Count, &[Runs], "How many NUMA nodes the workers were on, in a run on one host"),
    Column::new("shared_caches_used", Count, &[Runs], "The same for last-level caches"),
    Column::new("hosts", Count, &[Runs], "Under MPI, the number of machines"),
    Column::new("message", Text, &[Runs], "Why the run crashed, was killed, was wrong or is unsolvable, or which limit stopped it if `status` does not say"),
    Column::new("speedup_kind", Text, &[Instances, Summary], "`measured`, or for the simulator `modelled`"),
    Column::new("baseline", Text, &[Instances, Summary], "The algorithm of the baseline. Only searches that have the same are compared"),
    Column::new("baseline_search", Text, &[Instances, Summary], "The `search` that `speedup` is over, with its heuristic if that is another"),
    Column::new("promised_factor", Number, &[Instances, Summary], "The factor by which the cost may exceed the optimum, if the search promises one"),
    Column::new("caveats", Text, &[Instances, Summary], "The reasons for which tables and figures [mark](reports.md#marks) the search, separated by spaces"),
    Column::new("is_baseline", Flag, &[Instances, Summary], "Whether this row is a baseline"),
    Column::new("reference", Text, &[Instances, Summary], "The search of `summarize --reference`, at the same settings of every swept option"),
    Column::new("build", Count, &[Runs], "The program and machine that made the row: its number, from 1, in its tag's `provenance` in `meta.json`"),
    Column::new("translator", Text, &[Runs], "For PDDL, the translator and its version"),
    Column::new("variant", Text, &[Runs, Instances, Summary], "Joins a run to its row of `summary.csv`"),
    Column::new("instance_hash", Text, &[Runs], "A hash of the instance with its files and its stated optimum"),
];

pub(crate) fn column(name: &str) -> Option<&'static Column> {
    COLUMNS.iter().find(|column| column.name == name)
}

pub(crate) fn columns_of(file: File) -> impl Iterator<Item = &'static Column> + Clone {
    COLUMNS.iter().filter(move |column| column.is_in(file))
}

/// The heading of a file whose rows use these options, and whose searches have these columns of their own.
pub(crate) fn header<'a>(
    file: File,
    options: impl IntoIterator<Item = &'a str>,
    own_columns: impl IntoIterator<Item = &'a str>,
) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    let mut add = |name: &str| {
        if !names.iter().any(|other| other == name) {
            names.push(name.to_owned());
        }
    };
    let identity = columns_of(file).filter(|column| column.is_identity).map(|column| column.name);
    for name in identity.chain(options) {
        add(name);
    }
    let mut own_columns = own_columns.into_iter();
    for column in columns_of(file) {
        // The ids stay at the end of a row.
        if column.name == "variant" {
            for name in own_columns.by_ref() {
                add(name);
            }
        }
        add(column.name);
        if file == Summary && column.has_interval {
            add(&format!("{}_low", column.name));
            add(&format!("{}_high", column.name));
        }
    }
    for name in own_columns {
        add(name);
    }
    names
}
