//! The renderer that draws whole frames into memory, with no graphics driver.

use std::sync::Arc;

use enfilade_messages::Result;
use enfilade_messages::splat::PieceRef;
use fearless_simd::Level;

use crate::cpu::{CpuPass, OutputFormat};
use crate::cut::{BackendLimits, Cut};
use crate::portal_views::PortalViews;
use crate::{Frame, Picture};

/// Draws frames on the CPU, on as many threads as rayon's current pool has.
pub struct CpuRenderer {
    cut: Cut,
    pass: CpuPass,
}

/// The widest vector instructions to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Vectors {
    /// The best that the processor has.
    #[default]
    Best,
    /// No more than AVX2.
    Avx2,
    /// Only those that the program was compiled for, such as SSE2 or NEON.
    Baseline,
}

impl CpuRenderer {
    /// Makes a renderer. Fails if its threads cannot be started.
    pub fn new() -> Result<Self> {
        Self::with_vectors(Vectors::Best)
    }

    /// Makes a renderer with limited vector instructions, to measure how an older processor would fare.
    #[doc(hidden)]
    pub fn with_vectors(vectors: Vectors) -> Result<Self> {
        let mut pass = CpuPass::new()?;
        pass.level = match vectors {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Vectors::Avx2 => pass.level.as_avx2().map_or(pass.level, Level::Avx2),
            Vectors::Baseline => Level::baseline(),
            _ => pass.level,
        };
        Ok(Self { cut: Cut::default(), pass })
    }

    /// Draws a frame, and returns its sRGB pixels as opaque RGBA, in rows from the top left.
    ///
    /// The choice of levels of detail favours the last frame's, to avoid flicker. Once the renderer's buffers have
    /// grown to fit, drawing allocates nothing.
    pub fn draw(&mut self, frame: &Frame) -> &[[u8; 4]] {
        let portal_views = PortalViews::of(frame);
        self.cut.choose(frame, &portal_views, BackendLimits::MEMORY);
        self.pass.draw(
            frame,
            &portal_views,
            &self.cut,
            OutputFormat { under: frame.background.extend(1.0), is_bgra: false },
        );
        bytemuck::cast_slice(&self.pass.pixels)
    }

    /// Draws a frame independently of any earlier ones.
    pub fn picture(&mut self, frame: &Frame) -> Picture {
        self.cut.forget();
        Picture { size: frame.camera.size, pixels: self.draw(frame).iter().map(|&[r, g, b, _]| [r, g, b]).collect() }
    }

    /// How many splats the last frame had in chunks that touched the view.
    pub fn splats_in_view(&self) -> u64 {
        self.cut.splats
    }

    /// The streamed pieces that the last frame wanted, whether or not it had them, most urgent first.
    pub fn wanted(&self) -> &[Arc<PieceRef>] {
        &self.cut.wanted
    }

    /// How many more splats were in view, but were dropped, furthest first, as too many to draw at once.
    #[doc(hidden)]
    pub fn splats_left_out(&self) -> u64 {
        self.cut.left_out
    }
}
