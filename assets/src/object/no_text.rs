//! Stands in for `text.rs` in a build without the feature `text`.

use enfilade_messages::Result;
use enfilade_messages::definition::Settings;
use enfilade_messages::furnishing::Form;
use serde::Deserialize;

use super::{Kit, ObjectType};

#[derive(Deserialize)]
pub(super) struct Text {
    #[serde(flatten)]
    _keys: Settings,
}

impl ObjectType for Text {
    fn load(self, _: &mut Kit<'_>) -> Result<Form> {
        Err(crate::missing_feature("text objects", "text"))
    }
}
