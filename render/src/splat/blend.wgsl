// Blends a quad for each footprint, from the furthest to the nearest. The shader is compiled with and without
// HAS_DOORWAYS, and with and without HAS_MESH_LAYERS.

@group(0) @binding(0) var<storage> draw_args: DrawArgs;
@group(0) @binding(1) var<storage> order: array<u32>;
@group(0) @binding(2) var shapes: texture_2d<u32>;
@group(0) @binding(3) var colours: texture_2d<f32>;
@group(0) @binding(4) var view_masks: texture_2d<u32>;
@group(0) @binding(5) var views: texture_2d<u32>;
@group(0) @binding(6) var<storage> keys: array<u32>;
// The packed colour and the depth key of a pixel's solid layer, then the index of its first transparent layer and their number.
@group(0) @binding(7) var mesh_layers: texture_2d<u32>;
// The packed colour and the depth key of each transparent layer. Each colour includes the layers in front of it.
@group(0) @binding(8) var<storage> transparent_layers: array<vec2u>;

struct Corner {
    @builtin(position) position: vec4f,
    // The offset from the splat's centre, in standard deviations.
    @location(0) offset: vec2f,
    // The colour is the same at every corner, but flat varyings are slower on Apple's GPUs.
    @location(1) colour: vec4f,
    // X has the bits of the views that the splat may touch, plus a half to survive interpolation. Y is its depth key.
    @location(2) mask_and_key: vec2f,
}

@vertex
fn corner(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Corner {
    let quad = instance * QUADS_PER_INSTANCE + vertex / 4u;
    if quad >= draw_args.splat_count {
        return Corner(vec4f(0.0, 0.0, 2.0, 1.0), vec2f(), vec4f(), vec2f());
    }
    let rank = draw_args.splat_count - 1u - quad;
    let texel = texel_of(order[rank]);
    let shape = textureLoad(shapes, texel, 0);
    let colour = textureLoad(colours, texel, 0);
    let offset = (vec2f(f32(vertex & 1u), f32(vertex & 2u)) * vec2f(2.0, 1.0) - 1.0) * reach_of(colour.a);
    let axes = mat2x2f(unpack2x16float(shape.z), unpack2x16float(shape.w));
    var mask_and_key = vec2f();
    if HAS_DOORWAYS {
        mask_and_key.x = f32(textureLoad(view_masks, texel, 0).x) + 0.5;
    }
    if HAS_MESH_LAYERS {
        mask_and_key.y = f32(keys[rank]);
    }
    return Corner(vec4f(bitcast<vec2f>(shape.xy) + axes * offset / AXIS_SCALE, 0.0, 1.0), offset, colour, mask_and_key);
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4f {
    let alpha = min(MAX_ALPHA, corner.colour.a * exp(-0.5 * dot(corner.offset, corner.offset)));
    if alpha < MIN_ALPHA {
        discard;
    }
    if HAS_DOORWAYS && extractBits(u32(corner.mask_and_key.x), textureLoad(views, vec2u(corner.position.xy), 0).x, 1u) == 0u {
        discard;
    }
    var colour = corner.colour.rgb;
    if HAS_MESH_LAYERS {
        let layers = textureLoad(mesh_layers, vec2u(corner.position.xy), 0);
        let key = corner.mask_and_key.y;
        colour = over(select(0u, layers.x, key >= f32(layers.y)), colour);
        if layers.w > 0u {
            colour = over(transparent_in_front(key, layers.z, layers.z + layers.w), colour);
        }
    }
    return vec4f(colour * alpha, alpha);
}

// Finds the packed colour of the last of some transparent layers that is in front of a depth key, by binary search.
fn transparent_in_front(key: f32, first: u32, end: u32) -> u32 {
    var colour = 0u;
    var low = first;
    var high = end;
    while low < high {
        let middle = (low + high) / 2u;
        let layer = transparent_layers[middle];
        if key >= f32(layer.y) {
            colour = layer.x;
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return colour;
}

// Composites a mesh layer's packed colour over a splat's colour.
fn over(packed: u32, colour: vec3f) -> vec3f {
    let layer = unpack4x8unorm(packed);
    return layer.rgb + (1.0 - layer.a) * colour;
}
