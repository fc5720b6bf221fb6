// A full-screen pass that resolves each mesh layer's samples, and composites the layers over the sky.

@group(1) @binding(0) var solid_colours: texture_multisampled_2d<f32>;
@group(1) @binding(1) var solid_nearness: texture_multisampled_2d<f32>;
// The transparent layers, nearest first.
@group(1) @binding(2) var first_colours: texture_2d<f32>;
@group(1) @binding(3) var first_nearness: texture_multisampled_2d<f32>;
@group(1) @binding(4) var second_colours: texture_2d<f32>;
@group(1) @binding(5) var second_nearness: texture_multisampled_2d<f32>;
@group(1) @binding(6) var third_colours: texture_2d<f32>;
@group(1) @binding(7) var third_nearness: texture_multisampled_2d<f32>;

struct Cover {
    @location(0) under: vec4f,
    // The solid mesh layer, and the nearest transparent one.
    @location(1) mesh_layers: vec4u,
}

@vertex
fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn shade(@builtin(position) position: vec4f) -> Cover {
    let pixel = vec2u(position.xy);
    var solid = vec4f();
    for (var index = 0; index < 4; index++) {
        solid += textureLoad(solid_colours, pixel, index) / 4.0;
    }
    let first = colour_at(first_colours, pixel);
    let transparent = over(first, over(colour_at(second_colours, pixel), colour_at(third_colours, pixel)));
    let ray = vec3f((position.xy - intrinsics.centre) / intrinsics.focal, 1.0);
    let under = over(transparent, over(solid, sky_along(view_along(ray), ray)));
    return Cover(under, vec4u(pack_mesh_layer(solid, solid_nearness, pixel), pack_mesh_layer(first, first_nearness, pixel)));
}

// The other two transparent mesh layers, which one pass has no room for.
@fragment
fn shade_further(@builtin(position) position: vec4f) -> @location(0) vec4u {
    let pixel = vec2u(position.xy);
    let second = pack_mesh_layer(colour_at(second_colours, pixel), second_nearness, pixel);
    return vec4u(second, pack_mesh_layer(colour_at(third_colours, pixel), third_nearness, pixel));
}

fn colour_at(colours: texture_2d<f32>, pixel: vec2u) -> vec4f {
    return textureLoad(colours, min(pixel, textureDimensions(colours) - 1u), 0);
}

fn over(upper: vec4f, lower: vec4f) -> vec4f {
    return upper + (1.0 - upper.a) * lower;
}

// A mesh layer's packed colour, and its depth key as `depth_key` of `projection.rs` gives it. An empty mesh layer is behind every splat.
fn pack_mesh_layer(colour: vec4f, nearness: texture_multisampled_2d<f32>, pixel: vec2u) -> vec2u {
    let depth = max(1.0 / max(greatest_at(nearness, pixel), 1e-30), intrinsics.near);
    return vec2u(pack4x8unorm(colour), (bitcast<u32>(depth) - bitcast<u32>(intrinsics.near)) >> 4u);
}
