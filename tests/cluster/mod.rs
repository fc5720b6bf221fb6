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
    drill::FAULTS.into_iter().for_each(|fault| _ = drill.suffer(fault));
    drill.finish();
}
