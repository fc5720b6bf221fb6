//! Joins a shared world as a guest, for the explorer or for a script.

use std::time::Duration;

use enfilade_actors::client::{ClientOptions, Remote, ServerUrl, join};
use enfilade_actors::{Options, Runtime};
use enfilade_messages::Result;

use crate::app_context::AppContext;
use crate::identity::Identity;

/// What it takes to be let into a room.
#[derive(Clone, Default, clap::Args)]
pub(crate) struct Credentials {
    /// An invitation, or the admin token, which makes you a guide. It may end the URL instead, as #token=TOKEN
    #[arg(long, env = "ENFILADE_TOKEN", hide_env_values = true, global = true)]
    token: Option<String>,
    /// Which copy of the world [default: main]
    #[arg(long, global = true)]
    room: Option<String>,
}

impl Credentials {
    /// Parses the URLs of a server and of its spares, in that order.
    pub(crate) fn urls(&self, typed: &[String]) -> Result<Vec<ServerUrl>> {
        typed.iter().map(|typed| self.url(typed)).collect()
    }

    /// Parses a server's URL. `--room` overrides the URL's room, but the URL's token overrides `--token`.
    pub(crate) fn url(&self, typed: &str) -> Result<ServerUrl> {
        let mut url = ServerUrl::parse(typed)?;
        url.room = self.room.clone().unwrap_or(url.room);
        let flag_token = self.token.as_deref().map(|token| token.trim().to_owned());
        url.token = url.token.or(flag_token).filter(|token| !token.is_empty());
        Ok(url)
    }
}

/// The name and the avatar that the others in a room see.
pub(crate) struct GuestAppearance {
    pub name: Option<String>,
    pub avatar: Option<String>,
}

/// A guest's connection to a server. It keeps the guest's [`Identity`] locked.
pub(crate) struct ServerConnection {
    pub url: ServerUrl,
    pub remote: Remote,
    _identity: Identity,
}

impl ServerConnection {
    /// Joins the first server of `urls` that answers. The tokio runtime that is returned must outlive the other two
    /// values. A lost server is retried for `patience`.
    pub(crate) fn connect(
        app_context: &AppContext,
        mut urls: Vec<ServerUrl>,
        GuestAppearance { name, avatar }: &GuestAppearance,
        options: Options,
        patience: Option<Duration>,
    ) -> Result<(tokio::runtime::Runtime, Runtime, Self)> {
        let sites = Vec::from_iter(urls.iter().map(ServerUrl::site));
        let url = urls.remove(0);
        let spares = urls;
        let identity = Identity::acquire(app_context.state(), name.as_deref(), &sites)?;
        let tokio = app_context.tokio()?;
        let secret = identity.secret();
        let name = identity.name().to_owned();
        let options = ClientOptions::default()
            .with_runtime(app_context.options(options))
            .with_secret(secret)
            .with_name(name)
            .with_avatar(avatar.clone())
            .with_spares(spares)
            .with_patience(patience)
            .with_uses_proxy(true);
        let (runtime, remote) = tokio.block_on(join(&url, options))?;
        Ok((tokio, runtime, Self { url, remote, _identity: identity }))
    }
}
