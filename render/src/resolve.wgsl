// Composites the premultiplied splat layer over the background, with one triangle that covers the whole target.

struct Background {
    colour: vec3f,
    // 1 if the target encodes what is written to it, so that it must be given linear light.
    is_linear: f32,
}

@group(0) @binding(0) var layer: texture_2d<f32>;
@group(0) @binding(1) var bilinear: sampler;
@group(0) @binding(2) var<uniform> background: Background;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn corner(@builtin(vertex_index) index: u32) -> Corner {
    let uv = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0;
    return Corner(vec4f(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0, 1.0), uv);
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4f {
    let splats = textureSampleLevel(layer, bilinear, corner.uv, 0.0);
    let encoded = saturate(splats.rgb + (1.0 - splats.a) * background.colour);
    let light = select(pow((encoded + 0.055) / 1.055, vec3f(2.4)), encoded / 12.92, encoded <= vec3f(0.04045));
    return vec4f(select(encoded, light, background.is_linear > 0.5), 1.0);
}
