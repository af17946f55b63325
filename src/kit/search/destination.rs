//! Expanding and receiving straight into a worker's lists and messages.

use super::closed_list::ClosedList;
use super::events::{Activity, Event};
use super::expander::Expander;
use super::lists::{Lists, insert_into};
use super::messages::Message;
use super::open_list::OpenList;
use super::outbox::Outbox;
use super::port::Port;
use crate::engine::{OwnBuckets, Targets};
use crate::error::Result;
use crate::kit::domain::Direction;
use crate::nodes::Nodes;

/// Where [`Expander::expand_into`] puts successors: into a worker's lists, and with an outbox into the messages for their owners.
///
/// The result is that of [`Expander::expand`], [`Outbox::route`] and [`Lists::insert`] in turn. It comes faster, since each
/// successor is written only once wherever the domain allows that.
pub struct Destination<'d, 'a> {
    open: &'d mut OpenList<'a>,
    closed: &'d mut ClosedList<'a>,
    outbox: Option<&'d mut Outbox<'a>>,
    /// Whether a costly heuristic is evaluated on the way.
    evaluates: bool,
}

impl<'d, 'a> Destination<'d, 'a> {
    /// All successors go into `lists`.
    #[inline(always)]
    pub fn new(lists: &'d mut Lists<'a>) -> Self {
        Self { open: &mut lists.open, closed: &mut lists.closed, outbox: None, evaluates: true }
    }

    /// Successors that other workers own go into `outbox` instead.
    #[inline(always)]
    pub fn with_outbox(self, outbox: &'d mut Outbox<'a>) -> Self {
        Self { outbox: Some(outbox), ..self }
    }

    /// If `is_so`, the nodes have their own h already, and a costly heuristic is not evaluated again.
    #[inline(always)]
    pub fn already_evaluated(self, is_so: bool) -> Self {
        Self { evaluates: self.evaluates && !is_so, ..self }
    }

    /// If there is such a list, nodes go there and not into OPEN, and a costly heuristic is not evaluated for them.
    #[inline(always)]
    pub fn with_unevaluated(self, unevaluated: Option<&'d mut OpenList<'a>>) -> Self {
        match unevaluated {
            Some(open) => Self { open, evaluates: false, ..self },
            None => self,
        }
    }

    /// Moves `nodes`, which this worker owns, into the lists. That leaves the batch empty.
    #[inline(always)]
    pub fn insert(
        &mut self,
        nodes: &mut Nodes,
        expander: &mut Expander<'_>,
        port: &mut Port<'_>,
    ) -> Result<()> {
        insert_into(self.open, self.closed, nodes, self.evaluates.then_some(expander), port)
    }

    /// As [`Port::receive`], but nodes without a tag go into the lists.
    #[inline(always)]
    pub fn receive(&mut self, expander: &mut Expander<'_>, port: &mut Port<'_>) -> Result<Option<Message>> {
        let (environment, bound) = (port.environment, port.key_bound());
        let mut staged = std::mem::take(&mut expander.staged);
        let message = match self.open.buckets().filter(|_| self.closed.is_skipped_on_insertion(port)) {
            None => port.receive(&mut staged),
            Some(buckets) => {
                let len_before = buckets.len();
                let message = port.receive_with(|bytes| {
                    environment.space.compiled.scatter(
                        bytes,
                        OwnBuckets { buckets, weighting: environment.weighting, bound },
                        &mut staged,
                    );
                    true
                });
                let written = buckets.len() - len_before;
                self.open.note_written(written);
                port.report_all(Activity::Messaging, usize::from(written > 0), &[(Event::Queue, written)]);
                message
            }
        };
        self.insert(&mut staged, expander, port)?;
        expander.staged = staged;
        Ok(message)
    }
}

impl Expander<'_> {
    /// Expands `parents`, counts the expansions, and puts their successors into `destination`.
    #[inline(always)]
    pub fn expand_into(
        &mut self,
        parents: &mut Nodes,
        mut destination: Destination<'_, '_>,
        port: &mut Port<'_>,
    ) -> Result<()> {
        if parents.is_empty() {
            return Ok(());
        }
        let mut staged = std::mem::take(&mut self.staged);
        if self.direction == Direction::Backward
            || !self.expand_in_place(parents, &mut destination, &mut staged, port)
        {
            self.expand(parents, &mut staged, port);
            if let Some(outbox) = &mut destination.outbox {
                outbox.route(parents, &mut staged, port)?;
            }
        }
        destination.insert(&mut staged, self, port)?;
        self.staged = staged;
        Ok(())
    }

    /// Has the domain write successors into their buckets and messages, and stage only the rest. Returns false, and does nothing, if
    /// it cannot.
    #[inline(always)]
    fn expand_in_place(
        &mut self,
        parents: &mut Nodes,
        destination: &mut Destination<'_, '_>,
        staged: &mut Nodes,
        port: &mut Port<'_>,
    ) -> bool {
        let (environment, has_outbox) = (port.environment, destination.outbox.is_some());
        if !environment.profile.writes_in_place {
            return false;
        }
        let largest_step =
            environment.profile.largest_step.filter(|_| destination.closed.is_skipped_on_insertion(port));
        let (mut own, mut ranges) = (None, None);
        if let Some(largest_step) = largest_step
            && let Some(buckets) = destination.open.buckets()
        {
            let of_parents = environment.space.compiled.cost_ranges(parents);
            own = OwnBuckets { buckets, weighting: environment.weighting, bound: port.key_bound() }
                .prepare(of_parents, largest_step);
            ranges = own.is_some().then_some(of_parents);
        }
        let mail = destination.outbox.as_mut().and_then(|outbox| outbox.begin_batch_in_place(parents, port));
        if mail.is_none() && (has_outbox || own.is_none()) {
            return false;
        }
        Self::begin_batch(parents, ranges, port);
        let generated = self.domain.expand_into(parents, Targets { own, mail }, staged);
        port.state.counters.generated += generated as u64;
        let written =
            generated - staged.len() - destination.outbox.as_ref().map_or(0, |outbox| outbox.posted());
        destination.open.note_written(written);

        // These are the events that the three parts would report one after another.
        let routed = if has_outbox { generated } else { 0 };
        let events = [
            (Event::Parent, parents.len()),
            (Event::Successor, generated),
            (Event::Owner, routed),
            (Event::Queue, written),
        ];
        port.report_all(Activity::Expanding, 1 + usize::from(has_outbox) + usize::from(written > 0), &events);
        if let Some(outbox) = &mut destination.outbox {
            outbox.end_batch_in_place(generated, port);
        }
        true
    }
}
