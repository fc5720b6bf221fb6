//! The components `detail` and `link`, each of which opens a window. An object that has both opens one window, with the
//! detail's content and the link.

use enfilade_messages::Result;
use enfilade_messages::definition::Starter;
use enfilade_messages::furnishing::Window;
use serde::Deserialize;

use super::trigger::{Names, Occasion};
use crate::behaviours::scene::check_window;
use crate::component::{Component, Cue, ObjectLookup, Scene};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::behaviours) struct Detail {
    title: Option<String>,
    text: String,
    pictures: Names,
    on: Option<Occasion>,
}

impl Detail {
    fn occasion(&self) -> Occasion {
        self.on.unwrap_or(Occasion::Interact)
    }

    /// Builds the window, leaving out any picture that has not loaded.
    fn window(&self, lookup: &ObjectLookup<'_>) -> Result<Window> {
        let loaded = self.pictures.iter().filter(|url| lookup.file(url).is_ok());
        let pictures = loaded.map(|url| lookup.picture(url).map_err(|problem| problem.at("pictures")));
        let title = heading(self.title.as_ref(), lookup);
        let text = self.text.clone();
        Ok(Window::default().with_title(title).with_text(text).with_pictures(pictures.collect::<Result<_>>()?))
    }
}

impl Component for Detail {
    type State = ();

    fn starter() -> Starter {
        window_starter().with("title", "").with("text", "").offering("pictures", "picture.png")
    }

    fn verb(&self) -> Option<&str> {
        (self.occasion() == Occasion::Interact).then_some("look")
    }

    fn senses(&self) -> bool {
        true
    }

    fn check(&self, lookup: &ObjectLookup<'_>) -> Result<()> {
        check_window(&self.window(lookup)?)
    }

    fn handle(&self, cue: Cue, (): &mut (), scene: &mut Scene<'_>) -> Result<()> {
        let Some(visitor) = self.occasion().of(cue) else { return Ok(()) };
        let link = scene.sibling_window(visitor).and_then(|window| window.link.clone());
        scene.open_window(visitor, self.window(&scene.object_lookup())?.with_link(link))
    }
}

#[derive(Deserialize)]
pub(in crate::behaviours) struct Link {
    url: String,
    title: Option<String>,
    #[serde(default)]
    text: String,
}

impl Link {
    fn window(&self, lookup: &ObjectLookup<'_>) -> Window {
        let title = heading(self.title.as_ref(), lookup);
        let text = self.text.clone();
        Window::default().with_title(title).with_text(text).with_link(Some(self.url.trim().to_owned()))
    }
}

impl Component for Link {
    type State = ();

    fn starter() -> Starter {
        window_starter().with("url", "https://example.com")
    }

    fn verb(&self) -> Option<&str> {
        Some("open")
    }

    fn check(&self, lookup: &ObjectLookup<'_>) -> Result<()> {
        check_window(&self.window(lookup))
    }

    fn handle(&self, cue: Cue, (): &mut (), scene: &mut Scene<'_>) -> Result<()> {
        let Some(visitor) = Occasion::Interact.of(cue) else { return Ok(()) };
        let own = self.window(&scene.object_lookup());
        let detail = scene.sibling_window(visitor).filter(|window| window.choices.is_empty()).cloned();
        let link = own.link.clone();
        scene.open_window(visitor, detail.unwrap_or(own).with_link(link))
    }
}

fn window_starter() -> Starter {
    Starter::default().offering("title", "").offering("text", "").offering("radius", 1.5).offering("prompt", "")
}

/// A window's title: the component's own, or else its object's label.
fn heading(title: Option<&String>, lookup: &ObjectLookup<'_>) -> String {
    title.or(lookup.get(lookup.object).object.label.as_ref()).cloned().unwrap_or_default()
}
