//! Decides which node should own which layer. Every node computes this for itself, and the leases settle any
//! disagreement.

use std::collections::BTreeMap;

use enfilade_messages::id::SpaceId;

use super::NodeId;

/// Shares the layers evenly among `nodes`, which must not be empty, moving as few as possible from their current
/// `owner`. Layers that are listed together tend to go to the same node.
pub(super) fn assign_layers<'a>(
    room: &str,
    layers: &[&'a SpaceId],
    mut nodes: Vec<NodeId>,
    owner: impl Fn(&SpaceId) -> Option<NodeId>,
) -> BTreeMap<&'a SpaceId, NodeId> {
    // Each room orders the nodes differently, so that the same node does not get the extra layer in every room.
    nodes.sort_by_cached_key(|NodeId(node)| *blake3::hash(format!("{room} {node}").as_bytes()).as_bytes());
    let least = layers.len() / nodes.len();
    let spare = layers.len() % nodes.len();

    // Each node's quota is `least`, and the first `spare` nodes get one more. Nodes that already own more than `least`
    // rank first, since that saves a move.
    let mut ranked = nodes.clone();
    ranked.sort_by_cached_key(|&node| layers.iter().filter(|layer| owner(layer) == Some(node)).count() <= least);
    let mut vacancies = BTreeMap::new();
    for (rank, node) in ranked.into_iter().enumerate() {
        vacancies.insert(node, least + usize::from(rank < spare));
    }
    let mut take_vacancy = |node: &NodeId| match vacancies.get_mut(node) {
        Some(left) if *left > 0 => {
            *left -= 1;
            true
        }
        _ => false,
    };

    // Owners keep their layers as far as their quotas allow, and then the other layers fill the nodes in order.
    let mut placement = BTreeMap::new();
    for &layer in layers {
        if let Some(node) = owner(layer)
            && take_vacancy(&node)
        {
            placement.insert(layer, node);
        }
    }
    for layer in layers {
        placement
            .entry(layer)
            .or_insert_with(|| nodes.iter().copied().find(&mut take_vacancy).expect("there is a vacancy for each"));
    }
    placement
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn from_any_owners_the_plan_is_even_moves_the_fewest_and_stays_the_same_as_it_is_carried_out() {
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let layers = Vec::from_iter((0..random.u32(1..20)).map(|number| SpaceId(number.to_string().into())));
            let layers = Vec::from_iter(&layers);
            let count = random.u64(1..6);
            let nodes = Vec::from_iter((0..count).map(NodeId));
            // Node `count` may own layers, but is not among the candidates.
            let mut owners = BTreeMap::from_iter(layers.iter().map(|&layer| (layer, NodeId(random.u64(..=count)))));
            let planned =
                |owners: &BTreeMap<_, _>| assign_layers("main", &layers, nodes.clone(), |it| owners.get(it).copied());
            let load = |owners: &BTreeMap<_, _>, node| owners.values().filter(|it| *it == node).count();

            let placement = planned(&owners);
            let least = layers.len() / nodes.len();
            assert!(nodes.iter().all(|node| (least..=least + 1).contains(&load(&placement, node))), "seed {seed}");
            let over = nodes.iter().filter(|node| load(&owners, node) > least).count().min(layers.len() % nodes.len());
            let most_kept = nodes.iter().map(|node| load(&owners, node).min(least)).sum::<usize>() + over;
            owners.retain(|layer, node| placement[layer] == *node);
            assert_eq!(owners.len(), most_kept, "seed {seed}");

            let mut steps = Vec::from_iter(placement.clone());
            random.shuffle(&mut steps);
            for (layer, node) in steps {
                owners.insert(layer, node);
                assert_eq!(planned(&owners), placement, "seed {seed}");
            }
        }
    }
}
