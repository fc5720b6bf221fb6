//! What the page starts an engine with. `app/web/src/protocol.ts` describes each field.

use std::collections::BTreeMap;

use enfilade_explorer::settings::Settings;
use enfilade_messages::settings::Rules;
use serde::Deserialize;

use super::start::Start;

/// The page times each download itself, since a load may also be waiting for a loader that is busy with another.
const WATCHDOG_SECONDS: f64 = 86_400.0;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct EngineOptions {
    pub src: String,
    pub languages: Vec<String>,
    pub max_splats: u64,
    pub memory_mb: f64,
    pub has_governor: bool,
    pub is_muted: bool,
    pub prefers_reduced_motion: bool,
    pub is_recorded: bool,
    pub waits_for_script: bool,
    /// Each world's `Saved`, as JSON.
    pub progress: BTreeMap<String, String>,
    pub start: Option<Start>,
}

impl EngineOptions {
    pub(super) fn rules(&self) -> Rules {
        let loading = Rules::default()
            .loading
            .with_watchdog_seconds(WATCHDOG_SECONDS)
            .with_memory_budget_mb(self.memory_mb)
            .with_stream_pool_mb(self.memory_mb / 2.0);
        Rules::default().with_loading(loading)
    }

    pub(super) fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.graphics.max_splats = self.max_splats;
        settings.graphics.governor = self.has_governor;
        // The poster has shown the first view already.
        settings.graphics.reveal = false;
        settings.sound.volume = if self.is_muted { 0.0 } else { 1.0 };
        settings
    }
}
