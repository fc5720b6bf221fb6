//! The components `detail` and `link`, each of which opens a window. On one object, they share it.

use enfilade_messages::furnishing::{Gist, Window};
use enfilade_messages::{Code, Problem, Result};
use serde::Deserialize;

use super::trigger::{Names, Occasion};
use crate::behaviours::scene::check_window;
use crate::component::{Component, Cue, Premises, Scene};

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

    /// A picture that has not loaded is left out.
    fn window(&self, premises: &Premises<'_>) -> Result<Window> {
        let pictures = self.pictures.iter().filter_map(|url| match premises.file(url).ok()? {
            (id, Gist::Picture) => Some(Ok(id)),
            _ => Some(Err(Problem::new(Code::Invalid, format!("{url} is not a picture")).at("pictures"))),
        });
        let (title, text) = (heading(self.title.as_ref(), premises), self.text.clone());
        Ok(Window { title, text, pictures: pictures.collect::<Result<_>>()?, ..Window::default() })
    }
}

impl Component for Detail {
    type State = ();

    fn verb(&self) -> Option<&str> {
        (self.occasion() == Occasion::Interact).then_some("look")
    }

    fn senses(&self) -> bool {
        true
    }

    fn check(&self, premises: &Premises<'_>) -> Result<()> {
        check_window(&self.window(premises)?)
    }

    fn handle(&self, cue: Cue, (): &mut (), scene: &mut Scene<'_>) -> Result<()> {
        let Some(visitor) = self.occasion().of(cue) else { return Ok(()) };
        let link = scene.sibling_window(visitor).and_then(|window| window.link.clone());
        scene.open_window(visitor, Window { link, ..self.window(&scene.premises())? })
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
    fn window(&self, premises: &Premises<'_>) -> Window {
        let (title, text) = (heading(self.title.as_ref(), premises), self.text.clone());
        Window { title, text, link: Some(self.url.trim().to_owned()), ..Window::default() }
    }
}

impl Component for Link {
    type State = ();

    fn verb(&self) -> Option<&str> {
        Some("open")
    }

    fn check(&self, premises: &Premises<'_>) -> Result<()> {
        check_window(&self.window(premises))
    }

    fn handle(&self, cue: Cue, (): &mut (), scene: &mut Scene<'_>) -> Result<()> {
        let Some(visitor) = Occasion::Interact.of(cue) else { return Ok(()) };
        let own = self.window(&scene.premises());
        let detail = scene.sibling_window(visitor).filter(|window| window.choices.is_empty()).cloned();
        scene.open_window(visitor, Window { link: own.link.clone(), ..detail.unwrap_or(own) })
    }
}

fn heading(title: Option<&String>, premises: &Premises<'_>) -> String {
    title.or(premises.get(premises.object).object.label.as_ref()).cloned().unwrap_or_default()
}
