//! One world on several servers.

mod access;
mod drill;
mod editing;
mod moving;
mod rollback;
mod sharing;

#[test]
fn walkers_and_their_unlocks_and_edits_outlast_the_loss_of_a_node_of_nats_and_of_mongodb() {
    let mut drill = drill::Drill::start();
    for fault in drill::FAULTS {
        drill.suffer(fault);
    }
    drill.finish();
}
