// One triangle over the whole picture: each veil's samples become one, and both are laid over the sky.

@group(1) @binding(0) var solid_colours: texture_multisampled_2d<f32>;
@group(1) @binding(1) var solid_nearness: texture_multisampled_2d<f32>;
@group(1) @binding(2) var sheer_colours: texture_multisampled_2d<f32>;
@group(1) @binding(3) var sheer_nearness: texture_multisampled_2d<f32>;

struct Cover {
    @location(0) under: vec4f,
    // The packed colour and the depth key of each.
    @location(1) veils: vec4u,
}

@vertex
fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn shade(@builtin(position) position: vec4f) -> Cover {
    let pixel = vec2u(position.xy);
    var solid = vec4f();
    var sheer = vec4f();
    var nearness = vec2f(1e-30);
    for (var index = 0; index < 4; index++) {
        solid += textureLoad(solid_colours, pixel, index) / 4.0;
        sheer += textureLoad(sheer_colours, pixel, index) / 4.0;
        nearness = max(nearness, vec2f(textureLoad(solid_nearness, pixel, index).x, textureLoad(sheer_nearness, pixel, index).x));
    }
    // As `solid_key` of `projection.rs`.
    let keys = (bitcast<vec2u>(max(1.0 / nearness, vec2f(lens.near))) - bitcast<u32>(lens.near)) >> vec2u(4u);
    let ray = vec3f((position.xy - lens.centre) / lens.focal, 1.0);
    let under = sheer + (1.0 - sheer.a) * (solid + (1.0 - solid.a) * sky_along(view_along(ray), ray));
    return Cover(under, vec4u(pack4x8unorm(solid), keys.x, pack4x8unorm(sheer), keys.y));
}
