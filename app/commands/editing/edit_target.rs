//! The three things that an editing command can act on: a world's file, a server's admin API, and a guest's connection.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use enfilade_actors::client::{Admin, Remote};
use enfilade_actors::{Link, Store};
use enfilade_assets::Library;
use enfilade_authoring::WorldSource;
use enfilade_messages::atlas::Atlas;
use enfilade_messages::command::Command;
use enfilade_messages::definition::{Target, WaypointId};
use enfilade_messages::edit::Edit;
use enfilade_messages::geometry::Pose;
use enfilade_messages::passage::{Bookmark, Request, Saved, Teleport, Via};
use enfilade_messages::{Code, Problem, Result};
use serde::Deserialize;

use crate::app_context::{ME, thread_start_failed};
use crate::output::{folder_of, unwritable, warn, write_in_folder};
use crate::progress::ProgressStore;

/// What the `layer` and `waypoint` commands read and change. Each `visitor` is a name or an id, and `None` means
/// whoever typed the command. The provided methods refuse, as is right for a guest.
pub(crate) trait EditTarget: Send {
    /// The layers and corridors, with each map as the world's file has it.
    fn atlas(&self) -> Result<Atlas>;

    /// The waypoints that a visitor has unlocked, or `None` if there is no visitor to ask about.
    fn unlocked(&self, visitor: Option<&str>) -> Result<Option<BTreeSet<WaypointId>>>;

    fn teleport(&self, visitor: Option<&str>, waypoint: &WaypointId, pose: Pose) -> Result<()>;

    fn unlock(&self, _visitor: Option<&str>, _waypoint: &WaypointId) -> Result<()> {
        Err(guide_only())
    }

    fn edit(&self, _edit: &Edit) -> Result<()> {
        Err(guide_only())
    }

    fn export(&self) -> Result<String> {
        Err(guide_only())
    }

    fn revert(&self) -> Result<()> {
        Err(guide_only())
    }
}

fn guide_only() -> Problem {
    Problem::new(Code::Denied, "only a guide may do that; join with the admin token")
}

/// Copies an atlas for listing, with each layer's map renamed by `map_of`.
fn with_maps(atlas: &Atlas, map_of: impl Fn(&str) -> &str) -> Atlas {
    let layers = atlas.layers().iter().map(|layer| layer.clone().with_map(map_of(&layer.map).to_owned()));
    let mut shown = Atlas::new(atlas.target.clone(), atlas.name.clone(), atlas.main.clone(), layers.collect());
    shown.corridors.clone_from(&atlas.corridors);
    shown
}

fn unlocked_in(link: &Link) -> Option<BTreeSet<WaypointId>> {
    link.snapshot().visitor(ME).map(|me| me.standing.unlocked.clone())
}

/// A world's file, and this user's own progress in that world.
pub(crate) struct FileEditTarget {
    pub library: Library,
    pub target: Target,
    pub state: Option<PathBuf>,
    /// The runtime that has the world open, if there is one.
    pub live: Option<Link>,
}

impl FileEditTarget {
    fn world_source(&self) -> Result<WorldSource> {
        WorldSource::open(&self.library, &self.target)
    }

    /// Changes the local visitor's progress: by sending `command` if a runtime is live, and otherwise by storing
    /// `saved`.
    fn apply_to_own_visitor(&self, visitor: Option<&str>, command: Command, saved: Saved) -> Result<()> {
        match &self.live {
            _ if visitor.is_some() => Err(no_visitors()),
            Some(link) => {
                link.send(command);
                Ok(())
            }
            None => self.store()?.keep(&self.target.url, ME, &saved),
        }
    }

    fn store(&self) -> Result<impl Store> {
        let no_home = || Problem::new(Code::Setting, "there is no home folder to keep progress in; set ENFILADE_HOME");
        ProgressStore::open(self.state.as_deref().ok_or_else(no_home)?)
    }

    /// Gives a new version of the world to the live runtime, if there is one. The world is reopened only if it cannot
    /// be revised in place.
    fn apply_to_runtime(&self, world_source: WorldSource) {
        let Some(link) = &self.live else { return };
        let is_seamless =
            link.snapshot().realm.as_ref().is_some_and(|realm| realm.atlas.can_become(&world_source.atlas));
        let atlas = Box::new(world_source.atlas);
        link.send(if is_seamless { Command::Revise(atlas) } else { Command::OpenAtlas(atlas) });
    }
}

fn no_visitors() -> Problem {
    Problem::new(Code::Usage, "only a server has other visitors; leave out --visitor")
}

impl EditTarget for FileEditTarget {
    fn atlas(&self) -> Result<Atlas> {
        let world_source = self.world_source()?;
        Ok(with_maps(&world_source.atlas, |map| world_source.relative(map)))
    }

    fn unlocked(&self, visitor: Option<&str>) -> Result<Option<BTreeSet<WaypointId>>> {
        match &self.live {
            _ if visitor.is_some() => Err(no_visitors()),
            Some(link) => Ok(unlocked_in(link)),
            None if self.state.is_none() => Ok(None),
            None => Ok(Some(self.store()?.recall(&self.target.url, ME)?.unlocked)),
        }
    }

    fn teleport(&self, visitor: Option<&str>, WaypointId { space, key }: &WaypointId, pose: Pose) -> Result<()> {
        let teleport = Teleport { via: Via::Waypoint, through: Some(key.clone()), ..Teleport::to(space.clone(), pose) };
        let saved = Saved::default().with_bookmark(Some(Bookmark::new(space.clone(), None, pose)));
        self.apply_to_own_visitor(visitor, Command::Travel(ME, Request::Teleport(Box::new(teleport))), saved)
    }

    fn unlock(&self, visitor: Option<&str>, waypoint: &WaypointId) -> Result<()> {
        let saved = Saved::default().with_unlocked([waypoint.clone()].into());
        self.apply_to_own_visitor(visitor, Command::Unlock(ME, waypoint.clone()), saved)
    }

    fn edit(&self, edit: &Edit) -> Result<()> {
        // Two commands at once take turns by locking the folder. A lock on the file would be lost when it is replaced.
        let folder = std::fs::File::open(folder_of(Path::new(&self.target.url)));
        if let Ok(folder) = &folder {
            _ = folder.lock();
        }
        let before = self.world_source()?;
        if !before.is_file {
            let message = "only a world file on this machine can be edited; `layer export -o world.json` makes one";
            return Err(Problem::new(Code::Invalid, message).in_file(&before.url));
        }
        let (after, _) = before.edit(&self.library, edit)?;
        warn(&before.pinning_warnings());
        let path = Path::new(&after.url);
        write_in_folder(path, |out| out.write_all(after.text.as_bytes()).map_err(|error| unwritable(path, error)))?;
        self.apply_to_runtime(after);
        Ok(())
    }

    fn export(&self) -> Result<String> {
        Ok(self.world_source()?.text)
    }

    fn revert(&self) -> Result<()> {
        self.world_source().map(|world_source| self.apply_to_runtime(world_source))
    }
}

/// A served world, reached through the server's admin API.
pub(crate) struct ServerEditTarget {
    admin: Admin,
    tokio: tokio::runtime::Runtime,
    /// The id of whoever is typing, if they are a visitor.
    own_id: Option<u32>,
}

impl ServerEditTarget {
    pub(crate) fn new(admin: Admin, own_id: Option<u32>) -> Result<Self> {
        let tokio = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(thread_start_failed)?;
        Ok(Self { admin, tokio, own_id })
    }

    fn visitor_or_own(&self, visitor: Option<&str>) -> Result<String> {
        let who = visitor.map(str::to_owned).or(self.own_id.map(|id| id.to_string()));
        who.ok_or_else(|| Problem::new(Code::Usage, "say who, with --visitor and a name or an id"))
    }
}

impl EditTarget for ServerEditTarget {
    fn atlas(&self) -> Result<Atlas> {
        #[derive(Deserialize)]
        struct Overview {
            main: String,
        }
        self.tokio.block_on(async {
            let Overview { main } = self.admin.get(&["overview"]).await?;
            let layers = self.admin.get(&["layers"]).await?;
            let mut atlas = Atlas::new(Target::default(), String::new(), main.as_str().into(), layers);
            atlas.corridors = self.admin.get(&["corridors"]).await?;
            Ok(atlas)
        })
    }

    fn unlocked(&self, visitor: Option<&str>) -> Result<Option<BTreeSet<WaypointId>>> {
        #[derive(Deserialize)]
        struct Visitor {
            unlocked: Vec<String>,
        }
        let Ok(who) = self.visitor_or_own(visitor) else { return Ok(None) };
        let Visitor { unlocked } = self.tokio.block_on(self.admin.get(&["visitors", &who]))?;
        let ids = unlocked.iter().filter_map(|name| name.rsplit_once('/'));
        Ok(Some(ids.map(|(space, key)| WaypointId { space: space.into(), key: key.to_owned() }).collect()))
    }

    fn teleport(&self, visitor: Option<&str>, waypoint: &WaypointId, _: Pose) -> Result<()> {
        self.tokio.block_on(self.admin.teleport(&self.visitor_or_own(visitor)?, &waypoint.to_string()))
    }

    fn unlock(&self, visitor: Option<&str>, waypoint: &WaypointId) -> Result<()> {
        self.tokio.block_on(self.admin.unlock(&self.visitor_or_own(visitor)?, &waypoint.to_string()))
    }

    fn edit(&self, edit: &Edit) -> Result<()> {
        self.tokio.block_on(self.admin.edit(edit))
    }

    fn export(&self) -> Result<String> {
        self.tokio.block_on(self.admin.export())
    }

    fn revert(&self) -> Result<()> {
        self.tokio.block_on(self.admin.revert())
    }
}

/// A served world, as a guest who is not a guide has it. Such a guest can list it, and can ask to go to a waypoint.
pub(crate) struct GuestEditTarget {
    pub link: Link,
    pub remote: Remote,
}

impl EditTarget for GuestEditTarget {
    fn atlas(&self) -> Result<Atlas> {
        Ok(with_maps(&self.remote.status().atlas, |map| map.rsplit('/').next().unwrap_or(map)))
    }

    fn unlocked(&self, visitor: Option<&str>) -> Result<Option<BTreeSet<WaypointId>>> {
        if visitor.is_some() { Err(guide_only()) } else { Ok(unlocked_in(&self.link)) }
    }

    fn teleport(&self, visitor: Option<&str>, waypoint: &WaypointId, _: Pose) -> Result<()> {
        if visitor.is_some() {
            return Err(guide_only());
        }
        let is_sent = self.remote.send(Command::Travel(ME, Request::Waypoint(waypoint.to_string())));
        if is_sent { Ok(()) } else { Err(Problem::new(Code::Unreachable, "the server has been lost")) }
    }
}
