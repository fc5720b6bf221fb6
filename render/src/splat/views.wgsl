// Writes the number of the view that each pixel belongs to, with one triangle that covers the whole picture.

// The focal lengths, then the principal point.
@group(0) @binding(0) var<uniform> intrinsics: vec4f;

@vertex
fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn shade(@builtin(position) pixel: vec4f) -> @location(0) u32 {
    return view_along(vec3f((pixel.xy - intrinsics.zw) / intrinsics.xy, 1.0));
}
