// A quad for each footprint, from the furthest to the nearest.

@group(0) @binding(0) var<storage> tally: Tally;
@group(0) @binding(1) var<storage> order: array<u32>;
@group(0) @binding(2) var shapes: texture_2d<u32>;
@group(0) @binding(3) var colours: texture_2d<f32>;

struct Corner {
    @builtin(position) position: vec4f,
    // From the splat's centre, in standard deviations.
    @location(0) offset: vec2f,
    // The same at every corner, but flat varyings are slower on Apple's GPUs.
    @location(1) colour: vec4f,
}

@vertex
fn corner(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Corner {
    let quad = instance * QUADS_PER_INSTANCE + vertex / 4u;
    if quad >= tally.survivors {
        return Corner(vec4f(0.0, 0.0, 2.0, 1.0), vec2f(), vec4f());
    }
    let texel = texel_of(order[tally.survivors - 1u - quad]);
    let shape = textureLoad(shapes, texel, 0);
    let colour = textureLoad(colours, texel, 0);
    let offset = (vec2f(f32(vertex & 1u), f32(vertex & 2u)) * vec2f(2.0, 1.0) - 1.0) * reach_of(colour.a);
    let axes = mat2x2f(unpack2x16float(shape.z), unpack2x16float(shape.w));
    return Corner(vec4f(bitcast<vec2f>(shape.xy) + axes * offset / AXIS_SCALE, 0.0, 1.0), offset, colour);
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4f {
    let alpha = min(GREATEST_ALPHA, corner.colour.a * exp(-0.5 * dot(corner.offset, corner.offset)));
    if alpha < LEAST_ALPHA {
        discard;
    }
    return vec4f(corner.colour.rgb * alpha, alpha);
}
