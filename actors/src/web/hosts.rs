//! Guards against server-side request forgery and DNS rebinding: a file on a public host may not name, or redirect to,
//! anything on this machine or its private networks.

use std::collections::BTreeSet;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use reqwest::Url;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::redirect::Policy;

const REFUSAL: &str = "a public host leads to it, and it is on this machine or a private network";

/// The names that have been found to be public. From then on they are reached only at public addresses, so a name that
/// is pointed elsewhere after it has been checked leads nowhere. Clones share the set.
#[derive(Clone, Default)]
pub(super) struct PublicHosts(Arc<Mutex<BTreeSet<String>>>);

impl PublicHosts {
    /// Fails if the host `from` may not lead to a URL. This may block to look names up.
    pub(super) fn check(&self, from: &str, to: &Url) -> Result<(), &'static str> {
        let to = to.host_str().unwrap_or_default();
        if from == to || self.is_public(to) || !self.is_public(from) { Ok(()) } else { Err(REFUSAL) }
    }

    /// Follows the redirects that pass the [check](Self::check).
    pub(super) fn redirect_policy(&self) -> Policy {
        let hosts = self.clone();
        Policy::custom(move |attempt| {
            let from = attempt.previous().last().and_then(Url::host_str).unwrap_or_default();
            match hosts.check(from, attempt.url()) {
                Ok(()) => Policy::default().redirect(attempt),
                Err(refusal) => attempt.error(refusal),
            }
        })
    }

    fn is_public(&self, host: &str) -> bool {
        if let Ok(address) = host.trim_matches(['[', ']']).parse() {
            return is_public_address(address);
        }
        // A proxy may resolve these, though the system does not.
        if host.trim_end_matches('.').rsplit('.').next() == Some("localhost") {
            return false;
        }
        if self.names().contains(host) {
            return true;
        }
        // A name that cannot be looked up here can be reached only through a proxy.
        let is_public = match (host, 0).to_socket_addrs() {
            Ok(mut found) => found.any(|address| is_public_address(address.ip())),
            Err(_) => true,
        };
        if is_public {
            self.names().insert(host.to_owned());
        }
        is_public
    }

    /// Filters a name's addresses. A name that is or ever was public may be reached only at its public addresses.
    fn usable(&self, host: &str, mut addresses: Vec<SocketAddr>) -> Vec<SocketAddr> {
        let mut names = self.names();
        if names.contains(host) || addresses.iter().any(|address| is_public_address(address.ip())) {
            names.insert(host.to_owned());
            addresses.retain(|address| is_public_address(address.ip()));
        }
        addresses
    }

    fn names(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Resolve for PublicHosts {
    fn resolve(&self, name: Name) -> Resolving {
        let hosts = self.clone();
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let usable = hosts.usable(name.as_str(), found.collect());
            if usable.is_empty() {
                return Err("its host was public, and now has only private addresses".into());
            }
            Ok(Box::new(usable.into_iter()) as Addrs)
        })
    }
}

fn is_public_address(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            // These are "this network", the range of carriers and VPNs, and multicast with all above it.
            let is_reserved = matches!(address.octets(), [0, ..] | [100, 64..=127, ..] | [224..=255, ..]);
            !(is_reserved || address.is_loopback() || address.is_private() || address.is_link_local())
        }
        IpAddr::V6(address) => match address.segments() {
            // NAT64 carries an IPv4 address in its last four bytes.
            [0x64, 0xff9b, 0, 0, 0, 0, ..] => is_public_address(IpAddr::V4((address.to_bits() as u32).into())),
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_private_host_leads_to_a_private_address() {
        let private = [
            "127.0.0.1",
            "2130706433",
            "0x7f.1",
            "0.0.0.0",
            "10.1.2.3",
            "172.16.0.1",
            "192.168.1.1",
            "169.254.1.1",
            "100.64.0.1",
            "[::1]",
            "[::]",
            "[::ffff:127.0.0.1]",
            "[fd00::1]",
            "[fe80::1]",
            "[64:ff9b::a00:1]",
            "localhost",
            "LOCALHOST.",
            "tour.localhost",
        ];
        let hosts = PublicHosts::default();
        let url = |host: &str| Url::parse(&format!("http://{host}/a.spz")).unwrap();
        for host in private {
            assert_eq!(hosts.check("203.0.113.7", &url(host)), Err(REFUSAL), "{host}");
            assert_eq!(hosts.check("192.168.1.9", &url(host)), Ok(()), "{host}");
        }
        for host in ["198.51.100.1", "172.32.0.1", "[2001:db8::1]", "[64:ff9b::cb00:7107]"] {
            assert_eq!(hosts.check("203.0.113.7", &url(host)), Ok(()), "{host}");
        }
    }

    #[test]
    fn a_public_name_is_never_reached_at_a_private_address() {
        let [public, private] = ["203.0.113.7:0", "127.0.0.1:0"].map(|address| address.parse().unwrap());
        let hosts = PublicHosts::default();
        assert_eq!(hosts.usable("nas.example", vec![private]), [private]);
        assert_eq!(hosts.usable("tours.example", vec![private, public]), [public]);
        assert_eq!(hosts.usable("tours.example", vec![private]), []);
    }
}
