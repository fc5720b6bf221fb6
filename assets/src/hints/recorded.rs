//! The PLY comments in which a converted capture keeps what its source said about its frame.
//!
//! ```text
//! Enfilade up: X Y Z habit|convention|declared
//! Enfilade unit: METRES
//! Enfilade placement: the twelve numbers of a transform to a frame with +Y up, column after column
//! ```

use glam::{DAffine3, DVec3};

use super::{Hints, UpSource};
use crate::parse::SCALES;

const STRENGTHS: [(&str, UpSource); 3] =
    [("habit", UpSource::Format), ("convention", UpSource::Exporter), ("declared", UpSource::Declared)];

impl Hints {
    /// The comments that record these hints. There are none for what any trained PLY is taken to say.
    pub fn as_comments(&self) -> Vec<String> {
        let list = |numbers: &[f64]| Vec::from_iter(numbers.iter().map(|number| (number + 0.0).to_string())).join(" ");
        if let Some(transform) = self.space_from_file {
            return vec![format!("Enfilade placement: {}", list(&transform.to_affine().to_cols_array()))];
        }
        let mut comments = Vec::new();
        if self.up != DVec3::NEG_Y || self.up_source != UpSource::Format {
            // A photo's up is only its camera's, which is not recorded.
            let own = if self.first_view.is_some() { UpSource::Exporter } else { self.up_source };
            let strength = STRENGTHS.iter().find(|(_, source)| *source == own).map_or("", |(name, _)| name);
            comments.push(format!("Enfilade up: {} {strength}", list(&self.up.to_array())));
        }
        comments.extend(self.metres_per_unit.map(|metres| format!("Enfilade unit: {metres}")));
        comments
    }

    /// Takes up what a comment in lower case says, if it is one of these and makes sense.
    pub(super) fn read_recorded(&mut self, comment: &str) {
        let Some((key, value)) = comment.split_once(": ") else { return };
        let numbers: Vec<f64> = value.split(' ').map_while(|word| word.parse().ok()).collect();
        match (key, numbers.as_slice()) {
            ("enfilade up", &[x, y, z]) => {
                let strength = STRENGTHS.iter().find(|(name, _)| value.ends_with(name));
                if let Some((up, &(_, source))) = DVec3::new(x, y, z).try_normalize().zip(strength) {
                    self.up = up;
                    self.up_source = source;
                }
            }
            ("enfilade unit", &[metres]) if SCALES.contains(&metres) => self.metres_per_unit = Some(metres),
            ("enfilade placement", numbers) if numbers.len() == 12 => {
                *self = Self::of_gltf_node(DAffine3::from_cols_slice(numbers));
            }
            _ => {}
        }
    }
}
