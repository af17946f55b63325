//! A deterministic discrete-event simulator, which drives the same workers as the threads do.
//!
//! Each worker has a virtual clock, and the worker whose clock is earliest takes the next step. A
//! step sees the messages and solutions that had arrived when it began, and what it does advances
//! its clock by the [`CostModel`]. An idle worker has no event until something is on its way to it.

mod model;

pub(crate) use model::CostModel;

use super::limits::Limits;
use super::termination::{Credit, Termination};
use super::traffic::Traffic;
use crate::kit::search::{Connection, Content, DrivenWorker, Driver, Halt, Hold, Step, guarded};
use crate::machine::prefetch_all;
use crate::random::{Random, mix};
use crate::store::Cost;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::rc::{Rc, Weak};

const SHORTEST_LIMITED_STEP: u64 = 50;
const NEVER: u64 = u64::MAX;
/// About 146 years. Clocks saturate, and one that gets this far ends the run.
const LAST_MOMENT: u64 = 1 << 62;

pub(crate) struct Simulator<'a> {
    pub limits: &'a Limits<'a>,
    pub model: CostModel,
    /// Added to each expansion, in nanoseconds.
    pub delay: u64,
    pub seed: u64,
    /// For the checker of searches: the steps after which a search counts as hung.
    pub steps_left: Option<u64>,
    /// When the workers take their next steps.
    pub start: u64,
    /// An entry per worker, which [`Driver::drive`] fills in. Each one's whole time is the search's.
    pub traffic: &'a mut [Traffic],
}

struct Message {
    arrival: u64,
    sent_at: u64,
    content: Content,
    /// With many workers most messages are one node, and so need no allocation.
    bytes: SmallVec<[u8; 24]>,
}

impl Message {
    /// With a queue that has just doubled, and the allocator's share.
    fn memory(&self) -> usize {
        2 * size_of::<Self>() + self.bytes.len() + 32
    }
}

struct SimulatedWorker {
    /// By arrival, then by sending.
    inbox: VecDeque<Message>,
    /// The memory of the messages in it, and how much of that has been charged.
    queued: usize,
    charged: usize,
    credit: Credit,
    idle_since: Option<u64>,
    /// The time of its one valid event.
    due: u64,
    incumbent: Cost,
    /// How many of the solutions it has heard of or need not.
    heard: usize,
}

impl SimulatedWorker {
    fn put(&mut self, message: Message) {
        self.queued += message.memory();
        // Most messages arrive in the order of sending.
        let later = self.inbox.iter().rev().take_while(|other| other.arrival > message.arrival).count();
        self.inbox.insert(self.inbox.len() - later, message);
    }

    /// The first message, if it is `wanted`.
    fn take(&mut self, wanted: impl Fn(&Message) -> bool) -> Option<Message> {
        self.queued -= self.inbox.front().filter(|first| wanted(first))?.memory();
        self.inbox.pop_front()
    }
}

struct Solution {
    cost: Cost,
    finder: usize,
    found_at: u64,
}

struct World<'a, 'b> {
    simulator: &'b mut Simulator<'a>,
    simulated: Vec<SimulatedWorker>,
    events: BinaryHeap<Reverse<(u64, usize)>>,
    termination: Termination,
    solutions: Vec<Solution>,
    /// When each lock is next free.
    locks: FxHashMap<usize, u64>,
    /// The locks that the current step has taken.
    holds: Vec<(usize, Weak<()>)>,
    random: Random,
    /// The worker that is stepping, when its step began, and its clock.
    current: usize,
    began: u64,
    now: u64,
    /// The latest clock so far.
    horizon: u64,
}

impl Driver for Simulator<'_> {
    fn begin_after(&mut self, nanoseconds: u64) {
        self.start = nanoseconds;
    }

    fn drive(&mut self, mut workers: Vec<&mut dyn DrivenWorker>) -> Option<Halt> {
        let last_end = self.traffic[0].whole_nanoseconds;
        let worker = |_| SimulatedWorker {
            inbox: VecDeque::new(),
            queued: 0,
            charged: 0,
            credit: Credit::initial(),
            idle_since: (self.start > last_end).then_some(last_end),
            due: self.start,
            incumbent: Cost::MAX,
            heard: 0,
        };
        let mut world = World {
            simulated: (0..workers.len()).map(worker).collect(),
            events: (0..workers.len()).map(|worker| Reverse((self.start, worker))).collect(),
            termination: Termination::new(workers.len()),
            solutions: Vec::new(),
            locks: FxHashMap::default(),
            holds: Vec::new(),
            random: Random::new(self.seed, "simulator"),
            current: 0,
            began: 0,
            now: 0,
            horizon: self.start,
            simulator: self,
        };
        let halt = guarded(|| world.run(&mut workers)).err();
        for (worker, traffic) in world.simulated.iter().zip(&mut *world.simulator.traffic) {
            if let Some(since) = worker.idle_since {
                traffic.note_idle(since, world.horizon);
            }
            traffic.whole_nanoseconds = world.horizon;
            world.simulator.limits.budget.refund(worker.charged);
        }
        // If the workers are driven again, they must first hear that all of them are idle.
        world.simulator.start = world.horizon + world.simulator.model.latency_between(0, workers.len() - 1);
        halt
    }
}

impl World<'_, '_> {
    fn run(&mut self, workers: &mut [&mut dyn DrivenWorker]) -> Result<(), Halt> {
        while let Some(Reverse((time, id))) = self.events.pop() {
            if self.simulated[id].due != time {
                continue;
            }
            // With many workers, none is still in the cache when its turn comes again.
            if let Some(&Reverse((_, next))) = self.events.peek() {
                workers[next].prefetch();
                prefetch_all(&self.simulated[next]);
                prefetch_all(&self.simulator.traffic[next]);
            }
            self.begin_step(id, time);
            let step = workers[id].step(self)?;
            // A step that only drops duplicates is not free, or a clock could stand still.
            self.now = self.now.max(time + 1);
            self.count_step(time)?;
            self.horizon = self.horizon.max(self.now);
            if self.horizon >= LAST_MOMENT {
                return Err(Halt::Fault("the virtual clock passed 146 years".to_owned()));
            }
            self.simulator.traffic[id].observe(|| self.now, &*workers[id]);
            self.simulator.limits.check()?;

            let worker = &mut self.simulated[id];
            let next = match step {
                Step::Busy => self.now,
                Step::Idle if self.termination.go_idle(&mut worker.credit) => return Ok(()),
                Step::Idle => {
                    worker.idle_since = Some(self.now);
                    worker.inbox.front().map_or(NEVER, |first| first.arrival.max(self.now))
                }
            };
            self.schedule(id, next);
        }
        Err(Halt::Fault("every worker waits, yet the search has not ended".to_owned()))
    }

    /// Under a step limit, a worker that polls for a message must not use up the steps while it waits.
    fn count_step(&mut self, began: u64) -> Result<(), Halt> {
        if let Some(steps_left) = &mut self.simulator.steps_left {
            let cause = "it hangs: its workers never all go idle, or never stop waking each other";
            *steps_left = steps_left.checked_sub(1).ok_or_else(|| Halt::Fault(cause.to_owned()))?;
            self.now = self.now.max(began + SHORTEST_LIMITED_STEP);
        }
        Ok(())
    }

    fn schedule(&mut self, worker: usize, time: u64) {
        self.simulated[worker].due = time;
        if time != NEVER {
            self.events.push(Reverse((time, worker)));
        }
    }

    fn begin_step(&mut self, id: usize, time: u64) {
        (self.current, self.began, self.now) = (id, time, time);
        self.holds.clear();
        let worker = &mut self.simulated[id];
        if let Some(since) = worker.idle_since.take() {
            self.simulator.traffic[id].note_idle(since, time);
        }
        while worker.take(|first| first.content == Content::WakeUp && first.arrival <= time).is_some() {
            worker.credit.receive();
        }
        for (index, solution) in self.solutions.iter().enumerate().skip(worker.heard) {
            // The same draw at every look, so that the news has one time of arrival.
            let mut random = Random::new(self.simulator.seed ^ mix((index as u64) << 32 | id as u64), "news");
            let model = &self.simulator.model;
            let latency = model.jittered(model.latency_between(solution.finder, id), &mut random);
            if solution.found_at.saturating_add(latency) <= time {
                worker.incumbent = worker.incumbent.min(solution.cost);
            }
            worker.heard += usize::from(worker.heard == index && solution.cost >= worker.incumbent);
        }
    }

    /// Pays one side's share of a message. A wake-up call costs only its latency.
    fn pay_for(&mut self, content: Content) {
        match content {
            Content::Nodes(nodes) => self.pay(self.simulator.model.handling(nodes as usize)),
            Content::Control => self.pay(self.simulator.model.handling(0)),
            Content::WakeUp => {}
        }
    }

    fn pay(&mut self, cost: u64) {
        self.now = self.now.saturating_add(self.simulator.model.jittered(cost, &mut self.random));
        // What a worker does while it holds a lock keeps the others waiting.
        for (lock, hold) in &self.holds {
            if hold.strong_count() > 0 {
                self.locks.insert(*lock, self.now);
            }
        }
    }

    fn post(&mut self, to: usize, content: Content, bytes: &[u8]) {
        let latency = self
            .simulator
            .model
            .jittered(self.simulator.model.latency_between(self.current, to), &mut self.random);
        let arrival = self.now.saturating_add(latency).min(LAST_MOMENT);
        let message = Message { arrival, sent_at: self.now, content, bytes: SmallVec::from_slice(bytes) };
        self.termination.before_sending(&mut self.simulated[self.current].credit);
        let worker = &mut self.simulated[to];
        worker.put(message);
        self.simulator.limits.budget.track(&mut worker.charged, worker.queued);
        if let Some(time) =
            worker.idle_since.map(|since| arrival.max(since)).filter(|&time| time < worker.due)
        {
            self.schedule(to, time);
        }
    }
}

impl Connection for World<'_, '_> {
    fn incumbent(&self) -> Cost {
        self.simulated[self.current].incumbent
    }

    fn announce(&mut self, cost: Cost) {
        let worker = &mut self.simulated[self.current];
        worker.incumbent = worker.incumbent.min(cost);
        self.solutions.push(Solution { cost, finder: self.current, found_at: self.now });
    }

    fn start_expansions(&mut self, wanted: usize) -> usize {
        let allowed = self.simulator.limits.grant(wanted);
        self.pay((self.simulator.model.expansion + self.simulator.delay).saturating_mul(allowed as u64));
        allowed
    }

    fn charge(&mut self, nanoseconds: u64) {
        self.pay(nanoseconds);
    }

    fn send(&mut self, to: usize, content: Content, bytes: &[u8]) {
        self.pay_for(content);
        self.simulator.traffic[self.current].note_sent(to, content);
        self.post(to, content, bytes);
    }

    fn receive(&mut self, read: &mut dyn FnMut(Content, &[u8]) -> bool) {
        loop {
            let worker = &mut self.simulated[self.current];
            let Some(message) = worker.take(|first| first.arrival <= self.began) else { return };
            worker.credit.receive();
            self.simulator.traffic[self.current].note_received(message.content, self.now - message.sent_at);
            self.pay_for(message.content);
            if !read(message.content, &message.bytes) {
                return;
            }
        }
    }

    fn has_unread_message(&self) -> bool {
        self.simulated[self.current].inbox.front().is_some_and(|first| first.arrival <= self.began)
    }

    /// Steps run in the order of their clocks, so locks are granted in the order of asking.
    fn acquire(&mut self, lock: usize, attempt: &mut dyn FnMut(bool) -> bool) -> Option<Hold> {
        let wait = self.locks.get(&lock).map_or(0, |free_at| free_at.saturating_sub(self.now));
        self.simulator.traffic[self.current].note_lock((wait > 0).then_some(wait));
        self.now += wait;
        let hold = Hold::default();
        self.holds.push((lock, Rc::downgrade(&hold)));
        self.pay(self.simulator.model.lock);
        // No other worker is in the middle of a step, so only this one can hold the lock.
        attempt(false);
        Some(hold)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Budget;

    /// Does what its script says for each of its steps.
    struct Scripted<F>(F, usize);

    impl<F: FnMut(&mut dyn Connection, usize) -> Step + Send> DrivenWorker for Scripted<F> {
        fn step(&mut self, connection: &mut dyn Connection) -> Result<Step, Halt> {
            connection.receive(&mut |_, _| true);
            self.1 += 1;
            Ok(self.0(connection, self.1 - 1))
        }
    }

    fn simulate(workers: Vec<&mut dyn DrivenWorker>) -> Vec<Traffic> {
        let model = CostModel {
            expansion: 100,
            message: 40,
            node: 6,
            lock: 70,
            latency: 1000,
            remote_latency: 5000,
            workers_per_machine: 2,
            jitter: 0.0,
        };
        let (budget, mut traffic) = (Budget::new(u64::MAX), vec![Traffic::default(); workers.len()]);
        let limits = Limits::new(&budget, None, None);
        assert_eq!(
            Simulator {
                limits: &limits,
                model,
                delay: 11,
                seed: 0,
                steps_left: None,
                start: 0,
                traffic: &mut traffic
            }
            .drive(workers),
            None
        );
        traffic
    }

    #[test]
    fn a_message_costs_both_sides_and_an_idle_worker_no_steps() {
        let mut sender = Scripted(
            |connection: &mut dyn Connection, _| {
                connection.start_expansions(2);
                connection.send(1, Content::Nodes(10), &[0]);
                connection.send(2, Content::Nodes(10), &[0]);
                Step::Idle
            },
            0,
        );
        let [mut near, mut far, mut unused] =
            [(); 3].map(|()| Scripted(|_: &mut dyn Connection, _| Step::Idle, 0));
        let traffic = simulate(vec![&mut sender, &mut near, &mut far, &mut unused]);
        // Two expansions, two sends of 50, the way to the other machine, and 50 to receive.
        assert_eq!(traffic[0].whole_nanoseconds, 222 + 100 + 5000 + 50);
        assert_eq!(traffic[1].idle_nanoseconds, 5372 - 1 - 50);
        assert_eq!([sender.1, near.1, far.1, unused.1], [1, 2, 2, 1]);
    }

    #[test]
    fn a_solution_is_heard_of_after_the_latency() {
        let mut finder = Scripted(
            |connection: &mut dyn Connection, _| {
                connection.announce(7);
                assert_eq!(connection.incumbent(), 7);
                Step::Idle
            },
            0,
        );
        let listen = |connection: &mut dyn Connection, _| {
            if connection.incumbent() == 7 || connection.start_expansions(1) == 0 {
                Step::Idle
            } else {
                Step::Busy
            }
        };
        let (mut near, mut far) = (Scripted(listen, 0), Scripted(listen, 0));
        simulate(vec![&mut finder, &mut near, &mut far]);
        assert_eq!([near.1, far.1], [1000usize, 5000].map(|latency| latency.div_ceil(111) + 1));
    }

    #[test]
    fn work_under_a_lock_keeps_the_others_waiting() {
        let work = |connection: &mut dyn Connection, _| {
            let hold = connection.acquire(1, &mut |_| true);
            connection.start_expansions(2);
            drop(hold);
            connection.start_expansions(5);
            Step::Idle
        };
        let traffic = simulate(vec![&mut Scripted(work, 0), &mut Scripted(work, 0)]);
        assert_eq!(traffic[1].lock_wait_nanoseconds, 70 + 2 * 111);
    }

    #[test]
    fn holders_of_one_lock_queue_up() {
        let hold = |lock| {
            move |connection: &mut dyn Connection, _| {
                connection.acquire(lock, &mut |_| true);
                Step::Idle
            }
        };
        let mut workers = [1, 1, 2, 1].map(|lock| Scripted(hold(lock), 0));
        let traffic = simulate(workers.iter_mut().map(|worker| worker as &mut dyn DrivenWorker).collect());
        assert_eq!(
            traffic.iter().map(|worker| worker.lock_wait_nanoseconds).collect::<Vec<_>>(),
            [0, 70, 0, 140]
        );
    }
}
