//! What a cluster's URL says, and what is said of one that will not do.

use crate::support::Product;
use crate::support::cluster::{JETSTREAM, Nats, owned_by, ring};
use crate::support::mongod::Mongod;
use crate::support::shared::{Host, eventually};

#[test]
fn tls_and_a_password_come_from_the_url_which_is_never_printed() {
    let folder = Product::new();
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    folder.write("ca.pem", issued.cert.pem());
    folder.write("key.pem", issued.signing_key.serialize_pem());
    let guard = ["--tls", "--tlscert", "ca.pem", "--tlskey", "key.pem", "--user", "keeper", "--pass", "hush/hush"];
    let nats = Nats::start(folder, &[&JETSTREAM[..], &guard].concat());
    let bare = Nats::start(Product::new(), &[]);
    let mongod = Mongod::start();
    let product = ring(3);
    let store = mongod.url("abbey");
    let ca = nats.folder.path("ca.pem");
    let url = format!("tls://keeper:hush%2Fhush@127.0.0.1:{}?ca={}", nats.port, ca.display());
    let host = Host::start(&product, &[".", "--store", &store, "--cluster", &url]);
    eventually("its leases", || (owned_by(&host).len() == 3).then_some(()));
    host.stop();
    assert!(!String::from_utf8(product.read("server.log")).unwrap().contains("hush"));

    let refuse = |store: &str, url: &str, status, cause| {
        let mut command = product.command(&["serve", ".", "--listen", "0", "--store", store, "--cluster", url]);
        let ran = crate::support::Ran::of(command.env("ENFILADE_LOG", "trace")).failed(status, &[cause]);
        assert!(!ran.stderr.contains("hush"), "{}", ran.stderr);
    };
    refuse(&store, &url.replace("%2F", "-"), 1, "authorization violation");
    refuse(&store, &url.replace("%2F", "/"), 2, "escaped");
    refuse(&store, url.split('?').next().unwrap(), 1, "certificate");
    refuse(&store, &url.replace("?ca", "?hush"), 2, "only options");
    refuse(&store, &bare.url(), 1, "--jetstream");
    refuse(&url, &store, 2, "begin with mongodb://");
    refuse("abbey.sqlite", &url, 2, "MongoDB");
    let gone = bare.url();
    drop(bare);
    refuse(&store, &gone, 1, "refused");
}
