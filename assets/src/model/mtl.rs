//! Converts the MTL materials of an OBJ model.

use std::sync::Arc;

use enfilade_messages::model::{Alpha, Material, Texture, Wrap};
use glam::{Affine2, Vec2, Vec3};

use super::merge::{MaskChannel, PlacedMap};
use super::{MapSource, ModelLoader, UvLayout, alpha_of};

/// A material, and the texture coordinates that its meshes must have.
#[derive(Clone)]
pub(super) struct ObjMaterial {
    pub material: Arc<Material>,
    pub layout: UvLayout<()>,
}

impl ObjMaterial {
    /// Returns a matt white material.
    pub(super) fn untextured() -> Self {
        Self { material: Arc::new(Material::default().with_is_two_sided(true)), layout: layout_for(None) }
    }

    pub(super) fn read(definition: &tobj::Material, loader: &mut ModelLoader<'_>) -> Self {
        let other = |key: &str| definition.unknown_param.get(key);
        let number = |key: &str| other(key).and_then(|text| text.trim().parse::<f32>().ok());
        let statements = [
            definition.diffuse_texture.as_ref(),
            definition.dissolve_texture.as_ref(),
            other("map_Ke"),
            other("norm").or(definition.normal_texture.as_ref()),
            other("map_Pr"),
            other("map_Pm"),
        ]
        .map(|text| text.map(|text| MapStatement::parse(text)));
        let [colour_map, mask, emission_map, bump_map, roughness_map, metal_map] = statements.each_ref().map(|map| {
            let MapStatement { path, source, .. } = map.as_ref()?;
            Some(PlacedMap { texture: loader.texture_at(path, Texture::LARGEST)?, source: source.clone() })
        });
        let [colour_statement, _, _, bump_statement, ..] = statements;

        // Beside a map, Blender and Maya write a grey or a black that they do not use. Any other colour is a tint.
        let is_used = |colour: &Vec3| colour_map.is_none() || colour.min_element() != colour.max_element();
        let colour = definition.diffuse.map(Vec3::from).filter(is_used).unwrap_or(Vec3::ONE);
        let opacity = opacity_of(definition);
        let colour_map = loader.masked(colour_map, mask.as_ref(), MaskChannel::Brightness);
        let first = colour_map.as_ref().map(|map| &map.source).or(colour_statement.as_ref().map(|map| &map.source));
        let mut layout = layout_for(first);
        let mut coordinates_of =
            |map: &Option<PlacedMap<()>>| map.as_ref().and_then(|map| layout.add(&map.source)).unwrap_or_default();
        let colour_map = colour_map.map(|map| map.texture);
        let is_blended = mask.is_some() && colour_map.as_ref().is_some_and(|map| !map.is_opaque());
        let normal_map = bump_map.as_ref().and_then(|map| loader.normal_map(map.texture.clone()));
        let surface_map =
            loader.merge("roughness and metalness", [roughness_map.as_ref(), metal_map.as_ref()], |[rough, metal]| {
                [0, rough[1], metal[1], u8::MAX]
            });
        let emission = definition.emissive.map_or(Vec3::ZERO, Vec3::from);
        // Blender writes 1000 (1 − roughness)², unless it is asked for the PBR statements.
        let from_shininess = definition.shininess.map(|shininess| 1.0 - (shininess / 1000.0).clamp(0.0, 1.0).sqrt());
        let material = Material::default()
            .with_colour(colour.extend(opacity))
            .with_roughness(roughness_map.map(|_| 1.0).or(number("Pr")).or(from_shininess).unwrap_or(0.8))
            .with_metallic(metal_map.map(|_| 1.0).or(number("Pm")).unwrap_or(0.0))
            .with_surface_map_coordinates(coordinates_of(&surface_map))
            .with_surface_map(surface_map.map(|map| map.texture))
            .with_normal_map(normal_map)
            .with_normal_map_coordinates(coordinates_of(&bump_map))
            .with_normal_scale(bump_statement.map_or(1.0, |map| map.bump_scale))
            .with_emission(if emission_map.is_some() { Vec3::ONE } else { emission })
            .with_emission_map_coordinates(coordinates_of(&emission_map))
            .with_emission_map(emission_map.map(|map| map.texture))
            .with_alpha(if is_blended { Alpha::Blend } else { alpha_of(opacity, colour_map.as_deref()) })
            .with_colour_map(colour_map)
            .with_wrap(layout.first.wrap)
            .with_is_two_sided(true);
        Self { material: Arc::new(material), layout }
    }
}

fn layout_for(first: Option<&MapSource<()>>) -> UvLayout<()> {
    UvLayout::new(first.cloned().unwrap_or(MapSource::with_v_up((), Affine2::IDENTITY)))
}

fn opacity_of(definition: &tobj::Material) -> f32 {
    /// The least opacity of glass, which keeps it visible.
    const MIN_GLASS_OPACITY: f32 = 0.08;
    let mean_of = |key: &str| {
        let numbers = Vec::from_iter(definition.unknown_param.get(key)?.split_whitespace().flat_map(str::parse::<f32>));
        Some(numbers.iter().sum::<f32>() / numbers.len() as f32).filter(|mean| mean.is_finite())
    };
    // MeshLab and OpenMVS write `Tr 1` for what is opaque, and Maya writes `Tf 1 1 1` with model 4.
    let transparency = mean_of("Tr").filter(|&transparency| transparency < 1.0);
    let filter = mean_of("Tf").filter(|_| matches!(definition.illumination_model, Some(6 | 7 | 9)));
    let from_filter = filter.map(|passed| (1.0 - passed).max(MIN_GLASS_OPACITY));
    definition.dissolve.or(transparency.map(|transparency| 1.0 - transparency)).or(from_filter).unwrap_or(1.0)
}

/// Rewrites an MTL file into the forms that tobj reads: a colour has three numbers, and an opacity no option.
pub(super) fn normalise(text: &str) -> String {
    let normalise_line = |line: &str| match Vec::from_iter(line.split_whitespace().take_while(|it| *it != "#"))[..] {
        [key @ ("Ka" | "Kd" | "Ks" | "Ke"), grey] => format!("{key} {grey} {grey} {grey}\n"),
        ["Ka" | "Kd" | "Ks" | "Ke", red, green, blue, ..] if [red, green, blue].iter().all(is_number) => {
            format!("{line}\n")
        }
        // These are spectra and CIE XYZ colours, or are damaged.
        ["Ka" | "Kd" | "Ks" | "Ke", ..] => String::new(),
        ["d", "-halo", opacity] => format!("d {opacity}\n"),
        _ => format!("{}\n", line.split(" # ").next().unwrap_or(line)),
    };
    text.lines().map(normalise_line).collect()
}

fn is_number(word: &&str) -> bool {
    word.parse::<f32>().is_ok()
}

/// The options of a map. Maya writes them after the path.
const MAP_OPTIONS: [&str; 13] =
    ["-blendu", "-blendv", "-bm", "-boost", "-cc", "-clamp", "-imfchan", "-mm", "-o", "-s", "-t", "-texres", "-type"];

/// What follows `map_Kd` and its like: a path, which may have spaces, and options such as `-s 4 4 1`.
struct MapStatement<'a> {
    path: &'a str,
    source: MapSource<()>,
    bump_scale: f32,
}

impl<'a> MapStatement<'a> {
    fn parse(text: &'a str) -> Self {
        let mut scale = Vec2::ONE;
        let mut offset = Vec2::ZERO;
        let mut bump_scale = 1.0;
        let mut wrap = Wrap::Repeat;
        // Reads the options that a text begins with, and returns the rest.
        let mut read_options = |mut rest: &'a str| {
            while let (option, after) = first_word(rest)
                && MAP_OPTIONS.contains(&option)
            {
                rest = after;
                let mut numbers = Vec::new();
                while let (word, after) = first_word(rest)
                    && let Ok(number) = word.parse::<f32>()
                {
                    numbers.push(number);
                    rest = after;
                }
                match (option, numbers.as_slice()) {
                    ("-s", [u, others @ ..]) => scale = Vec2::new(*u, others.first().copied().unwrap_or(1.0)),
                    ("-o", [u, others @ ..]) => offset = Vec2::new(*u, others.first().copied().unwrap_or(0.0)),
                    ("-bm", [scale, ..]) if scale.is_finite() => bump_scale = *scale,
                    // An option with no number takes one word.
                    (_, []) => {
                        let (value, after) = first_word(rest);
                        if (option, value) == ("-clamp", "on") {
                            wrap = Wrap::Clamp;
                        }
                        rest = after;
                    }
                    _ => {}
                }
            }
            rest
        };
        let rest = read_options(text.trim());
        let mut word_starts = rest.match_indices([' ', '\t']).map(|(space, _)| space + 1);
        let path_end =
            word_starts.find(|&start| MAP_OPTIONS.contains(&first_word(&rest[start..]).0)).unwrap_or(rest.len());
        read_options(&rest[path_end..]);
        let transform = Affine2::from_scale_angle_translation(scale, 0.0, offset);
        let source = MapSource { wrap: [wrap; 2], ..MapSource::with_v_up((), transform) };
        Self { path: rest[..path_end].trim_end(), source, bump_scale }
    }
}

/// The first word, and what follows it.
fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}
