//! A seat in a shared world, for the explorer or for a script.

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
    /// A server's, and then its spares'. There is at least one.
    pub(crate) fn urls(&self, typed: &[String]) -> Result<Vec<ServerUrl>> {
        typed.iter().map(|typed| self.url(typed)).collect()
    }

    pub(crate) fn url(&self, typed: &str) -> Result<ServerUrl> {
        let mut url = ServerUrl::parse(typed)?;
        url.room = self.room.clone().unwrap_or(url.room);
        url.token =
            url.token.or(self.token.as_deref().map(|token| token.trim().to_owned())).filter(|it| !it.is_empty());
        Ok(url)
    }
}

/// How the others in a room know a visitor.
pub(crate) struct GuestAppearance {
    pub name: Option<String>,
    pub avatar: Option<String>,
}

pub(crate) struct ServerConnection {
    pub url: ServerUrl,
    pub remote: Remote,
    _identity: Identity,
}

impl ServerConnection {
    /// Joins the first of some servers that answers, on a tokio runtime that must outlive the rest. A lost server is tried for as long as there is `patience`.
    pub(crate) fn take(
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
