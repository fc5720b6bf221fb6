//! A server whose store cannot be read or written for a while, because a table has another name.

use std::time::Duration;

use rusqlite::Connection;
use serde_json::json;

use crate::support::Product;
use crate::support::plan::assert_at;
use crate::support::shared::{Guest, Host, eventually};
use crate::together::abbey;

/// Progress is saved every two seconds, so a save is tried during an outage of this length.
const OUTAGE: Duration = Duration::from_secs(3);

struct Served {
    host: Host,
    store: Connection,
    product: Product,
}

impl Served {
    fn start() -> Self {
        let product = abbey();
        let host = Host::start(&product, &[".", "--store=store.db"]);
        Self { host, store: Connection::open(product.path("store.db")).unwrap(), product }
    }

    fn join(&self) -> Guest {
        Guest::join(&self.product, &self.host.url, "Ann", &[])
    }

    fn leave(&self, guest: Guest) {
        guest.finish().succeeded();
        eventually("her gone", || self.host.names().is_empty().then_some(()));
    }

    fn rename_table(&self, from: &str, to: &str) {
        self.store.execute_batch(&format!("ALTER TABLE {from} RENAME TO {to}")).unwrap();
    }

    /// Waits until a query has a row.
    #[track_caller]
    fn await_row(&self, query: &str) {
        eventually(query, || self.store.query_row(query, [], |_| Ok(())).ok());
    }

    /// Ann unlocks the vault, leaves at x = 3 and z = 3, and comes back while her progress cannot be read.
    fn return_during_an_outage(&self) -> Guest {
        let mut ann = self.join();
        ann.step(json!({ "walkTo": [3, 0] }));
        ann.step(json!({ "walkTo": [3, 3] }));
        self.leave(ann);
        self.await_row("SELECT * FROM bookmarks WHERE z > 2.9");

        self.rename_table("visits", "hidden");
        // A guest's step is answered only once it is stored, so she joins on another thread.
        let Self { host, product, .. } = self;
        std::thread::scope(|scope| {
            let joining = scope.spawn(|| Guest::join(product, &host.url, "Ann", &[]));
            eventually("her back", || host.names().pop());
            std::thread::sleep(OUTAGE);
            self.rename_table("hidden", "visits");
            joining.join().unwrap()
        })
    }
}

#[test]
fn a_failed_read_overwrites_no_position() {
    let served = Served::start();
    let mut ann = served.return_during_an_outage();
    ann.step(json!({ "wait": OUTAGE.as_secs() }));
    served.leave(ann);
    assert_at(&served.join().last, [3.0, 0.0, 3.0]);
}

#[test]
fn after_a_failed_read_the_unlocks_come_in_the_same_visit() {
    let served = Served::start();
    let mut ann = served.return_during_an_outage();
    eventually("her in the vault", || {
        ann.step(json!({ "wait": 1 }));
        (ann.step(json!({ "visit": "vault" }))["space"] == "vault").then_some(())
    });
}

#[test]
fn a_failed_write_is_made_later() {
    let served = Served::start();
    let ann = served.join();
    served.rename_table("bookmarks", "hidden");
    let teleport = format!("visitors/{}/teleport", served.host.get("visitors")[0]["id"]);
    let reply = served.host.api("POST", &teleport, json!({ "waypoint": "hall/font" }));
    assert!(reply.status < 300, "{}", reply.text());
    std::thread::sleep(OUTAGE);
    drop(ann);
    std::thread::sleep(OUTAGE);
    served.rename_table("hidden", "bookmarks");
    served.await_row("SELECT * FROM unlocks, bookmarks WHERE waypoint = 'font' AND x > 2.9");
}
