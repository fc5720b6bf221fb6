//! Where the signature or the password of a URL must not be repeated.

use std::path::Path;

use crate::support::server::{Answer, Server};
use crate::support::{Product, ply};

fn bucket() -> (Product, Server) {
    let product = Product::new();
    product.write("bucket/a.ply", ply::text("", &[vec![]]));
    let server = Server::of(product.path("bucket"));
    (product, server)
}

/// A file's URL with a signature, and with a password.
fn secret_urls(server: &Server, name: &str) -> [String; 2] {
    [server.at(&format!("{name}?X-Amz-Signature=hunter2")), server.at(name).replace("://", "://ann:hunter2@")]
}

fn has_secret(path: &Path) -> bool {
    match path.read_dir() {
        Ok(mut entries) => entries.any(|entry| has_secret(&entry.unwrap().path())),
        Err(_) => String::from_utf8_lossy(&std::fs::read(path).unwrap()).contains("hunter2"),
    }
}

#[test]
fn a_redirect_sends_no_referer() {
    let (product, server) = bucket();
    server.answer("latest.ply", [Answer::Redirect("/a.ply")]);
    for url in secret_urls(&server, "latest.ply") {
        product.run(&["info", &url]).succeeded();
    }
    assert_eq!(server.values_of("referer"), [""; 0]);
}

#[test]
fn an_error_repeats_no_secret() {
    let (product, server) = bucket();
    for url in secret_urls(&server, "gone.ply") {
        let error = product.run(&["info", &url]).failed(1, &["gone.ply"]).stderr;
        assert!(!error.contains("hunter2"), "{error}");
    }
}

#[test]
fn the_cache_holds_no_secret() {
    let (product, server) = bucket();
    for url in secret_urls(&server, "a.ply") {
        product.run(&["info", &url]).succeeded();
        assert!(!has_secret(&product.path("home")), "{url}");
    }
}
