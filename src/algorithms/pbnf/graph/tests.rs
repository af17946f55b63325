use super::*;
use parsearch::Random;
use parsearch::domain::Cost;

fn switch(graph: &mut Graph<()>, worker: usize, holding: &mut Holding<()>) -> Option<u64> {
    graph.release(holding, NblockPriority::EMPTY);
    let acquired = graph.acquire(worker, holding, NblockPriority::EMPTY);
    graph.publish();
    acquired.then(|| holding.members[holding.own].number)
}

/// Nblocks 0 and 2 never run dry, and each blocks 1. Without hot nblocks, whichever lets go
/// finds 1 still blocked by the other, and takes its own again for ever.
#[test]
fn the_best_nblock_is_not_starved_by_two_neighbours() {
    let successors = |number, out: &mut Vec<u64>| out.extend(if number == 1 { &[0, 2][..] } else { &[] });
    let signals = Signals::new(2);
    let mut graph = Graph::new(&successors, &signals);
    let mut holdings = [Holding::default(), Holding::default()];
    for (worker, number) in [0, 2].into_iter().enumerate() {
        graph.seed(number, Box::new(()), NblockPriority::new(9, 0));
        assert_eq!(switch(&mut graph, worker, &mut holdings[worker]), Some(number));
    }
    graph.seed(1, Box::new(()), NblockPriority::new(5, 0));
    graph.publish();
    assert_eq!([0, 1].map(|worker| signals.best_elsewhere(worker)), [NblockPriority::new(5, 0); 2]);
    assert!(
        [0, 1, 0, 1].into_iter().any(|worker| switch(&mut graph, worker, &mut holdings[worker]) == Some(1))
    );
}

#[test]
fn held_scopes_never_meet_and_no_useful_nblock_is_forgotten() {
    for seed in 0..300 {
        let mut random = Random::new(seed, "nblocks");
        let edges: Vec<Vec<u64>> =
            (0..24).map(|_| (0..1 + random.below(3)).map(|_| random.below(24) as u64).collect()).collect();
        let successors = |number, out: &mut Vec<u64>| out.extend(&edges[number as usize]);
        let signals = Signals::new(5);
        let mut graph = Graph::new(&successors, &signals);
        let mut holdings: [Holding<()>; 5] = Default::default();
        let mut held = [None; 5];
        let mut useful = [false; 24];
        graph.seed(0, Box::new(()), NblockPriority::new(0, 0));
        useful[0] = true;
        for turn in 0..2000 {
            let worker = random.below(5);
            let Holding { members, own, .. } = &mut holdings[worker];
            for (place, member) in members.iter_mut().enumerate() {
                if place == *own {
                    member.priority = NblockPriority::EMPTY;
                }
                if turn < 300 && random.below(3) > 0 {
                    member.priority = member.priority.min(NblockPriority::new(random.below(9) as Cost, 0));
                }
                useful[member.number as usize] = member.priority != NblockPriority::EMPTY;
            }
            held[worker] = switch(&mut graph, worker, &mut holdings[worker]);

            let scopes = held.iter().flatten().map(|&number| {
                std::collections::BTreeSet::from_iter(edges[number as usize].iter().copied().chain([number]))
            });
            let locked: Vec<u64> = scopes.flatten().collect();
            assert_eq!(
                locked.len(),
                std::collections::BTreeSet::from_iter(&locked).len(),
                "seed {seed}: scopes meet"
            );
            assert!(
                !locked.is_empty() || !useful.contains(&true),
                "seed {seed}: all idle beside useful nodes"
            );
        }
        assert!(!useful.contains(&true), "seed {seed}");
    }
}
