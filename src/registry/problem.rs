//! A domain and its heuristic with their types erased, ready for any search.

use super::Outcome;
use super::dispatch::Searchable;
use crate::distribution::Capability;
use crate::domain::plain::{Ancestry, AskDomain, KeepParent, Plain, move_cost};
use crate::domain::space::{Layout, Shape, Space};
use crate::domain::view::Views;
use crate::domain::{
    AbstractFeatures, AbstractState, Coordinates, Cost, Domain, Features, Heuristic, Nblocks,
    PairwiseHeuristic, PerfectHash, Predecessors, State, TransitionGraphs, from_words, words_of,
};
use crate::error::Result;
use crate::input::Optimum;
use std::sync::Arc;

/// Builds the heuristic's tables. The argument says whether the zero heuristic is wanted instead.
type Prepare = dyn Fn(bool) -> Result<Box<dyn Searchable>> + Send + Sync;

/// One instance of a domain with its heuristic, for [`Registry::solve`](super::Registry::solve).
pub struct Problem {
    pub(super) views: Views,
    /// Why this instance lacks something that its domain usually has.
    pub(super) refusals: Vec<(Capability, String)>,
    /// Why no search is needed to know that there is no solution.
    pub(super) unsolvable: Option<String>,
    /// An assumption that a reader of the solution should know of.
    pub(crate) note: Option<String>,
    pub(super) optimum: Option<Optimum>,
    /// False where the options change the problem for which the input gives an optimum.
    pub(super) optimum_applies: bool,
    pub(super) domain: Arc<dyn Rules>,
    pub(super) prepare: Box<Prepare>,
    /// Whether preparing it fills a cache on disk, which is best done once, before any run.
    pub(super) fills_cache: bool,
}

impl Problem {
    /// Begins a problem. Declare the domain's optional traits, then give the heuristic.
    pub fn builder<D: Domain>(domain: D) -> ProblemBuilder<D> {
        ProblemBuilder {
            domain: Arc::new(domain),
            views: Views::default(),
            refusals: Vec::new(),
            unsolvable: None,
        }
    }

    /// Builds any cached tables now, so that no run pays for them or fails on them. False if this
    /// problem has none.
    pub(crate) fn fill_cache(&self) -> Result<bool> {
        if self.fills_cache && self.unsolvable.is_none() {
            (self.prepare)(false)?;
        }
        Ok(self.fills_cache)
    }

    /// The solution of `outcome` in the domain's own form, if it has one.
    pub(crate) fn solution_text(&self, outcome: &Outcome) -> Option<String> {
        self.domain.solution_text(&outcome.path)
    }

    /// Each state of that solution as text, if the domain can print states.
    pub(crate) fn state_texts(&self, outcome: &Outcome) -> Option<Vec<String>> {
        outcome.path.chunks(self.domain.start().len()).map(|state| self.domain.state_text(state)).collect()
    }

    pub(crate) fn has(&self, capability: Capability) -> bool {
        self.views.has(capability)
    }
}

/// A domain on its way to being a [`Problem`]. Rust cannot detect which optional traits a type
/// has, so each is declared here.
pub struct ProblemBuilder<D> {
    pub(super) domain: Arc<D>,
    views: Views,
    refusals: Vec<(Capability, String)>,
    unsolvable: Option<String>,
}

impl<D: Domain> ProblemBuilder<D> {
    /// Enables `zobrist`, and any distribution built on features.
    pub fn with_features(mut self) -> Self
    where
        D: Features,
    {
        self.views.features = Some(self.domain.clone());
        self
    }

    /// Enables `abstract-zobrist`, besides the features.
    pub fn with_abstract_features(mut self) -> Self
    where
        D: AbstractFeatures,
    {
        let domain = self.domain.clone();
        self.views.abstract_features = Some(Arc::new(move |feature| domain.abstract_feature(feature)));
        self.with_features()
    }

    /// Enables `abstraction`, besides the features.
    pub fn with_abstract_state(mut self) -> Self
    where
        D: AbstractState,
    {
        let domain = self.domain.clone();
        self.views.abstract_state = Some(Arc::new(move |feature| domain.abstract_state_feature(feature)));
        self.with_features()
    }

    /// Enables `graz`, and gives `auto` more to choose from, besides the features.
    pub fn with_transition_graphs(mut self) -> Self
    where
        D: TransitionGraphs,
    {
        self.views.transitions = Some(self.domain.clone());
        self.with_features()
    }

    /// Enables `hyperplane`, besides the features.
    pub fn with_coordinates(mut self) -> Self
    where
        D: Coordinates,
    {
        self.views.coordinates = Some(self.domain.clone());
        self.with_features()
    }

    /// Enables `perfect` and `perfect-burns`.
    pub fn with_perfect_hash(mut self) -> Self
    where
        D: PerfectHash,
    {
        self.views.ranks = Some(self.domain.clone());
        self
    }

    /// Enables `pbnf`.
    pub fn with_nblocks(mut self) -> Self
    where
        D: Nblocks,
    {
        self.views.nblocks = Some(self.domain.clone());
        self
    }

    /// Enables `pase`. This promises that the problem's heuristic agrees with the pairwise one; for
    /// a heuristic that does not, call [`Self::without`] instead.
    pub fn with_pairwise_heuristic(mut self) -> Self
    where
        D: PairwiseHeuristic,
    {
        self.views.pairwise = Some(self.domain.clone());
        self
    }

    /// Gives the message for a run that needs `capability`, which this instance lacks.
    pub fn without(mut self, capability: Capability, reason: impl Into<String>) -> Self {
        self.refusals.push((capability, reason.into()));
        self
    }

    /// Declares that no goal can be reached, so that every run says so at once.
    pub fn known_unsolvable(self, reason: impl Into<String>) -> Self {
        Self { unsolvable: Some(reason.into()), ..self }
    }

    /// Completes the problem with `heuristic`.
    pub fn heuristic<H: Heuristic<D::State>>(self, heuristic: H) -> Problem {
        self.prepared_heuristic(move || Ok(heuristic.clone()))
    }

    /// Completes the problem with a heuristic that takes time to build. `prepare` runs only when
    /// a search is about to, and counts as set-up.
    pub fn prepared_heuristic<H: Heuristic<D::State>>(
        self,
        prepare: impl Fn() -> Result<H> + Send + Sync + 'static,
    ) -> Problem {
        self.plain::<H, KeepParent, 3>(prepare)
    }

    /// As [`Self::prepared_heuristic`], with nodes that keep no parent and so take about half the
    /// memory.
    pub fn parentless<H: Heuristic<D::State>>(
        self,
        prepare: impl Fn() -> Result<H> + Send + Sync + 'static,
    ) -> Problem
    where
        D: Predecessors,
    {
        self.plain::<H, AskDomain, 3>(prepare)
    }

    fn plain<H: Heuristic<D::State>, A: Ancestry<D>, const COST_TAIL: usize>(
        self,
        prepare: impl Fn() -> Result<H> + Send + Sync + 'static,
    ) -> Problem {
        self.space::<Shape<D::State, A::Link, COST_TAIL>>(move |domain, zero| {
            Ok(Box::new(Plain::<D, H, A>::new(domain, if zero { None } else { Some(prepare()?) })))
        })
    }

    /// Completes the problem with a space of the domain's own making.
    pub(super) fn space<L: Layout<State = D::State>>(
        self,
        prepare: impl Fn(Arc<D>, bool) -> Result<Box<dyn Space<L>>> + Send + Sync + 'static,
    ) -> Problem {
        let Self { domain, views, refusals, unsolvable } = self;
        Problem {
            views,
            refusals,
            unsolvable,
            note: None,
            optimum: None,
            optimum_applies: true,
            fills_cache: false,
            domain: domain.clone(),
            prepare: Box::new(move |zero| Ok(Box::new(prepare(domain.clone(), zero)?))),
        }
    }
}

/// A domain's plain rules, which share nothing with the search. States are given as their words.
pub(super) trait Rules: Send + Sync {
    fn start(&self) -> Vec<u64>;
    fn is_goal(&self, state: &[u64]) -> bool;
    fn successors(&self, state: &[u64]) -> Vec<(Vec<u64>, Cost)>;
    fn move_name(&self, from: &[u64], to: &[u64]) -> String;
    fn state_text(&self, state: &[u64]) -> Option<String>;
    fn solution_text(&self, path: &[u64]) -> Option<String>;

    /// The cost and the moves of a path given as its states' words, or what is wrong with it.
    fn replay(&self, path: &[u64]) -> Result<(Cost, Vec<String>), String>;

    fn scale(&self) -> Cost;
}

fn states_of<S: State>(path: &[u64]) -> Vec<S> {
    path.chunks(size_of::<S>() / 8).map(from_words).collect()
}

impl<D: Domain> Rules for D {
    fn start(&self) -> Vec<u64> {
        words_of(&Domain::start(self)).to_vec()
    }

    fn is_goal(&self, state: &[u64]) -> bool {
        Domain::is_goal(self, from_words(state))
    }

    fn successors(&self, state: &[u64]) -> Vec<(Vec<u64>, Cost)> {
        let mut all = Vec::new();
        Domain::successors(self, from_words(state), |child, cost| {
            all.push((words_of(&child).to_vec(), cost))
        });
        all
    }

    fn move_name(&self, from: &[u64], to: &[u64]) -> String {
        Domain::move_name(self, from_words(from), from_words(to))
    }

    fn state_text(&self, state: &[u64]) -> Option<String> {
        Domain::state_text(self, from_words(state))
    }

    fn solution_text(&self, path: &[u64]) -> Option<String> {
        Domain::solution_text(self, &states_of(path))
    }

    fn replay(&self, path: &[u64]) -> Result<(Cost, Vec<String>), String> {
        let states: Vec<D::State> = states_of(path);
        if states.first() != Some(&Domain::start(self)) {
            return Err("no path leads back from the goal to the start".to_owned());
        }
        if !states.last().is_some_and(|&last| Domain::is_goal(self, last)) {
            return Err("the path does not end in a goal".to_owned());
        }
        let mut total: Cost = 0;
        let mut moves = Vec::new();
        for pair in states.windows(2) {
            let cost = move_cost(self, pair[0], pair[1])
                .ok_or_else(|| format!("move {} of the path does not exist", moves.len() + 1))?;
            total = total.checked_add(cost).ok_or("the path's cost overflows")?;
            moves.push(Domain::move_name(self, pair[0], pair[1]));
        }
        Ok((total, moves))
    }

    fn scale(&self) -> Cost {
        self.cost_scale()
    }
}
