// A full-screen pass that resolves the solid layer's samples, and composites the mesh layers over the sky.

@group(1) @binding(0) var solid_colours: texture_multisampled_2d<f32>;
@group(1) @binding(1) var solid_nearness: texture_multisampled_2d<f32>;
// What `sort_fragments.wgsl` leaves: the range of each pixel's transparent layers, and the layers.
@group(1) @binding(2) var<storage> lists: array<vec2u>;
@group(1) @binding(3) var<storage> layers: array<vec2u>;

struct Cover {
    @location(0) under: vec4f,
    // The solid layer's packed colour and depth key, then the index of the first transparent layer and their number.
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
    var nearness = 0.0;
    for (var index = 0; index < 4; index++) {
        solid += textureLoad(solid_colours, pixel, index) / 4.0;
        nearness = max(nearness, textureLoad(solid_nearness, pixel, index).x);
    }
    let ray = vec3f((position.xy - intrinsics.centre) / intrinsics.focal, 1.0);
    var under = over(solid, sky_along(view_along(ray), ray));
    let range = lists[list_of(pixel, intrinsics.size.x, arrayLength(&lists))];
    if range.y > 0u {
        under = over(unpack4x8unorm(layers[range.x + range.y - 1u].x), under);
    }
    return Cover(under, vec4u(pack4x8unorm(solid), depth_key(nearness, intrinsics.near), range));
}

fn over(upper: vec4f, lower: vec4f) -> vec4f {
    return upper + (1.0 - upper.a) * lower;
}
