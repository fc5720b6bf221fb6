//! Triangles, and how they and splats hide each other.
//!
//! Triangles are drawn first, with four samples to a pixel, into *mesh layers*: one of all that is solid, and one for each
//! transparent surface in front of that. A mesh layer has a premultiplied colour `C`, an opacity `a` and a depth for each
//! pixel. A splat behind one is drawn in `C + (1 − a)·c` in place of its own colour `c`, and the mesh layers over the sky
//! are what the splats are laid on. That sums to just what sorting the mesh layer in among the splats would, in either
//! order of blending, so splats keep their one sort and their one draw, and a mesh's smoothed edge has no fringe.
//!
//! Transparent fragments go into an A-buffer: a list for each pixel, of any length. Each list is sorted and composited
//! front to back, so a transparent layer's colour includes all the layers in front of it, and a splat needs only the
//! last one that it is behind.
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

/// Transparent fragments whose depth keys differ by no more than this, which is about 0.01% of their depth, are taken
/// to be coplanar. They are blended in order of rank, since rounding would otherwise order them anew at each pixel.
const COPLANAR_KEYS: u32 = 64;
/// A transparent fragment's nearness (inverse depth) is its plane's at the pixel's middle, which orders parallel
/// surfaces rightly whichever samples they cover. It is kept within this share of the nearest covered sample's, since
/// the middle may be far outside a triangle that is seen edge on.
const MAX_EXTRAPOLATION: f32 = 0.01;
/// A pixel's layers end once none of its samples lets more light through than this, which is half a step of a byte.
const MIN_TRANSMITTANCE: f32 = 0.002;
