//! Connects the explorer's editor and console to a world's files, or to its server.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Parser;
use enfilade_actors::Link;
use enfilade_actors::client::Remote;
use enfilade_assets::Library;
use enfilade_authoring::draft::Drafts;
use enfilade_explorer::{CommandJob, EditBackend, OpenedWorld, Platform, SavedFile};
use enfilade_messages::place::Place;
use enfilade_messages::realm::Realm;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::{Code, Problem, Result};

use super::disk_storage::DiskStorage;
use super::server_storage::ServerStorage;
use crate::app_context::ME;
use crate::commands::editing::{
    ConsoleLine, EditTarget, FileEditTarget, GuestEditTarget, ServerEditTarget, VisitorLocation, execute_command,
};
use crate::commands::init;

pub(super) struct DesktopEditBackend {
    pub platform: Arc<dyn Platform>,
    pub library: Library,
    pub state_folder: Option<PathBuf>,
    pub link: Link,
    pub home: WorldHome,
}

/// Where the world that is shown is kept.
pub(super) enum WorldHome {
    /// The world is in files, which the runtime reads through these drafts.
    Files(Arc<Drafts>),
    Server(Remote),
}

impl DesktopEditBackend {
    /// What the console's commands act on: the world's files, or a server with a guide's or a guest's rights.
    fn edit_target(&self, snapshot: &Snapshot) -> Option<Result<Box<dyn EditTarget>>> {
        let link = self.link.clone();
        let WorldHome::Server(remote) = &self.home else {
            let library = self.library.clone();
            let target = snapshot.realm.as_ref()?.atlas.target.clone();
            let state = self.state_folder.clone();
            return Some(Ok(Box::new(FileEditTarget { library, target, state, live: Some(link) })));
        };
        Some(match &remote.status().welcome {
            me if me.is_guide => {
                ServerEditTarget::new(remote.admin(), Some(me.visitor)).map(|edit_target| Box::new(edit_target) as _)
            }
            _ => Ok(Box::new(GuestEditTarget { link, remote: remote.clone() })),
        })
    }
}

impl EditBackend for DesktopEditBackend {
    fn open(&self, realm: &Realm) -> Result<OpenedWorld> {
        match &self.home {
            WorldHome::Files(drafts) => {
                DiskStorage::open(&self.library, drafts.clone(), &realm.atlas.target, self.state_folder.as_deref())
            }
            WorldHome::Server(remote) => {
                ServerStorage::open(self.platform.clone(), &self.library, remote.admin(), realm.revision)
            }
        }
    }

    fn prepare_command(&self, command: &str, snapshot: &Snapshot) -> Option<CommandJob> {
        let edit_target = self.edit_target(snapshot)?;
        let here = snapshot.visitor(ME).map(|me| VisitorLocation { layer: me.space.id.clone(), pose: me.current.pose });
        let words = shlex::split(command).ok_or_else(|| Problem::new(Code::Usage, "a quotation mark is not closed"));
        Some(Box::new(move || {
            let mut words = words?;
            if words.is_empty() {
                words.push("help".to_owned());
            }
            match ConsoleLine::try_parse_from(words) {
                Ok(ConsoleLine { command }) => {
                    execute_command(command, &*edit_target?, here.as_ref()).map(|answer| answer.text)
                }
                Err(help) if !help.use_stderr() => Ok(help.to_string()),
                Err(error) => Err(Problem::new(Code::Usage, error.to_string().trim_start_matches("error: "))),
            }
        }))
    }

    fn save_space_file(&self, place: &Place) -> Result<SavedFile> {
        let path = init::default_path(place);
        let backup = init::save(place, &path)?;
        Ok(SavedFile { name: path.display().to_string(), backup: backup.map(|backup| backup.display().to_string()) })
    }
}
