//! A deterministic discrete-event simulator, which drives the same workers as the threads do.
//!
//! Each worker has a virtual clock, and the worker whose clock is earliest takes the next step. A
//! step sees the messages and solutions that had arrived when it began, and what it does advances
//! its clock by the [`CostModel`]. An idle worker has no event until something is on its way to it.

mod model;

pub(crate) use model::CostModel;

use super::termination::Termination;
use super::{Limits, Traffic};
use crate::domain::Cost;
use crate::machine::prefetch_all;
use crate::random::{Random, mix};
use crate::search::{Backend, Halt, Port, Step, Worker, guarded};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

const NEVER: u64 = u64::MAX;
/// About 146 years. Clocks saturate, and one that gets this far ends the run.
const LAST_MOMENT: u64 = 1 << 62;

pub(crate) struct Simulator<'a> {
    pub limits: &'a Limits<'a>,
    pub model: CostModel,
    /// Added to each expansion, in nanoseconds.
    pub delay: u64,
    pub seed: u64,
    /// When the workers take their first steps.
    pub start: u64,
    /// An entry per worker, which [`Backend::drive`] fills in. Each one's whole time is the search's.
    pub traffic: &'a mut [Traffic],
}

/// A batch of nodes, or with none a wake-up call.
struct Message {
    arrival: u64,
    sent_at: u64,
    nodes: usize,
    /// With many workers most messages are one node, and so need no allocation.
    bytes: SmallVec<[u8; 24]>,
}

impl Message {
    /// With a queue that has just doubled, and the allocator's share.
    fn memory(&self) -> usize {
        2 * size_of::<Self>() + self.bytes.len() + 32
    }
}

struct Seat {
    /// By arrival, then by sending.
    inbox: VecDeque<Message>,
    /// The memory of the messages in it, and how much of that has been charged.
    queued: usize,
    charged: usize,
    active: bool,
    idle_since: Option<u64>,
    /// The time of its one valid event.
    due: u64,
    incumbent: Cost,
    /// How many of the solutions it has heard of or need not.
    heard: usize,
}

impl Seat {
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
    seats: Vec<Seat>,
    events: BinaryHeap<Reverse<(u64, usize)>>,
    termination: Termination,
    solutions: Vec<Solution>,
    /// When each lock is next free.
    locks: FxHashMap<usize, u64>,
    random: Random,
    /// The worker that is stepping, when its step began, and its clock.
    current: usize,
    began: u64,
    now: u64,
    /// The latest clock so far.
    horizon: u64,
}

impl Backend for Simulator<'_> {
    fn begin_after(&mut self, nanoseconds: u64) {
        self.start = nanoseconds;
    }

    fn drive(&mut self, mut workers: Vec<&mut dyn Worker>) -> Option<Halt> {
        let seat = |_| Seat {
            inbox: VecDeque::new(),
            queued: 0,
            charged: 0,
            active: true,
            idle_since: (self.start > 0).then_some(0),
            due: self.start,
            incumbent: Cost::MAX,
            heard: 0,
        };
        let mut world = World {
            seats: (0..workers.len()).map(seat).collect(),
            events: (0..workers.len()).map(|worker| Reverse((self.start, worker))).collect(),
            termination: Termination::new(workers.len()),
            solutions: Vec::new(),
            locks: FxHashMap::default(),
            random: Random::new(self.seed, "simulator"),
            current: 0,
            began: 0,
            now: 0,
            horizon: self.start,
            simulator: self,
        };
        let halt = guarded(|| world.run(&mut workers)).err();
        for (seat, traffic) in world.seats.iter().zip(&mut *world.simulator.traffic) {
            seat.idle_since.into_iter().for_each(|since| traffic.note_idle(since, world.horizon));
            traffic.whole_nanoseconds = world.horizon;
        }
        halt
    }
}

impl World<'_, '_> {
    fn run(&mut self, workers: &mut [&mut dyn Worker]) -> Result<(), Halt> {
        while let Some(Reverse((time, id))) = self.events.pop() {
            if self.seats[id].due != time {
                continue;
            }
            // With many workers, none is still in the cache when its turn comes again.
            if let Some(&Reverse((_, next))) = self.events.peek() {
                prefetch_all(&*workers[next]);
                prefetch_all(&self.seats[next]);
                prefetch_all(&self.simulator.traffic[next]);
            }
            self.begin_step(id, time);
            let step = workers[id].step(self)?;
            // A step that only drops duplicates is not free, or a clock could stand still.
            self.now = self.now.max(time + 1);
            self.horizon = self.horizon.max(self.now);
            if self.horizon >= LAST_MOMENT {
                return Err(Halt::Fault("the virtual clock passed 146 years".to_owned()));
            }
            self.simulator.traffic[id].observe(|| self.now, &*workers[id]);
            self.simulator.limits.check()?;

            let seat = &mut self.seats[id];
            let next = match step {
                Step::Busy => self.now,
                Step::Idle if self.termination.go_idle(&mut seat.active) => return Ok(()),
                Step::Idle => {
                    seat.idle_since = Some(self.now);
                    seat.inbox.front().map_or(NEVER, |first| first.arrival.max(self.now))
                }
            };
            self.schedule(id, next);
        }
        Err(Halt::Fault("every worker waits, yet the search has not ended".to_owned()))
    }

    fn schedule(&mut self, worker: usize, time: u64) {
        self.seats[worker].due = time;
        if time != NEVER {
            self.events.push(Reverse((time, worker)));
        }
    }

    fn begin_step(&mut self, id: usize, time: u64) {
        (self.current, self.began, self.now) = (id, time, time);
        let seat = &mut self.seats[id];
        if let Some(since) = seat.idle_since.take() {
            self.simulator.traffic[id].note_idle(since, time);
        }
        while seat.take(|first| first.nodes == 0 && first.arrival <= time).is_some() {
            self.termination.received(&mut seat.active);
        }
        for (index, solution) in self.solutions.iter().enumerate().skip(seat.heard) {
            // The same draw at every look, so that the news has one time of arrival.
            let mut random = Random::new(self.simulator.seed ^ mix((index as u64) << 32 | id as u64), "news");
            let model = &self.simulator.model;
            let latency = model.jittered(model.latency_between(solution.finder, id), &mut random);
            if solution.found_at.saturating_add(latency) <= time {
                seat.incumbent = seat.incumbent.min(solution.cost);
            }
            seat.heard += usize::from(seat.heard == index && solution.cost >= seat.incumbent);
        }
    }

    fn pay(&mut self, cost: u64) {
        self.now = self.now.saturating_add(self.simulator.model.jittered(cost, &mut self.random));
    }

    fn post(&mut self, to: usize, bytes: &[u8], nodes: usize) {
        let latency = self
            .simulator
            .model
            .jittered(self.simulator.model.latency_between(self.current, to), &mut self.random);
        let arrival = self.now.saturating_add(latency).min(LAST_MOMENT);
        let message = Message { arrival, sent_at: self.now, nodes, bytes: SmallVec::from_slice(bytes) };
        let seat = &mut self.seats[to];
        self.termination.send(|| seat.put(message));
        self.simulator.limits.budget.track(&mut seat.charged, seat.queued);
        if let Some(time) = seat.idle_since.map(|since| arrival.max(since)).filter(|&time| time < seat.due) {
            self.schedule(to, time);
        }
    }
}

impl Port for World<'_, '_> {
    fn incumbent(&self) -> Cost {
        self.seats[self.current].incumbent
    }

    fn offer(&mut self, cost: Cost) {
        let seat = &mut self.seats[self.current];
        seat.incumbent = seat.incumbent.min(cost);
        self.solutions.push(Solution { cost, finder: self.current, found_at: self.now });
    }

    fn spend(&mut self, wanted: usize) -> usize {
        let allowed = self.simulator.limits.grant(wanted);
        self.pay((self.simulator.model.expansion + self.simulator.delay).saturating_mul(allowed as u64));
        allowed
    }

    fn send(&mut self, to: usize, bytes: &[u8], nodes: usize) {
        self.pay(self.simulator.model.handling(nodes));
        self.simulator.traffic[self.current].note_sent(to, nodes);
        self.post(to, bytes, nodes);
    }

    fn wake(&mut self, worker: usize) {
        self.post(worker, &[], 0);
    }

    /// Steps run in the order of their clocks, so locks are granted in the order of asking.
    fn acquire(&mut self, lock: usize, attempt: &mut dyn FnMut(bool) -> bool) {
        let wait = self.locks.get(&lock).map_or(0, |free_at| free_at.saturating_sub(self.now));
        self.simulator.traffic[self.current].note_lock((wait > 0).then_some(wait));
        self.now += wait;
        self.pay(self.simulator.model.lock);
        self.locks.insert(lock, self.now);
        attempt(true);
    }

    fn receive(&mut self, read: &mut dyn FnMut(&[u8]) -> Result<(), Halt>) -> Result<(), Halt> {
        loop {
            let seat = &mut self.seats[self.current];
            let Some(message) = seat.take(|first| first.arrival <= self.began) else { return Ok(()) };
            self.termination.received(&mut seat.active);
            self.simulator.traffic[self.current].note_received(message.nodes, self.now - message.sent_at);
            self.pay(self.simulator.model.handling(message.nodes));
            read(&message.bytes)?;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::Gauge;
    use crate::store::Budget;

    /// Does what its script says for each of its steps.
    struct Scripted<F>(F, usize);

    impl<F: FnMut(&mut dyn Port, usize) -> Step + Send> Worker for Scripted<F> {
        fn step(&mut self, port: &mut dyn Port) -> Result<Step, Halt> {
            port.receive(&mut |_| Ok(()))?;
            self.1 += 1;
            Ok(self.0(port, self.1 - 1))
        }

        fn gauge(&self) -> Gauge {
            Gauge::default()
        }
    }

    fn simulate(workers: Vec<&mut dyn Worker>) -> Vec<Traffic> {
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
            Simulator { limits: &limits, model, delay: 11, seed: 0, start: 0, traffic: &mut traffic }
                .drive(workers),
            None
        );
        traffic
    }

    #[test]
    fn a_message_costs_both_sides_and_an_idle_worker_no_steps() {
        let mut sender = Scripted(
            |port: &mut dyn Port, _| {
                port.spend(2);
                port.send(1, &[0], 10);
                port.send(2, &[0], 10);
                Step::Idle
            },
            0,
        );
        let [mut near, mut far, mut unused] = [(); 3].map(|()| Scripted(|_: &mut dyn Port, _| Step::Idle, 0));
        let traffic = simulate(vec![&mut sender, &mut near, &mut far, &mut unused]);
        // Two expansions, two sends of 50, the way to the other machine, and 50 to receive.
        assert_eq!(traffic[0].whole_nanoseconds, 222 + 100 + 5000 + 50);
        assert_eq!(traffic[1].idle_nanoseconds, 5372 - 1 - 50);
        assert_eq!([sender.1, near.1, far.1, unused.1], [1, 2, 2, 1]);
    }

    #[test]
    fn a_solution_is_heard_of_after_the_latency() {
        let mut finder = Scripted(
            |port: &mut dyn Port, _| {
                port.offer(7);
                assert_eq!(port.incumbent(), 7);
                Step::Idle
            },
            0,
        );
        let listen = |port: &mut dyn Port, _| {
            if port.incumbent() == 7 || port.spend(1) == 0 { Step::Idle } else { Step::Busy }
        };
        let (mut near, mut far) = (Scripted(listen, 0), Scripted(listen, 0));
        simulate(vec![&mut finder, &mut near, &mut far]);
        assert_eq!([near.1, far.1], [1000usize, 5000].map(|latency| latency.div_ceil(111) + 1));
    }

    #[test]
    fn holders_of_one_lock_queue_up() {
        let hold = |lock| {
            move |port: &mut dyn Port, _| {
                port.acquire(lock, &mut |_| true);
                Step::Idle
            }
        };
        let mut workers = [1, 1, 2, 1].map(|lock| Scripted(hold(lock), 0));
        let traffic = simulate(workers.iter_mut().map(|worker| worker as &mut dyn Worker).collect());
        assert_eq!(
            traffic.iter().map(|worker| worker.lock_wait_nanoseconds).collect::<Vec<_>>(),
            [0, 70, 0, 140]
        );
    }
}
