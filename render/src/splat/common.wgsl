// Definitions that the splat shaders share. Each shader is compiled with this file in front of it.

const SLOTS_PER_ROW = 4096u;
const QUADS_PER_INSTANCE = 128u;
// The key of a slot whose splat does not show.
const CULLED = 0xffffffffu;
const MIN_ALPHA = 1.0 / 255.0;
const MAX_ALPHA = 0.99;

// The arguments of the indirect draw, then how many splats it is for.
struct DrawArgs {
    index_count: u32,
    instance_count: u32,
    first_index: u32,
    base_vertex: i32,
    first_instance: u32,
    splat_count: u32,
}

fn texel_of(slot: u32) -> vec2u {
    return vec2u(slot % SLOTS_PER_ROW, slot / SLOTS_PER_ROW);
}

// How many standard deviations from its centre a splat fades below `MIN_ALPHA`.
fn reach_of(opacity: f32) -> f32 {
    return sqrt(max(0.0, 2.0 * log(opacity / MIN_ALPHA)));
}

// A footprint's axes are stored as halves, times this, so that those of a sub-pixel splat are not subnormal.
const AXIS_SCALE = 16.0;
