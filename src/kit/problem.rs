//! A domain and its heuristic with their types erased, ready for any search.

use super::domain::{
    AbstractFeatures, AbstractState, Ancestry, AskDomain, Capability, Coordinates, Domain, EdgeFunctions,
    Edges, Features, GenericSpace, Heuristic, KeepParent, Nblocks, PairwiseHeuristic, PerfectHash,
    Predecessors, Space, TransitionGraphs, Views,
};
use super::erased_domain::ErasedDomain;
use super::heuristic_entry::HeuristicEntry;
use super::search::{CompiledSpace, compile};
use crate::error::Result;
use crate::input::Optimum;
use crate::options::Settings;
use crate::store::{Layout, Shape};
use std::any::Any;
use std::sync::Arc;

/// Builds the heuristic's tables.
type Prepare = dyn Fn(SetUp) -> Result<Box<dyn CompiledSpace>> + Send + Sync;

/// What the set-up of a run depends on, beside its problem.
#[derive(Clone, Copy)]
pub(crate) struct SetUp {
    /// Whether the zero heuristic is wanted in place of the problem's own.
    pub zero_heuristic: bool,
    pub memory_limit: u64,
}

/// One instance of a domain with its heuristic, for [`Registry::solve`](crate::Registry::solve).
pub struct Problem {
    /// The name of its domain in the registry, or `own`.
    pub(crate) domain_name: &'static str,
    pub(crate) views: Views,
    /// Why this instance lacks something that its domain usually has.
    pub(crate) refusals: Vec<(Capability, String)>,
    /// Why no search is needed to know that there is no solution.
    pub(crate) unsolvable: Option<String>,
    /// An assumption that a reader of the solution should know of.
    pub(crate) note: Option<String>,
    /// Reasons to doubt that the user meant this problem.
    pub(crate) warnings: Vec<String>,
    pub(crate) optimum: Option<Optimum>,
    /// False where the options change the problem for which the input gives an optimum.
    pub(crate) optimum_applies: bool,
    pub(crate) is_admissible: bool,
    /// What makes some of its paths cheaper than in its domain's usual form, if anything does.
    pub(crate) cheaper_moves: Option<&'static str>,
    pub(crate) domain: Arc<dyn ErasedDomain>,
    pub(crate) prepare: Box<Prepare>,
    /// Whether preparing it fills a cache on disk, which is best done once, before any run.
    pub(crate) fills_cache: bool,
    /// What a plug-in's heuristic is shown of this instance.
    pub(crate) instance_view: Option<Arc<dyn Any + Send + Sync>>,
}

impl Problem {
    /// Begins a problem. Declare the domain's optional traits, then give the heuristic.
    pub fn builder<D: Domain>(domain: D) -> ProblemBuilder<D> {
        ProblemBuilder {
            edges: None,
            domain: Arc::new(domain),
            views: Views::default(),
            refusals: Vec::new(),
            unsolvable: None,
        }
    }

    /// Builds any cached tables now, so that no run pays for them or fails on them. False if this
    /// problem has none.
    pub(crate) fn fill_cache(&self, memory_limit: u64) -> Result<bool> {
        if self.fills_cache && self.unsolvable.is_none() {
            (self.prepare)(SetUp { zero_heuristic: false, memory_limit })?;
        }
        Ok(self.fills_cache)
    }

    /// This problem, which has the zero heuristic, with a plug-in's instead.
    pub(super) fn with_heuristic(mut self, entry: &HeuristicEntry, settings: &Settings) -> Self {
        let reason = format!("{} is not known to agree with the domain's pairwise heuristic", entry.name);
        self.views.pairwise = None;
        self.refusals.push((Capability::PairwiseHeuristic, reason));
        let view =
            self.instance_view.clone().expect("a domain that declares a view gives one to each problem");
        let (moves, build, settings) = (self.prepare, entry.build.clone(), settings.clone());
        let prepare = move |set_up| {
            let space = moves(SetUp { zero_heuristic: true, ..set_up })?;
            Ok(space.with_heuristic(build(&*view, &settings)?))
        };
        Self { prepare: Box::new(prepare), is_admissible: entry.is_admissible, ..self }
    }

    /// Gives it the view that a plug-in's heuristic gets.
    pub(crate) fn with_view(self, view: impl Any + Send + Sync) -> Self {
        Self { instance_view: Some(Arc::new(view)), ..self }
    }

    pub(crate) fn has(&self, capability: Capability) -> bool {
        self.views.has(capability)
    }
}

/// A domain on its way to being a [`Problem`]. Rust cannot detect which optional traits a type
/// has, so each is declared here.
pub struct ProblemBuilder<D> {
    /// An [`EdgeFunctions`], whose type cannot be named here without a bound on `D`.
    edges: Option<Arc<dyn Any + Send + Sync>>,
    pub(crate) domain: Arc<D>,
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

    /// Enables `graz` and the distributions of the planning literature, and gives `auto` more to choose from, besides the features.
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

    /// Enables `epase`, together with the pairwise heuristic.
    pub fn with_edges(mut self) -> Self
    where
        D: Edges,
    {
        self.views.edges = Some(self.domain.clone());
        self.edges = Some(Arc::new(EdgeFunctions::<D> { count: D::edge_count, edge: D::edge }));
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
        self.generic::<H, KeepParent, 3>(prepare)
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
        self.generic::<H, AskDomain, 3>(prepare)
    }

    fn generic<H: Heuristic<D::State>, A: Ancestry<D>, const COST_TAIL: usize>(
        self,
        prepare: impl Fn() -> Result<H> + Send + Sync + 'static,
    ) -> Problem {
        let edges = self.edges.clone().and_then(|edges| edges.downcast().ok());
        let problem = self.space::<Shape<D::State, A::Link, COST_TAIL>>(move |domain, set_up| {
            let heuristic = if set_up.zero_heuristic { None } else { Some(prepare()?) };
            let mut space = GenericSpace::<D, H, A>::new(domain, heuristic);
            space.edges.clone_from(&edges);
            Ok(Box::new(space))
        });
        Problem { is_admissible: H::IS_ADMISSIBLE, ..problem }
    }

    /// Completes the problem with a space of the domain's own making.
    pub(crate) fn space<L: Layout<State = D::State>>(
        self,
        prepare: impl Fn(Arc<D>, SetUp) -> Result<Box<dyn Space<L>>> + Send + Sync + 'static,
    ) -> Problem {
        let Self { domain, views, refusals, unsolvable, .. } = self;
        Problem {
            domain_name: "own",
            views,
            refusals,
            unsolvable,
            note: None,
            warnings: Vec::new(),
            optimum: None,
            optimum_applies: true,
            is_admissible: true,
            cheaper_moves: None,
            fills_cache: false,
            instance_view: None,
            domain: domain.clone(),
            prepare: Box::new(move |set_up| Ok(compile(prepare(domain.clone(), set_up)?))),
        }
    }
}
