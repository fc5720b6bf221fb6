// Unpacks, projects, culls and colours each splat of one chunk. `reference.rs` has the same model in plain Rust.

// `Projection` of `projection.rs`. Its matrices are stored by rows.
struct Projection {
    camera_from_cloud: mat3x4f,
    clip_from_camera: mat3x4f,
    eye: vec3f,
    near: f32,
    focal: vec2f,
    centre: vec2f,
    size: vec2f,
    slope_limit: vec2f,
    dilation: f32,
    antialiased: u32,
    sh_words: u32,
    // The number of the instance's view.
    number: u32,
    // The least and the greatest corner of the pixels that the instance can be seen in.
    window: vec4f,
    // The centre of the reveal in the camera's frame, and its radius, which is negative if there is none.
    reveal: vec4f,
    slope_kept: vec2f,
    first_entry: u32,
}

struct VisibleChunk {
    chunk: u32,
    first_slot: u32,
}

// `Chunk` and `PackedSplat` of enfilade-messages.
struct Chunk {
    min_x: f32, min_y: f32, min_z: f32,
    size_x: f32, size_y: f32, size_z: f32,
    greatest_scale: f32,
    first: u32,
    count: u32,
}

struct PackedSplat {
    xy: u32,
    z_opacity_range: u32,
    scale: u32,
    rotation: u32,
    colour: u32,
}

@group(0) @binding(0) var<uniform> view: Projection;
@group(0) @binding(1) var<storage> entries: array<VisibleChunk>;
@group(0) @binding(2) var<storage> chunks: array<Chunk>;
@group(0) @binding(3) var<storage> splats: array<PackedSplat>;
@group(0) @binding(4) var<storage> harmonics: array<u32>;
@group(0) @binding(5) var<storage, read_write> keys: array<u32>;
// In clip space: the centre, then the two axes as halves, one standard deviation long and times AXIS_SCALE.
@group(0) @binding(6) var shapes: texture_storage_2d<rgba32uint, write>;
@group(0) @binding(7) var colours: texture_storage_2d<rgba16float, write>;
@group(0) @binding(9) var view_masks: texture_storage_2d<r32uint, write>;

@compute @workgroup_size(256)
fn project(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let entry = entries[view.first_entry + group.x];
    let chunk = chunks[entry.chunk];
    if lane < chunk.count {
        let slot = entry.first_slot + lane;
        keys[slot] = project_splat(chunk, chunk.first + lane, slot);
    }
}

// Writes a splat's footprint, and returns its key.
fn project_splat(chunk: Chunk, index: u32, slot: u32) -> u32 {
    let splat = splats[index];
    let fraction = vec3f(unpack2x16unorm(splat.xy), unpack2x16unorm(splat.z_opacity_range).x);
    let position = vec3f(chunk.min_x, chunk.min_y, chunk.min_z) + fraction * vec3f(chunk.size_x, chunk.size_y, chunk.size_z);
    let seen = vec4f(position, 1.0) * view.camera_from_cloud;
    let reach = view_mask_of(view.number, seen);
    let is_clipped = any(abs(vec4f(seen, 1.0) * view.clip_from_camera) > vec3f(1.0));
    if !(seen.z > view.near) || reach == 0u || is_clipped || any(abs(seen.xy) > view.slope_kept * seen.z) {
        return CULLED;
    }
    let radius_left = view.reveal.w - distance(seen, view.reveal.xyz);
    let growth = select(saturate(radius_left / (0.3 + 0.25 * view.reveal.w)), 1.0, view.reveal.w < 0.0);

    // The rows of the Jacobian, carried back through the splat's own axes.
    let rows = view.camera_from_cloud;
    let slope = clamp(seen.xy / seen.z, -view.slope_limit, view.slope_limit);
    let rotation = unpack_rotation(splat.rotation);
    let log_scale = vec3f(unpack_tens(splat.scale)) * (22.0 / 1023.0) - 14.0 + 4.0 * f32(splat.scale >> 30u);
    let scale = exp(log_scale) * growth * growth / seen.z;
    let across = unrotate(rotation, rows[0].xyz - slope.x * rows[2].xyz) * scale * view.focal.x;
    let down = unrotate(rotation, rows[1].xyz - slope.y * rows[2].xyz) * scale * view.focal.y;

    // The determinants come from the cross product, since a·c − b² cancels to noise for a needle.
    let sharp = vec2f(dot(across, across), dot(down, down));
    let area = cross(across, down);
    let sharp_determinant = dot(area, area);
    let determinant = sharp_determinant + view.dilation * (sharp.x + sharp.y + view.dilation);
    let variance = sharp + view.dilation;
    let covariance = dot(across, down);

    let root_opacity = f32(extractBits(splat.z_opacity_range, 16u, 12u)) / 2047.0;
    let opacity = root_opacity * root_opacity * select(1.0, mix(1.0, sqrt(sharp_determinant / determinant), growth), view.antialiased != 0u);
    let pixel = view.focal * seen.xy / seen.z + view.centre;
    let half_box = reach_of(opacity) * sqrt(variance);
    let touches = all(pixel + half_box > view.window.xy) && all(pixel - half_box < view.window.zw);
    if !(opacity >= MIN_ALPHA && touches && variance.x + variance.y < MAX_VARIANCE) {
        return CULLED;
    }

    let skew = 0.5 * (variance.x - variance.y);
    let radius = length(vec2f(skew, covariance));
    let major = 0.5 * (variance.x + variance.y) + radius;
    let towards = select(vec2f(covariance, radius - skew), vec2f(radius + skew, covariance), skew >= 0.0);
    let direction = select(vec2f(1.0, 0.0), normalize(towards), radius > 1e-6 * major);
    let clip_from_pixel = vec2f(2.0, -2.0) / view.size;
    let long_axis = direction * sqrt(major) * clip_from_pixel;
    let short_axis = vec2f(-direction.y, direction.x) * sqrt(determinant / major) * clip_from_pixel;
    let centre = pixel * clip_from_pixel + vec2f(-1.0, 1.0);
    textureStore(shapes, texel_of(slot), vec4u(bitcast<vec2u>(centre), pack_axis(long_axis), pack_axis(short_axis)));

    let base = vec3f(vec3u(splat.colour, splat.colour >> 11u, splat.colour >> 22u) & vec3u(2047u));
    var colour = base * (5.0 / vec3f(2045.0, 2045.0, 1020.0)) - 1.0;
    if view.sh_words > 0u {
        let range = exp2(0.5 * (f32(splat.z_opacity_range >> 28u) - 9.0));
        colour += range * shade(index * view.sh_words, normalize(position - view.eye));
    }
    colour = max(colour, vec3f(0.0)) + GLOW * 4.0 * growth * (1.0 - growth);
    textureStore(colours, texel_of(slot), vec4f(colour, opacity));
    if portal_views.count > 0u {
        textureStore(view_masks, texel_of(slot), vec4u(reach));
    }

    // `KEY_SHIFT` in `projection.rs` explains the depth key.
    return min((bitcast<u32>(seen.z) - bitcast<u32>(view.near)) >> 4u, 0xffffffu);
}

// The colour that is added where the reveal is half way through.
const GLOW = vec3f(0.55, 0.36, 0.12);

// In square pixels. A splat that large is a mistake in the file, and its axes would overflow.
const MAX_VARIANCE = 1e11;

fn pack_axis(axis: vec2f) -> u32 {
    return pack2x16float(clamp(axis * AXIS_SCALE, vec2f(-65000.0), vec2f(65000.0)));
}

fn unpack_tens(word: u32) -> vec3u {
    return vec3u(word, word >> 10u, word >> 20u) & vec3u(1023u);
}

fn unpack_rotation(word: u32) -> vec4f {
    let rest = (vec3f(unpack_tens(word)) - 511.0) * (0.70710678 / 511.0);
    let all = vec4f(rest, sqrt(max(0.0, 1.0 - dot(rest, rest))));
    switch word >> 30u {
        case 0u: { return all.wxyz; }
        case 1u: { return all.xwyz; }
        case 2u: { return all.xywz; }
        default: { return all; }
    }
}

fn unrotate(rotation: vec4f, v: vec3f) -> vec3f {
    return v + 2.0 * cross(rotation.xyz, cross(rotation.xyz, v) - rotation.w * v);
}

// The sum of the higher harmonics that start at word `first`, seen along `d`.
fn shade(first: u32, d: vec3f) -> vec3f {
    let s = d * d;
    var sum = four_terms(first, vec4f(-0.48860251 * d.y, 0.48860251 * d.z, -0.48860251 * d.x, 1.09254843 * d.x * d.y));
    if view.sh_words > 3u {
        sum += four_terms(first + 3u, vec4f(
            -1.09254843 * d.y * d.z,
            0.31539157 * (2.0 * s.z - s.x - s.y),
            -1.09254843 * d.x * d.z,
            0.54627422 * (s.x - s.y),
        ));
    }
    if view.sh_words > 6u {
        sum += four_terms(first + 6u, vec4f(
            -0.59004359 * d.y * (3.0 * s.x - s.y),
            2.89061144 * d.x * d.y * d.z,
            -0.45704580 * d.y * (4.0 * s.z - s.x - s.y),
            0.37317633 * d.z * (2.0 * s.z - 3.0 * s.x - 3.0 * s.y),
        ));
        sum += four_terms(first + 9u, vec4f(
            -0.45704580 * d.x * (4.0 * s.z - s.x - s.y),
            1.44530572 * d.z * (s.x - s.y),
            -0.59004359 * d.x * (s.x - 3.0 * s.y),
            0.0,
        ));
    }
    return sum;
}

// Three words hold four coefficients. Padding is zero, so a band may end part of the way through.
fn four_terms(first: u32, basis: vec4f) -> vec3f {
    let a = unpack4x8snorm(harmonics[first]);
    let b = unpack4x8snorm(harmonics[first + 1u]);
    let c = unpack4x8snorm(harmonics[first + 2u]);
    return mat4x3f(a.xyz, vec3f(a.w, b.xy), vec3f(b.zw, c.x), c.yzw) * basis;
}
