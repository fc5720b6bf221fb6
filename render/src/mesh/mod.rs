//! Triangles, and how they and splats hide each other.
//!
//! Triangles are drawn first, with four samples to a pixel, into *mesh layers*: one of all that is solid, and one for each
//! of a pixel's three nearest transparent layers, the last of which also has any behind it. A mesh layer has a premultiplied colour
//! `C`, an opacity `a` and a depth for each pixel. A splat behind one is drawn in `C + (1 − a)·c` in place of its own
//! colour `c`, and the mesh layers over the sky are what the splats are laid on.
//! That sums to just what sorting the mesh layer in among the splats would, in either order of blending, so splats keep their
//! one sort and their one draw, and a mesh's smoothed edge has no fringe.
//!
//! A capture's floor takes shadows in the same way: its colliders are drawn into the solid mesh layer, black, and as opaque as
//! they are shaded.
//!
//! One [`Plan`] says what is to be drawn, for [the CPU](cpu) and for [the GPU](gpu) alike.

pub(crate) mod cpu;
mod floor;
pub(crate) mod gpu;
mod light_env;
mod plan;

pub(crate) use plan::Plan;

/// How many layers of transparent triangles a pixel tells apart. `mesh_layers.wgsl` and `blend.wgsl` are written for this number.
pub(crate) const TRANSPARENT_LAYERS: usize = 3;
/// A fragment with at least this share of a layer's nearness (inverse depth) joins that layer, as the back of a thick
/// pane does.
const SAME_LAYER: f32 = 0.98;
