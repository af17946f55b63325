//! Tests a problem against the contracts of the domain traits, on a sample of its states.

use super::dijkstra::distances;
use crate::error::{Error, Result, excerpt};
use crate::kit::domain::Numbering;
use crate::kit::search::{Halt, Inspection, Inspector, guarded};
use crate::kit::{ErasedDomain, Problem, SetUp};
use crate::machine;
use crate::random::Random;
use crate::store::{Cost, DEAD_END};

use std::collections::{BTreeSet, HashMap};

/// The pairwise heuristic is tested from this many source states to all the sampled states that they reach.
const PAIRWISE_SOURCES: usize = 16;

/// A sampled part of the state space. A state is identified by its index in `states`.
struct Sample<'a> {
    domain: &'a dyn ErasedDomain,
    states: Vec<Vec<u64>>,
    estimates: Vec<Cost>,
    /// Each state's successors, with the cost of each move. The list is empty for a state that was not
    /// expanded.
    moves: Vec<Vec<(usize, Cost)>>,
}

impl Problem {
    /// Tests the domain and the heuristic against their traits' contracts on about `states` states, and
    /// returns the number of moves tested. The error names the first broken contract and where it broke.
    ///
    /// It tests that successor generation is deterministic, and that the heuristic is admissible, is
    /// consistent if it claims to be, and has the same value however it is computed. It also tests
    /// predecessors, features and their changes, nblocks, ranks, edges and the pairwise heuristic, if the domain
    /// declares them. A sample can reveal a fault, but cannot prove that there is none.
    pub fn check(&self, states: usize) -> Result<usize> {
        self.check_heuristic(states, false, machine::default_memory_limit())
    }

    pub(crate) fn check_heuristic(&self, states: usize, zero: bool, memory_limit: u64) -> Result<usize> {
        let space = (self.prepare)(SetUp { zero_heuristic: zero, memory_limit })?;
        let all = || {
            let sample = self.explore(states, space.profile().consistent, &mut space.inspector())?;
            sample.check_admissible(self.is_admissible || zero)?;
            self.check_structure(&sample)?;
            self.check_pairwise(&sample)?;
            Ok(sample.moves.iter().map(Vec::len).sum())
        };
        match guarded(|| Ok(all())) {
            Ok(checked) => checked.map_err(|cause: String| Error::failure(cause)),
            Err(Halt::Fault(cause)) => Err(Error::failure(cause)),
            Err(_) => unreachable!("only a panic halts it"),
        }
    }

    /// Samples the state space. Each step randomly expands one of three open states: the one with the lowest
    /// h (which finds goals), the oldest, or the newest.
    fn explore(
        &self,
        wanted: usize,
        is_consistent: bool,
        inspect: &mut Inspector<'_>,
    ) -> Result<Sample<'_>, String> {
        let (domain, start) = (&*self.domain, self.domain.start());
        let estimates = vec![inspect(&start).h];
        let mut sample = Sample { domain, states: vec![start.clone()], estimates, moves: vec![Vec::new()] };
        let mut positions = HashMap::from([(start, 0)]);
        let (mut by_age, mut by_estimate) = (BTreeSet::from([0]), BTreeSet::from([(sample.estimates[0], 0)]));
        let mut random = Random::new(0, "contracts");
        while sample.states.len() < wanted.max(2) && !by_age.is_empty() {
            let turns = [by_estimate.first().map(|best| &best.1), by_age.first(), by_age.last()];
            let from = turns[random.below(3)].copied().unwrap_or_default();
            by_age.remove(&from);
            by_estimate.remove(&(sample.estimates[from], from));
            let mut successors = domain.successors(&sample.states[from]);
            if successors != domain.successors(&sample.states[from]) {
                return Err(format!("two calls of successors differ for {}", sample.name(from)));
            }
            random.shuffle(&mut successors);
            for (state, cost) in successors {
                let to = *positions.entry(state).or_insert_with_key(|state| {
                    let (position, h) = (sample.states.len(), inspect(state).h);
                    sample.states.push(state.clone());
                    sample.estimates.push(h);
                    sample.moves.push(Vec::new());
                    by_age.insert(position);
                    by_estimate.insert((h, position));
                    position
                });
                sample.moves[from].push((to, cost));
            }
            sample.check_moves(from, &inspect(&sample.states[from]), is_consistent, &positions)?;
        }
        Ok(sample)
    }

    fn check_structure(&self, sample: &Sample<'_>) -> Result<(), String> {
        if let Some(view) = &self.views.features {
            let features = |state: usize| listed(|emit| view.features(&sample.states[state], emit));
            for state in 0..sample.states.len() {
                let (own, count) = (features(state), view.count());
                if own.last() >= Some(&count) || !own.is_sorted_by(|a, b| a < b) {
                    let name = sample.name(state);
                    return Err(format!(
                        "features must be distinct and below {count}, and {name} has {own:?}"
                    ));
                }
            }
            for (from, to, _) in sample.all_moves() {
                let given = listed(|emit| view.changes(&sample.states[from], &sample.states[to], emit));
                let (given, real) = (unpaired(given), unpaired([features(from), features(to)].concat()));
                if given != real {
                    let name = sample.move_name(from, to);
                    return Err(format!(
                        "feature_changes gives {given:?} for {name}, which changes {real:?}"
                    ));
                }
            }
        }
        if let Some(view) = &self.views.edges {
            for (state, words) in sample.states.iter().enumerate() {
                if BTreeSet::from_iter(view.successors_by_edges(words))
                    != BTreeSet::from_iter(self.domain.successors(words))
                {
                    return Err(format!(
                        "edge and successors give different moves from {}",
                        sample.name(state)
                    ));
                }
            }
        }
        let suited =
            [1, 2, 8, 64].into_iter().filter_map(|workers| self.views.nblocks.as_ref()?.for_workers(workers));
        for view in self.views.nblocks.clone().into_iter().chain(suited) {
            for (from, to, _) in sample.all_moves() {
                let [own, next] = [from, to].map(|state| view.nblock_of(&sample.states[state]));
                let mut scope = vec![own];
                view.abstract_successors(own, &mut scope);
                if !scope.contains(&next) {
                    let name = sample.move_name(from, to);
                    return Err(format!("nblock_successors of {own} lacks {next}, where {name} leads"));
                }
            }
        }
        if let Some(view) = &self.views.ranks {
            for (from, to, _) in sample.all_moves() {
                let (parent, child) = (&sample.states[from], &sample.states[to]);
                for (method, numbering) in
                    [("rank_change", Numbering::Own), ("burns_rank_change", Numbering::Burns)]
                {
                    let real =
                        i128::from(view.rank(numbering, child)) - i128::from(view.rank(numbering, parent));
                    if let Some(given) =
                        view.rank_change(numbering, parent, child).filter(|&given| i128::from(given) != real)
                    {
                        let name = sample.move_name(from, to);
                        return Err(format!(
                            "{method} gives {given} for {name}, which changes the rank by {real}"
                        ));
                    }
                }
            }
            let mut owners = HashMap::new();
            for (state, words) in sample.states.iter().enumerate() {
                for rank in [
                    ("rank", view.rank(Numbering::Own, words)),
                    ("burns_rank", view.rank(Numbering::Burns, words)),
                ] {
                    if let Some(other) = owners.insert(rank, state) {
                        let [first, second] = [other, state].map(|state| sample.name(state));
                        return Err(format!("{} is {} for both {first} and {second}", rank.0, rank.1));
                    }
                }
            }
        }
        Ok(())
    }

    fn check_pairwise(&self, sample: &Sample<'_>) -> Result<(), String> {
        let Some(view) = &self.views.pairwise else { return Ok(()) };
        let sources = (0..sample.states.len()).step_by(sample.states.len().div_ceil(PAIRWISE_SOURCES));
        let far =
            sources.flat_map(|from| distances(&sample.moves, [from]).map(move |(to, cost)| (from, to, cost)));
        for (from, to, cost) in sample.all_moves().chain(far) {
            let between = view.between(&sample.states[from], &sample.states[to]);
            let (own, other) = (sample.estimates[from], sample.estimates[to]);
            let pair =
                || format!("between gives {between} from {} to {}", sample.name(from), sample.name(to));
            if between > cost {
                return Err(format!("{}, but a path costs {cost}", pair()));
            } else if own != DEAD_END && own > between.saturating_add(other) {
                return Err(format!("{}, but the heuristic falls from {own} to {other}", pair()));
            }
        }
        Ok(())
    }
}

impl Sample<'_> {
    fn name(&self, state: usize) -> String {
        let words = &self.states[state];
        let text = self
            .domain
            .state_text(words)
            .unwrap_or_else(|| format!("{words:#x?}").replace(['\n', ' ', ','], ""));
        format!("the state \"{}\"", excerpt(&text.trim().replace('\n', " / ")))
    }

    fn move_name(&self, from: usize, to: usize) -> String {
        let name = self.domain.move_name(&self.states[from], &self.states[to]);
        format!("the move {:?} from {}", excerpt(&name), self.name(from))
    }

    fn all_moves(&self) -> impl Iterator<Item = (usize, usize, Cost)> {
        self.moves
            .iter()
            .enumerate()
            .flat_map(|(from, moves)| moves.iter().map(move |&(to, cost)| (from, to, cost)))
    }

    fn check_moves(
        &self,
        from: usize,
        seen: &Inspection,
        is_consistent: bool,
        positions: &HashMap<Vec<u64>, usize>,
    ) -> Result<(), String> {
        if seen.h != self.estimates[from] {
            return Err(format!("two calls of estimate differ for {}", self.name(from)));
        }
        for (state, h, leads_back) in &seen.children {
            let to = *positions
                .get(state)
                .ok_or_else(|| format!("two calls of successors differ for {}", self.name(from)))?;
            let (name, fresh) = (|| self.move_name(from, to), self.estimates[to]);
            if *h != fresh {
                return Err(format!(
                    "update or estimate_batch gives {h} after {}, but estimate gives {fresh}",
                    name()
                ));
            } else if !leads_back {
                return Err(format!("predecessors does not undo {}", name()));
            }
        }
        let falls = |&&(to, cost): &&(usize, Cost)| seen.h > cost.saturating_add(self.estimates[to]);
        match self.moves[from].iter().find(falls).filter(|_| is_consistent && seen.h != DEAD_END) {
            Some(&(to, cost)) => Err(format!(
                "is_consistent is true, but {} costs {cost} and lowers the estimate from {} to {}",
                self.move_name(from, to),
                seen.h,
                self.estimates[to]
            )),
            None => Ok(()),
        }
    }

    /// No estimate may exceed the cost of a path to a goal within the sample. Even a heuristic that is not admissible must be 0
    /// at a goal, and must take no state on such a path for a dead end.
    fn check_admissible(&self, is_admissible: bool) -> Result<(), String> {
        let mut backward = vec![Vec::new(); self.states.len()];
        for (from, to, cost) in self.all_moves() {
            backward[to].push((from, cost));
        }
        let goals = (0..self.states.len()).filter(|&state| self.domain.is_goal(&self.states[state]));
        let must_hold = |state: usize| {
            is_admissible || self.estimates[state] == DEAD_END || self.domain.is_goal(&self.states[state])
        };
        match distances(&backward, goals)
            .find(|&(state, cost)| self.estimates[state] > cost && must_hold(state))
        {
            Some((state, cost)) => Err(format!(
                "the heuristic is not admissible: it gives {} for {}, from which a goal costs {cost}",
                self.estimates[state],
                self.name(state)
            )),
            None => Ok(()),
        }
    }
}

/// Returns the items that `list` emits, sorted.
fn listed(list: impl FnOnce(&mut dyn FnMut(usize))) -> Vec<usize> {
    let mut all = Vec::new();
    list(&mut |item| all.push(item));
    all.sort_unstable();
    all
}

/// The items that occur an odd number of times.
fn unpaired(mut items: Vec<usize>) -> Vec<usize> {
    items.sort_unstable();
    items.chunk_by(|a, b| a == b).filter(|equal| equal.len() % 2 == 1).map(|equal| equal[0]).collect()
}
