//! Sequential A* (Hart, Nilsson and Raphael, 1968), the baseline of every speedup.

use super::engine::Engine;
use super::lists::{Check, Lists};
use super::{Backend, Finish, Gauge, Halt, Layers, Port, Step, Task, Worker, path};
use crate::domain::space::{Batch, Layout};

struct Astar<'a, L: Layout> {
    engine: Engine<'a, L>,
    lists: Lists<'a, L>,
    children: Batch<L>,
}

impl<L: Layout> Worker for Astar<'_, L> {
    fn step(&mut self, port: &mut dyn Port) -> Result<Step, Halt> {
        if !self.engine.expand_best(&mut self.lists, &mut self.children, port) {
            return Ok(Step::Idle);
        }
        self.engine.insert(&mut self.lists, &mut self.children)?;
        Ok(Step::Busy)
    }

    fn gauge(&self) -> Gauge {
        self.engine.gauge()
    }
}

pub(crate) fn search<L: Layout>(task: &Task<'_, L>, backend: &mut dyn Backend) -> Result<Finish, Halt> {
    let mut worker = Astar {
        engine: Engine::new(task),
        lists: Lists::whole(task, Check::of(task)),
        children: Batch::default(),
    };
    worker.engine.batch_limit = usize::MAX;
    worker.engine.counters.layers = Layers::best_first();
    worker.engine.insert(&mut worker.lists, &mut task.root())?;
    let halt = backend.drive(vec![&mut worker]);
    worker.engine.counters.stored = Some(worker.lists.stored());
    Ok(path::finish(task.space, (halt, None), [&worker.engine], worker.lists.stored(), |state| {
        worker.lists.record(state).into_iter().collect()
    }))
}
