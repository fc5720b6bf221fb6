// Draws the copies of one mesh into the solid layer, the lists of transparent fragments or a shadow map. This file is
// compiled after `portal_views.wgsl`, `light.wgsl` and `layers.wgsl`.

const MIN_ALPHA = 1.0 / 255.0;
const FLOOR_SHADE = 0.45;
const FLOOR_REACH = 5.0;
// Where a pixel's samples are, from its middle.
const SAMPLE_XS = vec4f(-0.125, 0.375, -0.375, 0.125);
const SAMPLE_YS = vec4f(-0.375, -0.125, 0.125, 0.375);

// `MeshCopy` of `plan.rs`.
struct MeshCopy {
    camera_from_mesh: mat3x4f,
    tint: vec4f,
    ball: vec4f,
    palette: u32,
    batch: u32,
    view: u32,
}

// `Surface` of `mod.rs`.
struct Surface {
    colour: vec4f,
    emission: vec3f,
    alpha_cutoff: f32,
    metallic: f32,
    roughness: f32,
    is_blended: u32,
    is_unlit: u32,
    maps_from_uv: array<mat3x2f, 4>,
    second_uv_maps: u32,
    normal_scale: f32,
    occlusion_strength: f32,
}

// The order of the maps in a `Surface`.
const SURFACE_MAP = 0u;
const NORMAL_MAP = 1u;
const EMISSION_MAP = 2u;
const OCCLUSION_MAP = 3u;

// A point of a map, and how far that moves from one pixel to the next, across and down.
struct MapPoint {
    uv: vec2f,
    steps: mat2x2f,
}

@group(0) @binding(2) var<storage> copies: array<MeshCopy>;
@group(0) @binding(3) var<storage> joints: array<mat3x4f>;
@group(0) @binding(4) var<storage> surfaces: array<Surface>;
@group(1) @binding(0) var colour_map: texture_2d<f32>;
@group(1) @binding(1) var surface_map: texture_2d<f32>;
@group(1) @binding(2) var normal_map: texture_2d<f32>;
@group(1) @binding(3) var emission_map: texture_2d<f32>;
@group(1) @binding(4) var occlusion_map: texture_2d<f32>;
@group(1) @binding(5) var colour_sampler: sampler;
@group(1) @binding(6) var surface_sampler: sampler;
@group(1) @binding(7) var normal_sampler: sampler;
@group(1) @binding(8) var emission_sampler: sampler;
@group(1) @binding(9) var occlusion_sampler: sampler;
@group(2) @binding(1) var solid_depth: texture_depth_multisampled_2d;
@group(2) @binding(2) var<storage, read_write> counts: Counts;
@group(2) @binding(3) var<storage, read_write> lists: array<List>;
@group(2) @binding(4) var<storage, read_write> fragments: array<Fragment>;
// The first row of the band that is being drawn, and the row after its last.
@group(2) @binding(5) var<uniform> band_rows: vec2u;

struct List {
    // The index of the fragment that was added last, counted from 1. The sort uses the four bytes after it.
    @size(8) head: atomic<u32>,
}

struct Vertex {
    @builtin(instance_index) copy: u32,
    @builtin(vertex_index) index: u32,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) colour: vec4f,
    @location(4) weights: vec4f,
    @location(5) joints: vec4u,
    @location(6) second_uv: vec2f,
}

// What `slice.wgsl` writes.
struct SectionVertex {
    @location(0) position: vec3f,
    @location(1) normal_and_darkness: vec4f,
    @location(2) copy_and_warmth: u32,
}

// The vertex shaders' output, in the camera's frame.
struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    // A pixel's middle may be far outside a small triangle.
    @location(1) @interpolate(perspective, centroid) normal: vec3f,
    // Both sets of texture coordinates.
    @location(2) uvs: vec4f,
    @location(3) @interpolate(perspective, centroid) colour: vec4f,
    @location(4) @interpolate(flat) copy: u32,
    // The index of the triangle's first vertex, or 0 in a section.
    @location(5) @interpolate(flat) first_vertex: u32,
}

struct MeshLayer {
    @location(0) colour: vec4f,
    // The fragment's inverse depth.
    @location(1) nearness: vec4f,
}

@vertex
fn seen(vertex: Vertex) -> Corner {
    let copy = copies[vertex.copy];
    var position = vertex.position;
    var normal = vertex.normal;
    if copy.palette != 0u {
        let at = vertex.joints + copy.palette - 1u;
        let shares = vertex.weights / max(dot(vertex.weights, vec4f(1.0)), 1.0 / 255.0);
        let skin = joints[at.x] * shares.x + joints[at.y] * shares.y + joints[at.z] * shares.z + joints[at.w] * shares.w;
        position = vec4f(position, 1.0) * skin;
        normal = vec4f(normal, 0.0) * skin;
    }
    return corner_of(vertex.copy, vertex.index, position, normal, vec4f(vertex.uv, vertex.second_uv), vertex.colour);
}

// The vertex shader for 4D sections. Its tints match those of `section.rs`.
@vertex
fn sliced(vertex: SectionVertex) -> Corner {
    let warmth = f32(vertex.copy_and_warmth & 255u) / 127.0 - 1.0;
    let hue = mix(vec3f(1.0), select(vec3f(0.32, 0.62, 1.0), vec3f(1.0, 0.58, 0.3), warmth > 0.0), abs(warmth));
    let colour = vec4f(hue * mix(1.0, 0.7, vertex.normal_and_darkness.w), 1.0);
    return corner_of(vertex.copy_and_warmth >> 8u, 0u, vertex.position, normalize_or(vertex.normal_and_darkness.xyz, vec3f()), vec4f(), colour);
}

fn corner_of(index: u32, vertex: u32, own_position: vec3f, own_normal: vec3f, uvs: vec4f, colour: vec4f) -> Corner {
    let copy = copies[index];
    let rows = copy.camera_from_mesh;
    let position = vec4f(own_position, 1.0) * rows;
    let normal = own_normal * mat3x3f(cross(rows[1].xyz, rows[2].xyz), cross(rows[2].xyz, rows[0].xyz), cross(rows[0].xyz, rows[1].xyz));
    var clip = vec4f((2.0 * (intrinsics.focal * position.xy + intrinsics.centre * position.z) / intrinsics.size - position.z) * vec2f(1.0, -1.0), intrinsics.near, position.z);
    if IS_FROM_SUN {
        let at = vec4f(position, 1.0) * light_envs[copy.view].shadow_from_camera;
        clip = vec4f(2.0 * at.x - 1.0, 1.0 - 2.0 * at.y, at.z, 1.0);
    }
    return Corner(clip, position, normal, uvs, colour, index, vertex);
}

// Whether a fragment is on the wrong side of a doorway.
fn is_cut_off(corner: Corner) -> bool {
    return portal_views.count > 0u && extractBits(view_mask_of(copies[corner.copy].view, corner.position), view_along(corner.position), 1u) == 0u;
}

@fragment
fn paint(corner: Corner) -> MeshLayer {
    return MeshLayer(colour_of(corner), vec4f(corner.clip.z / intrinsics.near));
}

// Adds a transparent fragment to its pixel's list. The hardware's depth test would come too late to prevent that, so
// the samples are tested here.
@fragment
fn collect(corner: Corner, @builtin(sample_mask) covered: u32) {
    let pixel = vec2u(corner.clip.xy);
    let middle = 1.0 / corner.position.z;
    let slope = vec2f(dpdx(middle), dpdy(middle));
    let colour = colour_of(corner);

    let nearness = middle + slope.x * SAMPLE_XS + slope.y * SAMPLE_YS;
    // A surface that lies on a solid one is seen, in spite of rounding and of vertices being snapped to a grid.
    let bias = 1e-5 * abs(middle) + (abs(slope.x) + abs(slope.y)) / 64.0;
    let solid = vec4f(textureLoad(solid_depth, pixel, 0), textureLoad(solid_depth, pixel, 1), textureLoad(solid_depth, pixel, 2), textureLoad(solid_depth, pixel, 3));
    let bits = vec4u(covered) & vec4u(1u, 2u, 4u, 8u);
    let seen_bits = select(vec4u(), bits, (nearness + bias) * intrinsics.near >= solid);
    let samples = seen_bits.x | seen_bits.y | seen_bits.z | seen_bits.w;
    // Mesa's software driver lets samples of the row above a scissor rectangle through.
    if samples == 0u || pixel.y < band_rows.x || pixel.y >= band_rows.y {
        return;
    }
    let index = atomicAdd(&counts.fragments, 1u);
    if index >= arrayLength(&fragments) {
        return;
    }
    let own = select(vec4f(), nearness, seen_bits != vec4u());
    let sampled = max(max(own.x, own.y), max(own.z, own.w));
    let key = depth_key(min(max(middle, sampled * (1.0 - MAX_EXTRAPOLATION)), sampled * (1.0 + MAX_EXTRAPOLATION)), intrinsics.near);
    // This is `rank` of `cpu/layers.rs`.
    let rank = (corner.copy << 16u) | (~corner.first_vertex & 0xffffu);
    let next = atomicExchange(&lists[list_of(pixel, intrinsics.size.x, arrayLength(&lists))].head, index + 1u);
    fragments[index] = Fragment((key << 4u) | samples, rank, pack2x16unorm(colour.rg), pack2x16unorm(colour.ba), next);
}

// The derivatives are taken before the transform, since Mesa's software driver reads no storage buffer for a quad's pixels outside the triangle.
fn map_point(batch: u32, map: u32, uvs: vec4f, steps: mat2x4f) -> MapPoint {
    let map_from_uv = surfaces[batch].maps_from_uv[map];
    let is_second = extractBits(surfaces[batch].second_uv_maps, map, 1u) != 0u;
    let own_steps = mat2x2f(select(steps[0].xy, steps[0].zw, is_second), select(steps[1].xy, steps[1].zw, is_second));
    return MapPoint(map_from_uv * vec3f(select(uvs.xy, uvs.zw, is_second), 1.0), mat2x2f(map_from_uv[0], map_from_uv[1]) * own_steps);
}

fn read(map: texture_2d<f32>, map_sampler: sampler, point: MapPoint) -> vec4f {
    return textureSampleGrad(map, map_sampler, point.uv, point.steps[0], point.steps[1]);
}

// Returns a fragment's premultiplied colour. An invisible fragment is discarded.
fn colour_of(corner: Corner) -> vec4f {
    let copy = copies[corner.copy];
    let surface = surfaces[copy.batch];
    let texel = textureSample(colour_map, colour_sampler, corner.uvs.xy);
    let uv_steps = mat2x4f(dpdx(corner.uvs), dpdy(corner.uvs));
    let metallic_roughness = read(surface_map, surface_sampler, map_point(copy.batch, SURFACE_MAP, corner.uvs, uv_steps));
    let normal_point = map_point(copy.batch, NORMAL_MAP, corner.uvs, uv_steps);
    let mapped_normal = (read(normal_map, normal_sampler, normal_point).xyz * 2.0 - 1.0) * vec3f(surface.normal_scale, surface.normal_scale, 1.0);
    let emission_texel = decode(read(emission_map, emission_sampler, map_point(copy.batch, EMISSION_MAP, corner.uvs, uv_steps)).rgb);
    let edges = mat2x3f(dpdx(corner.position), dpdy(corner.position));
    let steps = normal_point.steps;

    let base = surface.colour * saturate(corner.colour) * vec4f(decode(texel.rgb), texel.a);
    let opacity = saturate(select(1.0, base.a, surface.is_blended != 0u) * copy.tint.a);
    if base.a < surface.alpha_cutoff || opacity < MIN_ALPHA || is_cut_off(corner) {
        discard;
    }
    var light = base.rgb * copy.tint.rgb;
    if surface.is_unlit == 0u {
        let to_eye = -normalize(corner.position);
        let level = normalize_or(cross(edges[1], edges[0]), to_eye);
        let either = normalize_or(corner.normal, level);
        let vertex_normal = select(either, -either, dot(either, level) < 0.0);
        let right = edges * vec2f(steps[1].y, -steps[0].y) * sign(determinant(steps));
        let down = edges * vec2f(-steps[1].x, steps[0].x) * sign(determinant(steps));
        let aside = normalize_or(right - vertex_normal * dot(right, vertex_normal), vec3f()) * mapped_normal.x - normalize_or(down - vertex_normal * dot(down, vertex_normal), vec3f()) * mapped_normal.y;
        let metallic = surface.metallic * metallic_roughness.b;
        let roughness = clamp(surface.roughness * metallic_roughness.g, 0.08, 1.0);
        let brdf = Brdf(normalize_or(aside + vertex_normal * mapped_normal.z, vertex_normal), to_eye, light * (1.0 - metallic), mix(vec3f(0.04), light, metallic), roughness);
        let occlusion = read(occlusion_map, occlusion_sampler, map_point(copy.batch, OCCLUSION_MAP, corner.uvs, uv_steps)).r;
        light = light_on(brdf, copy.view, corner.position, vertex_normal, mix(1.0, occlusion, surface.occlusion_strength)) + surface.emission * emission_texel * copy.tint.rgb;
    }
    return vec4f(encode(light), 1.0) * opacity;
}

@fragment
fn darken(corner: Corner) -> MeshLayer {
    let shade = FLOOR_SHADE * shadow(copies[corner.copy].view, corner.position, FLOOR_REACH);
    if shade < MIN_ALPHA || is_cut_off(corner) {
        discard;
    }
    return MeshLayer(vec4f(0.0, 0.0, 0.0, shade), vec4f(1.0 / max(0.9 * corner.position.z - 0.25, intrinsics.near)));
}

@fragment
fn obstruct(corner: Corner) {
    let surface = surfaces[copies[corner.copy].batch];
    if textureSampleLevel(colour_map, colour_sampler, corner.uvs.xy, 0.0).a * surface.colour.a < surface.alpha_cutoff {
        discard;
    }
}
