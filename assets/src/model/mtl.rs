//! The materials of an OBJ model.

use std::sync::Arc;

use enfilade_messages::model::Material;
use glam::{Affine2, Vec2, Vec3};

use super::{Workbench, alpha_of};

/// A material, and where its maps lie. All of them are laid as the colour map is.
#[derive(Clone)]
pub(super) struct Mapped {
    pub material: Arc<Material>,
    /// The transform of the file's own texture coordinates, whose V runs up the picture.
    pub map_from_uv: Affine2,
}

impl Mapped {
    /// Matt white.
    pub(super) fn bare() -> Self {
        Self { material: Arc::new(Material::default().with_is_two_sided(true)), map_from_uv: Affine2::IDENTITY }
    }

    pub(super) fn read(definition: &tobj::Material, bench: &mut Workbench<'_>) -> Self {
        let other = |key: &str| definition.unknown_param.get(key);
        let number = |key: &str| other(key).and_then(|text| text.trim().parse::<f32>().ok());
        let colour_statement = definition.diffuse_texture.as_deref().map(MapStatement::parse);
        let colour_map = colour_statement.as_ref().and_then(|map| bench.texture_at(map.path));
        let emission_map = other("map_Ke").and_then(|text| bench.texture_at(MapStatement::parse(text).path));

        let colour = definition.diffuse.filter(|_| colour_map.is_none()).map_or(Vec3::ONE, Vec3::from);
        let opacity = definition.dissolve.unwrap_or(1.0);
        let emission = definition.emissive.map_or(Vec3::ZERO, Vec3::from);
        // Blender writes 1000 (1 − roughness)², unless it is asked for the PBR statements.
        let from_shininess = definition.shininess.map(|shininess| 1.0 - (shininess / 1000.0).clamp(0.0, 1.0).sqrt());
        let material = Material::default()
            .with_colour(colour.extend(opacity))
            .with_roughness(number("Pr").or(from_shininess).unwrap_or(0.8))
            .with_metallic(number("Pm").unwrap_or(0.0))
            .with_emission(if emission_map.is_some() { Vec3::ONE } else { emission })
            .with_emission_map(emission_map)
            .with_alpha(alpha_of(opacity, colour_map.as_deref()))
            .with_colour_map(colour_map)
            .with_is_clamped(colour_statement.as_ref().is_some_and(|map| map.is_clamped))
            .with_is_two_sided(true);
        let map_from_uv = colour_statement.map_or(Affine2::IDENTITY, |map| map.map_from_uv);
        Self { material: Arc::new(material), map_from_uv }
    }
}

/// What follows `map_Kd` and its like: options such as `-s 4 4 1`, and then a path, which may have spaces.
struct MapStatement<'a> {
    path: &'a str,
    map_from_uv: Affine2,
    is_clamped: bool,
}

impl<'a> MapStatement<'a> {
    fn parse(text: &'a str) -> Self {
        let mut rest = text.trim();
        let mut scale = Vec2::ONE;
        let mut offset = Vec2::ZERO;
        let mut is_clamped = false;
        while let Some((option, after)) = first_word(rest).filter(|(word, _)| word.starts_with('-')) {
            rest = after;
            let mut numbers = Vec::new();
            while let Some((word, after)) = first_word(rest)
                && let Ok(number) = word.parse::<f32>()
            {
                numbers.push(number);
                rest = after;
            }
            match (option, numbers.as_slice()) {
                ("-s", [u, others @ ..]) => scale = Vec2::new(*u, others.first().copied().unwrap_or(1.0)),
                ("-o", [u, others @ ..]) => offset = Vec2::new(*u, others.first().copied().unwrap_or(0.0)),
                // An option with no number takes one word.
                (_, []) => {
                    let (value, after) = first_word(rest).unwrap_or(("", rest));
                    is_clamped |= option == "-clamp" && value == "on";
                    rest = after;
                }
                _ => {}
            }
        }
        Self { path: rest, map_from_uv: Affine2::from_scale_angle_translation(scale, 0.0, offset), is_clamped }
    }
}

/// The first word and what follows it, unless it is also the last.
fn first_word(text: &str) -> Option<(&str, &str)> {
    text.split_once(char::is_whitespace).map(|(word, rest)| (word, rest.trim_start()))
}
