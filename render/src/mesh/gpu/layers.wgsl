// Definitions that the shaders of the mesh layers share.

// A transparent triangle's part of one pixel. `lists.rs` knows its size.
struct Fragment {
    // The depth key, above a bit for each of the pixel's four samples that the fragment covers.
    key_and_samples: u32,
    // Of two coplanar fragments, the one of lower rank is in front.
    rank: u32,
    // The premultiplied colour, with 16 bits to a channel.
    red_green: u32,
    blue_alpha: u32,
    // The index of the pixel's next fragment, counted from 1, or 0 at the end of the list.
    next: u32,
}

// `lists.rs` knows this layout.
struct Counts {
    // The fragments of this band, including any that there was no room for.
    fragments: atomic<u32>,
    // The layers that the band's pixels have taken.
    layers: atomic<u32>,
    // The most fragments that any band of the frame has had.
    most_fragments: atomic<u32>,
}

// The depth key of an inverse depth, as `depth_key` of `projection.rs` gives it. A nearness of 0 is behind every splat.
fn depth_key(nearness: f32, near: f32) -> u32 {
    let depth = max(1.0 / max(nearness, 1e-30), near);
    return (bitcast<u32>(depth) - bitcast<u32>(near)) >> 4u;
}

// The index of a pixel's list. A band has a list for each of its pixels, and all bands but the last are of one height.
fn list_of(pixel: vec2u, width: f32, lists: u32) -> u32 {
    return (pixel.y * u32(width) + pixel.x) % lists;
}
