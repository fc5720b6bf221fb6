//! The types of a Rust4D scene file. Each value is validated as it is read, while the parser still knows its line.

use enfilade_messages::hyper::{Hypershape, Rotor};
use glam::DVec4;
use serde::Deserialize;

#[derive(Deserialize)]
pub(super) struct Scene {
    pub name: String,
    pub entities: Vec<Entity>,
    #[serde(default)]
    pub gravity: Option<Within<-1000, 1000>>,
    #[serde(default)]
    pub player_spawn: Option<[Within<-10_000, 10_000>; 4]>,
}

#[derive(Deserialize)]
#[serde(rename = "EntityTemplate")]
pub(super) struct Entity {
    #[serde(default)]
    pub name: Option<String>,
    #[serde(default)]
    pub tags: Vec<String>,
    pub transform: Transform4D,
    pub shape: Shape,
    pub material: Material,
}

#[derive(Deserialize)]
pub(super) struct Transform4D {
    pub position: Vec4,
    pub rotation: Rotation,
    pub scale: Size,
}

#[derive(Deserialize)]
pub(super) struct Material {
    pub base_color: [Within<0, 1>; 4],
}

type Coordinate = Within<-1_000_000, 1_000_000>;

#[derive(Deserialize)]
pub(super) struct Vec4 {
    x: Coordinate,
    y: Coordinate,
    z: Coordinate,
    w: Coordinate,
}

impl From<Vec4> for DVec4 {
    fn from(Vec4 { x, y, z, w }: Vec4) -> Self {
        [x, y, z, w].map(f64::from).into()
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Within<const LEAST: i32, const MOST: i32>(f64);

impl<const LEAST: i32, const MOST: i32> TryFrom<f64> for Within<LEAST, MOST> {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        let is_within = (f64::from(LEAST)..=f64::from(MOST)).contains(&number);
        is_within
            .then_some(Self(number))
            .ok_or_else(|| format!("expected a number from {LEAST} to {MOST}, not {number},"))
    }
}

impl<const LEAST: i32, const MOST: i32> From<Within<LEAST, MOST>> for f64 {
    fn from(number: Within<LEAST, MOST>) -> Self {
        number.0
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Size(f64);

impl TryFrom<f64> for Size {
    type Error = String;

    fn try_from(size: f64) -> Result<Self, String> {
        (1e-4..=1e5)
            .contains(&size)
            .then_some(Self(size))
            .ok_or_else(|| format!("expected a size from 0.0001 to 100000, not {size},"))
    }
}

impl From<Size> for f64 {
    fn from(size: Size) -> Self {
        size.0
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Rotor")]
pub(super) struct Rotation(pub Rotor);

impl TryFrom<Rotor> for Rotation {
    type Error = &'static str;

    fn try_from(rotor: Rotor) -> Result<Self, &'static str> {
        rotor.normalised().map(Self).ok_or("this rotor is no rotation (for none, write s: 1.0 and the rest 0.0)")
    }
}

#[derive(Deserialize)]
#[serde(try_from = "ShapeTemplate")]
pub(super) struct Shape {
    pub kind: Hypershape,
    pub detail: u32,
    /// The scale that takes Enfilade's shape, which is 1 across, to this one.
    pub size: DVec4,
    /// For a floor, where the top of its collider is.
    pub floor_level: Option<f64>,
}

/// Rust4D has an internally tagged enum here, which RON has no syntax for.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ShapeTemplate {
    r#type: String,
    size: Option<Size>,
    radius: Option<Size>,
    circumradius: Option<Size>,
    half_height: Option<Size>,
    half_size: Option<Size>,
    radius_xy: Option<Size>,
    radius_zw: Option<Size>,
    cell_size: Option<Size>,
    thickness: Option<Within<0, 100_000>>,
    y: Option<Coordinate>,
    subdivisions: Option<u32>,
    segments: Option<u32>,
}

impl TryFrom<ShapeTemplate> for Shape {
    type Error = String;

    fn try_from(written: ShapeTemplate) -> Result<Self, String> {
        const THINNEST: f64 = 1e-3;
        let name = &written.r#type;
        let names = Hypershape::ALL.map(|kind| format!("{kind:?}"));
        let known = names.iter().position(|known| known.eq_ignore_ascii_case(name)).ok_or_else(|| {
            format!(
                "there is no shape {name:?} ({}), in the shape that ends",
                crate::parse::suggest(name, names.iter().map(String::as_str))
            )
        })?;
        let lacks = |field: &str| format!("`{field}` is missing from the {name} that ends");
        macro_rules! need {
            ($field:ident) => {
                f64::from(written.$field.ok_or_else(|| lacks(stringify!($field)))?)
            };
        }
        let pairs = |xy: f64, zw: f64| DVec4::new(xy, xy, zw, zw);
        let kind = Hypershape::ALL[known];
        let refinements = written.subdivisions.unwrap_or(2);
        let sides = written.segments.unwrap_or(24);
        let (half_size, detail) = match kind {
            Hypershape::Tesseract => (DVec4::splat(need!(size) / 2.0), 0),
            Hypershape::Hyperplane => {
                let half_size =
                    DVec4::new(need!(size), need!(thickness).max(THINNEST) / 2.0, need!(size), need!(cell_size));
                (half_size, written.subdivisions.ok_or_else(|| lacks("subdivisions"))?)
            }
            Hypershape::Hypersphere => (DVec4::splat(need!(radius)), refinements),
            Hypershape::Spherinder => (DVec4::splat(need!(radius)).with_w(need!(half_height)), refinements),
            Hypershape::Cubinder => (pairs(need!(radius), need!(half_size)), sides),
            Hypershape::Duocylinder => (pairs(need!(radius_xy), need!(radius_zw)), sides),
            _ => (DVec4::splat(need!(circumradius)), 0),
        };
        let (least, most) = kind.details().1.into_inner();
        if !(least..=most).contains(&detail) {
            return Err(format!(
                "subdivisions or segments must be from {least} to {most}, not {detail}, in the {name} that ends"
            ));
        }
        let floor_level = if kind == Hypershape::Hyperplane { Some(need!(y)) } else { None };
        Ok(Self { kind, detail, size: 2.0 * half_size, floor_level })
    }
}
