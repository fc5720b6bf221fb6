//! The `.splat` encoder.

use std::io::{self, Write};

use enfilade_assets::format::Batch;

use super::{Encoder, byte};

pub(super) struct DotSplat;

impl Encoder for DotSplat {
    fn write(&mut self, batch: &Batch, out: &mut dyn Write) -> io::Result<()> {
        let mut bytes = Vec::with_capacity(32 * batch.splats().len());
        for splat in batch.splats() {
            let [x, y, z, w] = splat.rotation.to_array();
            bytes.extend([splat.position, splat.scale].iter().flat_map(|v| v.to_array()).flat_map(f32::to_le_bytes));
            bytes.extend(splat.colour().extend(splat.opacity).to_array().map(|value| byte(255.0 * value)));
            bytes.extend([w, x, y, z].map(|component| byte(128.0 * component + 128.0)));
        }
        out.write_all(&bytes)
    }
}
