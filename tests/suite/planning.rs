//! Classical planning, against an interpreter of its own on plain vectors.

use crate::support::program::Scratch;
use parsearch::Random;
use std::collections::{BTreeSet, HashMap};

const LAMPS: &str = include_str!("../../experiments/instances/planning/lamps.sas");

/// A variable and its value.
type Fact = (usize, usize);
/// Conditions, and what they set.
type Rule = (Vec<Fact>, Fact);

struct Operator {
    needs: Vec<Fact>,
    effects: Vec<Rule>,
    cost: u64,
}

/// The last `axioms.len()` variables are derived, each in a layer of its own and 0 by default.
struct Task {
    sizes: Vec<usize>,
    start: Vec<usize>,
    goal: Vec<Fact>,
    operators: Vec<Operator>,
    axioms: Vec<Vec<Rule>>,
}

impl Task {
    /// Some of its variables are never used, and make the state as wide as any.
    fn random(random: &mut Random, conditional: bool, derived: usize) -> Self {
        let used = 3 + random.below(4);
        let mut sizes: Vec<usize> = (0..used).map(|_| 2 + random.below(4)).collect();
        sizes.extend(vec![5; [0, 0, 25, 60, 150, 300][random.below(6)]].into_iter().chain(vec![2; derived]));
        let first_derived = sizes.len() - derived;
        let facts = |random: &mut Random, most: usize, derived: usize| {
            let mut variables: Vec<usize> = (0..used).chain(first_derived..first_derived + derived).collect();
            random.shuffle(&mut variables);
            variables
                .into_iter()
                .take(1 + random.below(most))
                .map(|variable| (variable, random.below(sizes[variable])))
                .collect::<Vec<_>>()
        };
        let costs = [[1, 1, 1], [0, 1, 2], [1, 7, 100]][random.below(3)];
        let operators = (0..15 + random.below(50)).map(|_| {
            let effect = |fact, random: &mut Random| {
                (
                    if conditional && random.below(2) == 0 { facts(random, 2, derived) } else { Vec::new() },
                    fact,
                )
            };
            let effects = facts(random, 2, 0).into_iter().map(|fact| effect(fact, random)).collect();
            Operator {
                needs: facts(random, 3, derived).split_off(random.below(4) / 3),
                effects,
                cost: costs[random.below(3)],
            }
        });
        let operators = operators.collect();
        let axioms = (0..derived)
            .map(|layer| (0..2).map(|_| (facts(random, 2, layer), (first_derived + layer, 1))).collect())
            .collect();
        let start = (0..sizes.len())
            .map(|variable| if variable < first_derived { random.below(sizes[variable]) } else { 0 })
            .collect();
        Self { goal: facts(random, 4, derived), sizes, start, operators, axioms }
    }

    fn text(&self) -> String {
        let list = |items: Vec<String>| format!("{}\n{}", items.len(), items.concat());
        let facts = |facts: &[Fact], end: &str| {
            format!(
                "{}{end}{}",
                facts.len(),
                facts.iter().map(|(variable, value)| format!("{variable} {value}{end}")).collect::<String>()
            )
        };
        let variable = |(index, &size): (usize, &usize)| {
            let layer =
                (index + self.axioms.len()).checked_sub(self.sizes.len()).map_or(-1, |layer| layer as i64);
            format!("begin_variable\nv\n{layer}\n{size}\n{}end_variable\n", "Atom p\n".repeat(size))
        };
        let operator = |(index, Operator { needs, effects, cost }): (usize, &Operator)| {
            let effects = effects.iter().map(|(conditions, (variable, value))| {
                format!("{}{variable} -1 {value}\n", facts(conditions, " "))
            });
            format!(
                "begin_operator\n{index}\n{}{}{cost}\nend_operator\n",
                facts(needs, "\n"),
                list(effects.collect())
            )
        };
        // The higher layers come first, so that the file's order is the wrong one.
        let axioms = self.axioms.iter().flatten().rev().map(|(conditions, head)| {
            format!("begin_rule\n{}{} 0 1\nend_rule\n", facts(conditions, "\n"), head.0)
        });
        format!(
            "begin_version\n3\nend_version\nbegin_metric\n1\nend_metric\n{}0\nbegin_state\n{}end_state\n\
             begin_goal\n{}end_goal\n{}{}",
            list(self.sizes.iter().enumerate().map(variable).collect()),
            self.start.iter().map(|value| format!("{value}\n")).collect::<String>(),
            facts(&self.goal, "\n"),
            list(self.operators.iter().enumerate().map(operator).collect()),
            list(axioms.collect()),
        )
    }

    /// States are kept without their derived values.
    fn holds(&self, state: &[usize], facts: &[Fact]) -> bool {
        facts.iter().all(|&(variable, value)| match (variable + self.axioms.len()).checked_sub(state.len()) {
            Some(layer) => self.axioms[layer].iter().any(|rule| self.holds(state, &rule.0)) == (value == 1),
            None => state[variable] == value,
        })
    }

    fn apply(&self, state: &[usize], operator: &Operator) -> Option<(Vec<usize>, u64)> {
        let mut next = self.holds(state, &operator.needs).then(|| state.to_vec())?;
        for &(_, (variable, value)) in operator.effects.iter().filter(|rule| self.holds(state, &rule.0)) {
            next[variable] = value;
        }
        Some((next, operator.cost))
    }

    /// h-add of a task without axioms, by its defining equations.
    fn h_add(&self) -> Option<u64> {
        let mut costs: HashMap<Fact, u64> =
            self.start.iter().copied().enumerate().map(|fact| (fact, 0)).collect();
        let sum = |costs: &HashMap<Fact, u64>, facts: Vec<Fact>| {
            BTreeSet::from_iter(facts).iter().map(|fact| costs.get(fact)).sum::<Option<u64>>()
        };
        loop {
            let before = costs.clone();
            for operator in &self.operators {
                for (conditions, fact) in &operator.effects {
                    if let Some(needs) = sum(&costs, [&operator.needs[..], conditions].concat()) {
                        let cost = costs.entry(*fact).or_insert(u64::MAX);
                        *cost = (needs + operator.cost).min(*cost);
                    }
                }
            }
            if costs == before {
                return sum(&costs, self.goal.clone());
            }
        }
    }

    fn optimum(&self) -> Option<u64> {
        let successors = |state: &Vec<usize>| {
            self.operators.iter().filter_map(|operator| self.apply(state, operator)).collect::<Vec<_>>()
        };
        pathfinding::prelude::dijkstra(&self.start, successors, |state| self.holds(state, &self.goal))
            .map(|found| found.1)
    }
}

#[test]
fn every_search_and_heuristic_finds_optimal_plans_that_an_interpreter_accepts() {
    let parallel = [
        "hda --threads 3",
        "hda --threads 2 --distribution graz",
        "hda --threads 9 --backend sim --distribution auto",
        "hda --threads 2 --distribution abstraction",
        "hda --threads 5 --backend sim --distribution fluency-afg",
        "hda --threads 2 --distribution operator-zobrist",
        "hda --threads 4 --backend sim --distribution dynamic-abstraction",
        "pbnf --threads 3",
        "spa --threads 2",
    ];
    let kinds: [(bool, usize, &[&str]); 3] =
        [(false, 0, &["blind", "hmax", "lmcut", "pdb"]), (true, 0, &["hmax"]), (true, 3, &["blind", "hmax"])];
    for (conditional, derived, heuristics) in kinds {
        let (scratch, mut random) = (Scratch::new(), Random::new(derived as u64, "planning"));
        let tasks: Vec<Task> = (0..90).map(|_| Task::random(&mut random, conditional, derived)).collect();
        let optima: Vec<Option<u64>> = tasks.iter().map(Task::optimum).collect();
        assert!(
            optima.iter().filter(|&&cost| cost > Some(2)).count() > 5 && optima.contains(&None),
            "{optima:?}"
        );
        scratch.write("all.sas", tasks.iter().map(Task::text).collect::<String>());
        for (turn, heuristic) in heuristics.iter().enumerate() {
            scratch.run(&format!("check all.sas --heuristic {heuristic} --states 200")).exits(0);
            // A* meets every heuristic. To save time, the other searches meet every second one.
            let stride = heuristics.len().min(2);
            for search in ["astar"].iter().chain(parallel.iter().skip(turn % stride).step_by(stride)) {
                let results = scratch
                    .run(&format!("solve all.sas --format json --heuristic {heuristic} --algorithm {search}"))
                    .exits(3)
                    .objects();
                assert!(
                    results.iter().map(|result| result["cost"].as_u64()).eq(optima.clone()),
                    "{heuristic} {search}"
                );
                for (task, result) in
                    tasks.iter().zip(&results).filter(|(_, result)| result["status"] == "solved")
                {
                    let plan = result["solution"]
                        .as_array()
                        .unwrap()
                        .iter()
                        .map(|name| &task.operators[name.as_str().unwrap().parse::<usize>().unwrap()]);
                    let end = plan
                        .clone()
                        .fold(task.start.clone(), |state, operator| task.apply(&state, operator).unwrap().0);
                    assert!(
                        task.holds(&end, &task.goal)
                            && result["cost"] == plan.map(|operator| operator.cost).sum::<u64>()
                    );
                }
            }
        }
    }
}

/// `check` searches these small spaces exhaustively, and holds every state's h to its true distance and to every move.
#[test]
fn pattern_databases_of_every_size_are_admissible_and_consistent_in_every_state() {
    let (scratch, mut random) = (Scratch::new(), Random::new(1, "pattern databases"));
    let tasks: Vec<Task> = (0..70).map(|_| Task::random(&mut random, false, 0)).collect();
    scratch.write("all.sas", tasks.iter().map(Task::text).collect::<String>());
    let mut totals = Vec::new();
    for variables in [1, 2, 3, 16] {
        let options =
            format!("all.sas --heuristic pdb --pattern-variables {variables} --pattern-seed {variables}");
        scratch.run(&format!("check {options} --states 100000")).exits(0);
        let rows = scratch.run(&format!("solve {options} --format json")).exits(3).objects();
        assert!(rows.iter().map(|row| row["cost"].as_u64()).eq(tasks.iter().map(Task::optimum)));
        totals.push(
            rows.iter().filter(|row| !row["cost"].is_null()).map(|row| row.number("initial_h")).sum::<f64>(),
        );
    }
    assert!(totals.is_sorted_by(|a, b| a < b), "{totals:?}");
}

#[test]
fn h_add_meets_its_equations_and_no_cost_is_promised_with_it_or_with_ff() {
    for derived in [0, 2] {
        let (scratch, mut random) = (Scratch::new(), Random::new(derived as u64, "relaxation"));
        let tasks: Vec<Task> = (0..100).map(|_| Task::random(&mut random, true, derived)).collect();
        scratch.write("all.sas", tasks.iter().map(Task::text).collect::<String>());
        let [max, ff, add] = ["hmax", "ff", "hadd"].map(|heuristic| {
            scratch.run(&format!("check all.sas --heuristic {heuristic} --states 200")).exits(0);
            scratch.run(&format!("solve all.sas --heuristic {heuristic} --format json")).exits(3).objects()
        });
        for (position, task) in tasks.iter().enumerate() {
            let [max, ff, add] = [&max[position], &ff[position], &add[position]];
            assert!(derived > 0 || add["initial_h"].as_u64() == task.h_add(), "{add}");
            assert!(
                ff["initial_h"].as_u64() <= add["initial_h"].as_u64()
                    && max["initial_h"].is_null() == ff["initial_h"].is_null()
            );
            for row in [ff, add] {
                assert!(
                    row["cost"].as_u64() >= task.optimum()
                        && row["cost"].is_null() == task.optimum().is_none(),
                    "{row}"
                );
                assert!(
                    row["expanded_below"].is_null()
                        && row.number("evaluated") <= row.number("generated") + 1.0,
                    "{row}"
                );
            }
        }
        if derived == 0 {
            assert!(add.iter().zip(&max).any(|(add, max)| add["cost"] != max["cost"]));
            scratch.write("both.toml", "heuristic = ['hmax', 'hadd']\n[[instances]]\ninput = 'all.sas'");
            assert!(scratch.run("run both.toml").exits(0).errors.contains("hadd is not admissible"));
        }
    }
}

/// A walker on a path of four cells, beside three variables that nothing changes.
#[test]
fn the_planning_distributions_keep_the_moves_at_home_that_their_rules_say() {
    let operator = |needs, effect| Operator { needs, effects: vec![(Vec::new(), effect)], cost: 1 };
    let steps = (0..3)
        .flat_map(|cell| [(cell, cell + 1), (cell + 1, cell)])
        .map(|(from, to)| operator(vec![(0, from)], (0, to)));
    let task = Task {
        sizes: vec![4, 2, 2, 2],
        start: vec![0; 4],
        goal: vec![(0, 3)],
        operators: steps.collect(),
        axioms: Vec::new(),
    };
    let scratch = Scratch::new();
    scratch.write("walk.sas", task.text());
    let sent = |distribution: &str| {
        let line = format!(
            "solve walk.sas --algorithm hda --backend sim --threads 4096 --format json --distribution {distribution}"
        );
        scratch.run(&line).exits(0).objects()[0].number("sent")
    };
    // GreedyAFG cuts the path in the middle, and FluencyAFG ignores it. Whatever its order, OZHDA* cancels two of the three steps or all.
    let all = ["zobrist", "greedy-afg", "abstract-zobrist", "fluency-afg", "dynamic-abstraction"];
    assert_eq!(all.map(sent), [3.0, 1.0, 1.0, 0.0, 3.0]);
    assert!(sent("operator-zobrist") <= 1.0);
}

#[test]
fn stronger_heuristics_expand_less_on_the_shipped_tasks() {
    let scratch = Scratch::new();
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/experiments/instances/planning");
    let [blind, max, cut] = ["blind", "hmax", "lmcut"].map(|heuristic| {
        scratch
            .run(&format!("solve '{folder}' --select blocks,delivery --format json --heuristic {heuristic}"))
            .exits(0)
            .objects()
    });
    for task in 0..2 {
        let figures =
            |column: &str| [&cut, &max, &blind].map(|results| results[task][column].as_u64().unwrap());
        assert!(figures("expanded").is_sorted_by(|a, b| a < b) && figures("cost") == [figures("cost")[0]; 3]);
    }
}

#[test]
fn no_greedy_search_on_one_worker_evaluates_a_state_twice() {
    // Three switches can be set in any order and by two operators each, and a trap, once sprung, keeps the goal out of reach.
    let set = |variable: usize, needs: Vec<Fact>| Operator {
        needs,
        effects: vec![(vec![], (variable, 1))],
        cost: 1,
    };
    let mut operators: Vec<Operator> = (0..6).map(|number| set(number / 2, vec![(3, 0)])).collect();
    // Springing it also resets the switches, so every state leads to the same dead end.
    operators.push(Operator {
        needs: vec![],
        effects: [(0, 0), (1, 0), (2, 0), (3, 1)].map(|fact| (vec![], fact)).into(),
        cost: 1,
    });
    let scratch = Scratch::new();
    let goal = vec![(0, 1), (1, 1), (2, 1)];
    scratch.write(
        "tasks.sas",
        Task { sizes: vec![2; 4], start: vec![0; 4], goal, operators, axioms: vec![] }.text(),
    );
    let [sequential, puhf, obat] = ["gbfs", "puhf --threads 1", "obat --threads 1"].map(|search| {
        let rows = scratch
            .run(&format!("solve tasks.sas --heuristic ff --format json --algorithm {search}"))
            .objects();
        rows.iter().filter_map(|row| row.0.get("evaluated")?.as_u64()).sum::<u64>()
    });
    assert!([sequential, puhf, obat] == [8; 3], "{sequential} {puhf} {obat}");
}

#[test]
fn a_plan_is_printed_in_the_competitions_form_however_the_file_was_saved() {
    for text in [LAMPS.to_owned(), format!("\u{feff}\n{}", LAMPS.replace('\n', " \r\n").trim_end())] {
        let out = Scratch::new().write("lamps.sas", text).run("solve lamps.sas").exits(0).out;
        assert!(
            out.starts_with("lamps: solved, cost 13\n")
                && out.contains("(read book)\n  (press left)\n  ; cost = 13 (general cost)\n"),
            "{out}"
        );
    }
    let out = Scratch::new().run_with_input("solve -", &LAMPS.replace("metric\n1", "metric\n0")).exits(0).out;
    assert!(out.contains("; cost = 5 (unit cost)"), "{out}");
}

#[test]
fn bad_tasks_and_unsafe_heuristics_are_refused_by_name() {
    let scratch = Scratch::new();
    let wide = format!("end_metric\n3000\n{}", "begin_variable\nv\n-1\n2\na\nb\nend_variable\n".repeat(2994));
    for (text, message) in [
        (LAMPS.replace("version\n3", "version\n2"), "task.sas:2: this is a SAS+ file of version 2"),
        (
            LAMPS[..LAMPS.find("end_goal").unwrap()].to_owned(),
            "task.sas:62: the file ends here, before end_goal",
        ),
        (LAMPS.replace("0 0\n5 1", "0 0\n6 1"), "task.sas:62: a variable is 6, but must be from 0 to 5"),
        (
            LAMPS.replace("0 0\n5 1", "0 2\n5 1"),
            "task.sas:61: a variable's value is 2, but must be from 0 to 1",
        ),
        (LAMPS.replace("0 5 0 1", "0 4 0 1"), "cannot change variable 4"),
        (LAMPS.replace("end_goal\n4", "end_goal\n2000000000"), "begin_operator belongs here"),
        (LAMPS.replace("end_metric\n6\n", &wide), "do not fit the limit of 2048 bits"),
    ] {
        scratch.write("task.sas", text).run("solve task.sas").refuses(message);
    }
    scratch
        .write("task.sas", LAMPS)
        .run("solve task.sas --heuristic pdb")
        .refuses("has axioms, with which pdb could overestimate");
    scratch.write("task.sas", LAMPS[..LAMPS.find("4\nbegin_rule").unwrap()].to_owned() + "0\n");
    scratch.run("solve task.sas --heuristic lmcut").refuses("has conditional effects, with which lmcut");
}

#[test]
fn a_folder_or_a_list_of_files_is_one_set() {
    let scratch = Scratch::new();
    scratch
        .write("tasks/b.sas", LAMPS)
        .write("tasks/a.sas", LAMPS)
        .write("tasks/notes.txt", "mine")
        .write("c.fa", ">a\nA\n>b\nA\n");
    let ids = |input: &str| {
        scratch.write("set.toml", format!("[[instances]]\ninput = {input}")).run("run set.toml --dry-run")
    };
    for input in ["'tasks'", "['tasks/a.sas', 'tasks/b.sas']"] {
        let runs = ids(input).exits(0).out;
        assert!(
            runs.lines().count() == 2 && runs.contains(" a, astar") && runs.contains(" b, astar"),
            "{runs}"
        );
    }
    ids("['tasks', 'c.fa']").refuses("c.fa: it is not of the domain planning");
}
