//! A real MongoDB on loopback, as a replica set of one member.

use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use mongodb::bson::{Document, doc};
use mongodb::sync::Client;

use super::shared::{eventually, spare_port};
use super::{Product, Running};

pub const PASSWORD: &str = "hush-hush";

pub struct Mongod {
    process: Option<Running>,
    folder: Product,
    port: u16,
    flags: Vec<&'static str>,
    /// What a URL needs before its host, and after its database.
    login: String,
    options: String,
}

impl Mongod {
    pub fn start() -> Self {
        Self::lone(Product::new(), &["--replSet", "set"], String::new()).initiated()
    }

    /// One that takes only TLS, and only a user who has the [`PASSWORD`].
    pub fn guarded() -> Self {
        let folder = Product::new();
        let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        folder.write("ca.pem", issued.cert.pem());
        folder.write("own.pem", issued.cert.pem() + &issued.signing_key.serialize_pem());
        folder.write("key", "themembersownkey");
        std::fs::set_permissions(folder.path("key"), PermissionsExt::from_mode(0o600)).unwrap();
        let tls = "--tlsMode requireTLS --tlsCertificateKeyFile own.pem --tlsCAFile ca.pem --tlsAllowConnectionsWithoutCertificates";
        let flags = Vec::from_iter(tls.split(' ').chain(["--replSet", "set", "--keyFile", "key"]));
        let options = format!("&tls=true&tlsCAFile={}&authSource=admin", folder.path("ca.pem").display());
        let mut mongod = Self::lone(folder, &flags, options).initiated();
        // Only one who can make others may be the first.
        for (user, role, database) in [("root", "root", "admin"), ("keeper", "readWrite", "abbey")] {
            mongod.admin(doc! { "createUser": user, "pwd": PASSWORD, "roles": [{ "role": role, "db": database }] });
            mongod.login = format!("{user}:{PASSWORD}@");
        }
        mongod
    }

    pub fn lone(folder: Product, flags: &[&'static str], options: String) -> Self {
        let port = spare_port();
        let mut mongod = Self { process: None, folder, port, flags: flags.into(), login: String::new(), options };
        mongod.revive();
        mongod
    }

    fn initiated(self) -> Self {
        self.admin(doc! { "replSetInitiate": { "_id": "set", "members": [{ "_id": 0, "host": format!("127.0.0.1:{}", self.port) }] } });
        self.await_primary();
        self
    }

    pub fn await_primary(&self) {
        let client = self.client();
        let hello = || client.database("admin").run_command(doc! { "hello": 1 }).run().ok();
        eventually("a primary", || hello()?.get_bool("isWritablePrimary").unwrap().then_some(()));
    }

    pub fn url(&self, database: &str) -> String {
        format!("mongodb://{}127.0.0.1:{}/{database}?appName=test{}", self.login, self.port, self.options)
    }

    pub fn client(&self) -> Client {
        Client::with_uri_str(self.url("admin").replace("&authSource=admin", "") + "&directConnection=true").unwrap()
    }

    fn admin(&self, command: Document) -> Document {
        self.client().database("admin").run_command(command).run().unwrap()
    }

    pub fn kill(&mut self) {
        self.process = None;
    }

    pub fn revive(&mut self) {
        let mut command = self.folder.program("mongod");
        command.args(["--dbpath", ".", "--bind_ip", "127.0.0.1", "--nounixsocket", "--wiredTigerCacheSizeGB", "0.25"]);
        command.args(["--port", &self.port.to_string()]).args(&self.flags).stdout(Stdio::null());
        self.process = Some(Running(command.spawn().expect("mongod is missing; use tests/run")));
        eventually("mongod listen", || TcpStream::connect(("127.0.0.1", self.port)).ok());
    }
}
