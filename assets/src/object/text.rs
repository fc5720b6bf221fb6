//! The object type `text`. cosmic-text shapes it, in any script and either direction, and it is drawn once into a
//! texture.

use std::sync::Arc;

use cosmic_text::{Align, Attrs, Buffer, Color, Family, FontSystem, Metrics, Shaping, SwashCache, fontdb};
use enfilade_messages::definition::{Colour, Starter};
use enfilade_messages::furnishing::Form;
use enfilade_messages::model::Texture;
use enfilade_messages::{Code, Problem, Result};
use glam::{IVec2, UVec2, Vec2, Vec4};
use serde::Deserialize;

use super::flat::Image;
use super::{Kit, ObjectType, within};
use crate::limits::{self, MAX_MODEL_BYTES};

const MAX_CHARS: usize = 4000;
/// The resolution of text, which is lowered if a side of the picture would exceed `MAX_SIDE_PIXELS`.
const PIXELS_PER_EM: f32 = 72.0;
const MAX_SIDE_PIXELS: f32 = 2048.0;
const LINE_HEIGHT_EMS: f32 = 1.3;
const MARGIN_EMS: f32 = 0.4;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Text {
    text: String,
    /// The size of an em, in metres.
    size: Option<f32>,
    /// The width at which lines wrap, in metres.
    width: Option<f32>,
    #[serde(default)]
    align: Alignment,
    #[serde(rename = "color", alias = "colour")]
    colour: Option<Colour>,
    background: Option<Colour>,
    #[serde(default)]
    fonts: Vec<String>,
    #[serde(default)]
    face_camera: bool,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Alignment {
    Left,
    #[default]
    #[serde(alias = "centre")]
    Center,
    Right,
}

impl ObjectType for Text {
    fn starter() -> Starter {
        Starter::default()
            .offering("text", "")
            .offering("size", 0.15)
            .offering("width", 2.0)
            .offering("color", "#ffffff")
            .offering("background", "#000000")
            .offering("faceCamera", true)
    }

    fn load(self, kit: &mut Kit<'_>) -> Result<Form> {
        let em = self.size.unwrap_or(0.15);
        within("size", em, 1e-3..=1e3)?;
        within("width", self.width.unwrap_or(em), em..=1e4 * em)?;
        if self.text.chars().count() > MAX_CHARS {
            return Err(Problem::new(Code::TooLarge, format!("it may have {MAX_CHARS} characters at most")).at("text"));
        }
        let mut typesetter = Typesetter::new(&self, kit)?;
        let wrap = self.width.map(|width| width / em);
        let mut layout = typesetter.lay_out(PIXELS_PER_EM, wrap);
        if kit.library().catalogue.has_system_fonts && !missing_chars(&layout).is_empty() {
            typesetter.add_system_fonts();
            layout = typesetter.lay_out(PIXELS_PER_EM, wrap);
        }
        if let missing_chars @ [_, ..] = missing_chars(&layout).as_slice() {
            let some = String::from_iter(missing_chars.iter().take(8));
            kit.note(format!("no font has {some:?}, so boxes stand in; name one that does in \"fonts\""));
        }
        let widest = layout.layout_runs().map(|line| line.line_w).fold(0.0, f32::max) / PIXELS_PER_EM;
        let ems = Vec2::new(wrap.unwrap_or(widest + 0.05), LINE_HEIGHT_EMS * layout.layout_runs().count() as f32);
        let pixels_per_em = PIXELS_PER_EM.min(MAX_SIDE_PIXELS / (ems.max_element() + 2.0 * MARGIN_EMS));
        let picture = typesetter.draw(pixels_per_em, ems);
        let model = Image { width: None, height: Some((ems.y + 2.0 * MARGIN_EMS) * em) }.showing(picture)?;
        Ok(if self.face_camera { Form::Sprite(model) } else { Form::Model(model) })
    }
}

struct Typesetter<'a> {
    text: &'a Text,
    fonts: FontSystem,
    family: String,
}

impl<'a> Typesetter<'a> {
    fn new(text: &'a Text, kit: &mut Kit<'_>) -> Result<Self> {
        let mut fonts = fontdb::Database::new();
        for url in &text.fonts {
            let read = |file: crate::source::Blob| {
                limits::file_size(file.size(), MAX_MODEL_BYTES, "a font").and_then(|()| file.read_all())
            };
            match kit
                .library()
                .first_of(url, &[])
                .and_then(read)
                .map(|bytes| fonts.load_font_source(fontdb::Source::Binary(Arc::new(bytes))))
            {
                Ok(faces) if faces.is_empty() => {
                    kit.library().files.doubt(url);
                    kit.note(format!("{url} is left out: it is not a TrueType or OpenType font"))
                }
                Ok(_) => {}
                Err(problem) if problem.code.may_pass() => return Err(problem),
                Err(problem) => {
                    kit.library().files.doubt(url);
                    kit.note(format!("the font {url} is left out: {}", problem.message));
                }
            }
        }
        for bytes in [epaint_default_fonts::UBUNTU_LIGHT, epaint_default_fonts::HACK_REGULAR] {
            fonts.load_font_source(fontdb::Source::Binary(Arc::new(bytes)));
        }
        let family =
            fonts.faces().flat_map(|face| &face.families).next().map(|(name, _)| name.clone()).unwrap_or_default();
        Ok(Self { text, fonts: FontSystem::new_with_locale_and_db("en".to_owned(), fonts), family })
    }

    fn add_system_fonts(&mut self) {
        let mut fonts = self.fonts.db().clone();
        fonts.load_system_fonts();
        self.fonts = FontSystem::new_with_locale_and_db("en".to_owned(), fonts);
    }

    fn lay_out(&mut self, pixels_per_em: f32, wrap_ems: Option<f32>) -> Buffer {
        let align = match self.text.align {
            Alignment::Left => Align::Left,
            Alignment::Center => Align::Center,
            Alignment::Right => Align::Right,
        };
        let weight = self.fonts.db().faces().next().map(|face| face.weight).unwrap_or_default();
        let mut buffer = Buffer::new_empty(Metrics::relative(pixels_per_em, LINE_HEIGHT_EMS));
        buffer.set_size(wrap_ems.map(|ems| ems * pixels_per_em), None);
        buffer.set_text(
            &self.text.text,
            &Attrs::new().family(Family::Name(&self.family)).weight(weight),
            Shaping::Advanced,
            Some(align),
        );
        buffer.shape_until_scroll(&mut self.fonts, false);
        buffer
    }

    fn draw(&mut self, pixels_per_em: f32, ems: Vec2) -> Arc<Texture> {
        let size = ((ems + 2.0 * MARGIN_EMS) * pixels_per_em).ceil().as_uvec2().max(UVec2::ONE);
        let bytes = |colour: Colour, opacity| (colour.0.extend(opacity) * 255.0).round();
        let foreground = bytes(self.text.colour.unwrap_or(Colour::WHITE), 1.0);
        // Transparent texels have the text's colour, so that filtering darkens no edge.
        let background = self.text.background.map_or(foreground.with_w(0.0), |colour| bytes(colour, 1.0));
        let mut texels = vec![background.as_u8vec4().to_array(); size.element_product() as usize];
        let [r, g, b, _] = foreground.as_u8vec4().into();
        let mut buffer = self.lay_out(pixels_per_em, Some(ems.x));
        buffer.draw(&mut self.fonts, &mut SwashCache::new(), Color::rgb(r, g, b), |x, y, _, _, colour| {
            let at = (IVec2::new(x, y) + (MARGIN_EMS * pixels_per_em) as i32).as_uvec2();
            if at.cmplt(size).all() {
                let texel = &mut texels[(at.y * size.x + at.x) as usize];
                let colour = Vec4::from(colour.as_rgba().map(f32::from));
                *texel = Vec4::from(texel.map(f32::from))
                    .lerp(colour.with_w(255.0), colour.w / 255.0)
                    .round()
                    .as_u8vec4()
                    .into();
            }
        });
        Texture::new(size, texels).with_levels().into()
    }
}

/// The characters that no font has.
fn missing_chars(buffer: &Buffer) -> Vec<char> {
    let of_line = |line: cosmic_text::LayoutRun<'_>| {
        let boxes = line.glyphs.iter().filter(|glyph| glyph.glyph_id == 0);
        Vec::from_iter(
            boxes.filter_map(|glyph| line.text.get(glyph.start..)?.chars().next()).filter(|c| !c.is_whitespace()),
        )
    };
    buffer.layout_runs().flat_map(of_line).collect()
}

/// An installed font that has a character: its name, its file, and the index of its face there.
pub fn system_font_with(character: &str) -> Option<(String, Vec<u8>, u32)> {
    let mut fonts = FontSystem::new();
    let mut buffer = Buffer::new_empty(Metrics::relative(PIXELS_PER_EM, LINE_HEIGHT_EMS));
    buffer.set_text(character, &Attrs::new(), Shaping::Advanced, None);
    buffer.shape_until_scroll(&mut fonts, false);
    let face = buffer.layout_runs().flat_map(|line| line.glyphs).find(|glyph| glyph.glyph_id != 0)?.font_id;
    let name = fonts.db().face(face)?.post_script_name.clone();
    fonts.db().with_face_data(face, |bytes, index| (name, bytes.to_vec(), index))
}
