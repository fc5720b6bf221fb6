//! Every kind of store, and servers that share one.

#[cfg(unix)]
mod outages;
#[cfg(all(unix, feature = "cluster"))]
mod sharing;
mod suite;

use enfilade_actors::{MemoryStore, Portable, SqliteStore};

use crate::support::Product;
#[cfg(all(unix, feature = "cluster"))]
use crate::support::mongod;

#[test]
fn memory_passes_the_suite() {
    suite::check(|_| MemoryStore::default());
}

#[test]
fn sqlite_passes_the_suite() {
    let product = Product::new();
    suite::check(|name| SqliteStore::open(&product.path(name)).unwrap());
}

#[cfg(all(unix, feature = "cluster"))]
#[test]
fn mongodb_passes_the_suite() {
    let mongod = mongod::Mongod::start();
    suite::check(|name| enfilade_actors::MongoStore::open(&mongod.url(name)).unwrap());
}

#[cfg(all(unix, feature = "cluster"))]
#[test]
fn mongodb_refuses_the_writes_of_an_earlier_owner() {
    let mongod = mongod::Mongod::start();
    suite::fences(|name| enfilade_actors::MongoStore::open(&mongod.url(name)).unwrap());
}

#[test]
fn a_store_is_copied_whole_and_only_to_an_empty_one() {
    let product = Product::new();
    let first = SqliteStore::open(&product.path("first.db")).unwrap();
    suite::fill(&first);
    assert_eq!(first.world(), Ok(None));
    for description in ["an earlier world", "the abbey"] {
        first.set_world(description).unwrap();
    }
    #[cfg(all(unix, feature = "cluster"))]
    let mongod = mongod::Mongod::start();
    let stores = [
        "first.db",
        #[cfg(all(unix, feature = "cluster"))]
        &mongod.url("between"),
        "last.db",
    ];
    for pair in stores.windows(2) {
        let said = product.run(&["copy-store", pair[0], pair[1]]).succeeded().stdout;
        assert!(said.contains("visitors: 2, edits: 3, audit entries: 4"), "{said}");
        product.run(&["copy-store", pair[0], pair[1]]).failed(1, &["E203"]);
    }
    let last = SqliteStore::open(&product.path("last.db")).unwrap();
    assert_eq!(last.export(), first.export());
    assert_eq!(last.world().unwrap().as_deref(), Some("the abbey"));
    suite::goes_on_from_a_copy(&last);
    #[cfg(all(unix, feature = "cluster"))]
    suite::goes_on_from_a_copy(&enfilade_actors::MongoStore::open(stores[1]).unwrap());

    #[cfg(all(unix, feature = "cluster"))]
    product.run(&["copy-store", &mongod.url("abey"), "new.db"]).failed(1, &["nothing in it"]);
    product.run(&["copy-store", "frist.db", "new.db"]).failed(1, &["frist.db", "no such store"]);
    assert!(!product.path("frist.db").exists() && !product.path("new.db").exists());
}
