//! Tests of a whole explorer that plays an empty log, which needs no runtime.

use std::sync::Arc;

use enfilade_assets::Library;
use enfilade_messages::Result;
use enfilade_messages::definition::Target;
use enfilade_messages::id::ContentHash;
use enfilade_messages::snapshot::Snapshot;

use super::TestPlatform;
use crate::locale::Locale;
use crate::panels::{Panels, Tab};
use crate::settings::Settings;
use crate::ui_action::UiAction;
use crate::{
    DeviceInput, Explorer, Extensions, KeyCode, LaunchOptions, LogPlayer, LogSeeker, Setup, SnapshotSource,
    WindowRequest,
};

const LAST_TICK: u64 = 600;

/// Ends each seek at the next poll, with a snapshot that has only its tick.
struct EmptyLog(Option<u64>);

impl LogSeeker for EmptyLog {
    fn start(&mut self, tick: u64, _: Vec<ContentHash>) -> bool {
        self.0 = Some(tick);
        true
    }

    fn finish(&mut self) -> Option<Result<Arc<Snapshot>>> {
        let mut snapshot = Snapshot::default();
        snapshot.tick = self.0.take()?;
        Some(Ok(Arc::new(snapshot)))
    }
}

fn empty_log() -> SnapshotSource {
    let player = LogPlayer::new(Box::new(EmptyLog(None)), 0..=LAST_TICK, Vec::new(), None, false);
    SnapshotSource::Recorded(Box::new(player))
}

fn paused_explorer() -> Explorer {
    Explorer::new(Setup {
        platform: Arc::new(TestPlatform::default()),
        edit_backend: None,
        snapshot_source: empty_log(),
        library: Library::default(),
        extensions: Extensions::default(),
        settings: Settings::default(),
        recent_worlds: Vec::new(),
        target: Target::default(),
        launch: LaunchOptions::default(),
    })
}

fn press(explorer: &mut Explorer, key: KeyCode) -> Option<WindowRequest> {
    let request = explorer.on_key(key, true, false);
    explorer.on_key(key, false, false);
    request
}

#[test]
fn keys_move_the_playhead_within_the_log() {
    let mut explorer = paused_explorer();
    let cases = [
        (KeyCode::Period, 1),
        (KeyCode::PageDown, 301),
        (KeyCode::End, LAST_TICK),
        (KeyCode::Period, LAST_TICK),
        (KeyCode::Home, 0),
        (KeyCode::Comma, 0),
    ];
    for (key, tick) in cases {
        press(&mut explorer, key);
        // One frame starts the seek, and the next takes its result.
        explorer.advance(0.0, DeviceInput::default());
        explorer.advance(0.0, DeviceInput::default());
        assert_eq!(explorer.snapshot().tick, tick, "{key:?}");
    }
}

#[test]
fn a_held_space_bar_starts_the_log_only_once() {
    let mut explorer = paused_explorer();
    explorer.on_key(KeyCode::Space, true, false);
    explorer.on_key(KeyCode::Space, true, true);
    assert!(!explorer.is_paused());
}

#[test]
fn the_device_can_be_lost_only_from_the_debug_overlay() {
    let mut explorer = paused_explorer();
    assert_eq!(press(&mut explorer, KeyCode::F9), None);
    press(&mut explorer, KeyCode::F3);
    assert_eq!(press(&mut explorer, KeyCode::F9), Some(WindowRequest::LoseDevice));
}

#[test]
fn the_help_is_for_a_log_and_in_the_platforms_language_until_another_is_chosen() {
    let mut explorer = paused_explorer();
    assert!(explorer.help().is_none());
    press(&mut explorer, KeyCode::KeyH);
    let french = explorer.help().unwrap();
    assert_eq!(french.columns[0][0].id, "help-the-log");
    assert_eq!(french.columns[0][0].title, Locale::new("fr", Vec::new(), &[]).get("help-the-log"));
    explorer.perform(UiAction::SetLanguage("en"));
    assert_ne!(explorer.help().unwrap().columns[0][0].title, french.columns[0][0].title);
}

#[test]
fn the_menu_leaves_the_world_as_paused_as_it_found_it() {
    for was_paused in [false, true] {
        let mut source = empty_log();
        source.set_paused(was_paused);
        let mut panels = Panels::default();
        panels.open_menu(Tab::Places, &mut source);
        panels.open_menu(Tab::Worlds, &mut source);
        assert!(source.is_paused());
        panels.close_menu(&mut source);
        assert_eq!(source.is_paused(), was_paused);
    }
}
