//! Transfers an object's asset: its form, its picture or its sound.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::UVec2;
use serde::{Deserialize, Serialize};

use super::{Reader, Transfer, Writer, mismatch};
use crate::Result;
use crate::furnishing::{Asset, Form, Light, Particles, Payload};
use crate::hyper::Hypermesh;
use crate::model::{Material, Mesh, Model, Part, Texture};

impl Transfer for Asset {
    fn write(&self, out: &mut Writer<'_>) {
        out.value(self);
        self.payload.write(out);
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        let asset = from.value()?;
        Ok(Self { payload: Transfer::read(from)?, ..asset })
    }
}

/// A variant of [`Payload`] or of [`Form`], with those of its fields that are plain data.
#[derive(Serialize, Deserialize)]
enum PayloadKind {
    Model,
    /// A video's screen, with the video's URL.
    Screen(String),
    Sprite,
    Splats,
    Hypersolid,
    Light(Light),
    Particles(Particles),
    Picture,
    Sound,
}

impl Transfer for Payload {
    fn write(&self, out: &mut Writer<'_>) {
        match self {
            Self::Form(Form::Model(model)) => {
                out.value(&PayloadKind::Model);
                model.write(out);
            }
            Self::Form(Form::Screen(model, video)) => {
                out.value(&video.url().map_or(PayloadKind::Model, |url| PayloadKind::Screen(url.to_owned())));
                model.write(out);
            }
            Self::Form(Form::Sprite(model)) => {
                out.value(&PayloadKind::Sprite);
                model.write(out);
            }
            Self::Form(Form::Splats(lod_tree)) => {
                out.value(&PayloadKind::Splats);
                lod_tree.write(out);
            }
            Self::Form(Form::Hypersolid(mesh, material)) => {
                out.value(&PayloadKind::Hypersolid);
                mesh.write(out);
                write_materials(std::slice::from_ref(material), out);
            }
            Self::Form(Form::Light(light)) => out.value(&PayloadKind::Light(*light)),
            Self::Form(Form::Particles(model, particles)) => {
                out.value(&PayloadKind::Particles(*particles));
                model.write(out);
            }
            Self::Picture(picture) => {
                out.value(&PayloadKind::Picture);
                picture.write(out);
            }
            Self::Sound(bytes) => {
                out.value(&PayloadKind::Sound);
                out.array(bytes);
            }
        }
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        Ok(Self::Form(match from.value()? {
            PayloadKind::Model => Form::Model(Transfer::read(from)?),
            PayloadKind::Screen(url) => Form::Screen(Transfer::read(from)?, from.0.video(url)),
            PayloadKind::Sprite => Form::Sprite(Transfer::read(from)?),
            PayloadKind::Splats => Form::Splats(Transfer::read(from)?),
            PayloadKind::Hypersolid => {
                Form::Hypersolid(Transfer::read(from)?, read_materials(from)?.pop().ok_or_else(mismatch)?)
            }
            PayloadKind::Light(light) => Form::Light(light),
            PayloadKind::Particles(particles) => Form::Particles(Transfer::read(from)?, particles),
            PayloadKind::Picture => return Transfer::read(from).map(Self::Picture),
            PayloadKind::Sound => return Ok(Self::Sound(from.array::<u8>()?.into())),
        }))
    }
}

impl Transfer for Model {
    fn write(&self, out: &mut Writer<'_>) {
        let mut meshes = Distinct::default();
        let mut materials = Distinct::default();
        let by_index = |Part { mesh, material, node, skin }: &Part| {
            (meshes.index_of(mesh), materials.index_of(material), *node, *skin)
        };
        out.value(&Vec::from_iter(self.parts().iter().map(by_index)));
        out.value(self.rig());
        out.list(&meshes.items);
        write_materials(&materials.items, out);
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        let parts: Vec<(usize, usize, usize, Option<usize>)> = from.value()?;
        let rig = from.value()?;
        let meshes = from.list()?;
        let materials = read_materials(from)?;
        let part = |(mesh, material, node, skin)| {
            Ok(Part { mesh: shared(&meshes, mesh)?, material: shared(&materials, material)?, node, skin })
        };
        Self::new(parts.into_iter().map(part).collect::<Result<_>>()?, rig)
    }
}

impl Transfer for Mesh {
    fn write(&self, out: &mut Writer<'_>) {
        out.array(self.vertices());
        out.array(self.triangles());
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        Self::new(from.array()?, from.array()?)
    }
}

impl Transfer for Hypermesh {
    fn write(&self, out: &mut Writer<'_>) {
        out.array(self.corners());
        out.array(self.cells());
        out.value(&self.light_cells);
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        let mut mesh = Self::new(from.array()?, from.array()?)?;
        mesh.light_cells = from.value()?;
        Ok(mesh)
    }
}

impl Transfer for Texture {
    fn write(&self, out: &mut Writer<'_>) {
        let Self { levels, is_pixelated } = self;
        out.value(&(Vec::from_iter(levels.iter().map(|(size, _)| size)), is_pixelated));
        for (_, texels) in levels {
            out.array(texels);
        }
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        let (sizes, is_pixelated): (Vec<UVec2>, bool) = from.value()?;
        let levels = sizes.into_iter().map(|size| Ok((size, from.array()?))).collect::<Result<_>>()?;
        Ok(Self { levels, is_pixelated })
    }
}

/// Writes some materials, and each texture only once, however many of them have it.
fn write_materials(materials: &[Arc<Material>], out: &mut Writer<'_>) {
    let mut textures = Distinct::default();
    let by_index = |material: &Arc<Material>| {
        let mut bare = Material::clone(material);
        let maps = maps_of(&mut bare).map(|map| map.take().map(|texture| textures.index_of(&texture)));
        (bare, maps)
    };
    out.value(&Vec::from_iter(materials.iter().map(by_index)));
    out.list(&textures.items);
}

fn read_materials(from: &mut Reader<'_>) -> Result<Vec<Arc<Material>>> {
    let bare: Vec<(Material, [Option<usize>; 5])> = from.value()?;
    let textures = from.list()?;
    let mut materials = Vec::new();
    for (mut material, indices) in bare {
        for (map, index) in maps_of(&mut material).into_iter().zip(indices) {
            *map = index.map(|index| shared(&textures, index)).transpose()?;
        }
        materials.push(Arc::new(material));
    }
    Ok(materials)
}

/// The fields of a material that serde skips.
fn maps_of(material: &mut Material) -> [&mut Option<Arc<Texture>>; 5] {
    let Material { colour_map, surface_map, normal_map, emission_map, occlusion_map, .. } = material;
    [colour_map, surface_map, normal_map, emission_map, occlusion_map]
}

fn shared<T>(items: &[Arc<T>], index: usize) -> Result<Arc<T>> {
    items.get(index).cloned().ok_or_else(mismatch)
}

/// Numbers shared values by their addresses.
struct Distinct<T> {
    items: Vec<Arc<T>>,
    indices: BTreeMap<*const T, usize>,
}

impl<T> Default for Distinct<T> {
    fn default() -> Self {
        Self { items: Vec::new(), indices: BTreeMap::new() }
    }
}

impl<T> Distinct<T> {
    fn index_of(&mut self, item: &Arc<T>) -> usize {
        *self.indices.entry(Arc::as_ptr(item)).or_insert_with(|| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }
}
