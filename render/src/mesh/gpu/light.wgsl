// The light at a point. `cpu/light.rs` and `cpu/shadow.rs` have the same model, and explain it.

const SHADOW_SIDE = 1024.0;
const SHADOW_REACH = 30.0;

struct LightParams {
    position: vec3f,
    range: f32,
    colour: vec3f,
    inner: f32,
    axis: vec3f,
    outer: f32,
}

struct LightEnv {
    shadow_from_camera: mat3x4f,
    up: vec3f,
    has_sky: u32,
    to_sun: vec3f,
    shadow_map: u32,
    sun: vec3f,
    shadow_texel: f32,
    ambient: vec3f,
    shadow_depth: f32,
    sky: array<vec4f, 3>,
    lights: array<LightParams, 8>,
}

struct Intrinsics {
    focal: vec2f,
    centre: vec2f,
    size: vec2f,
    near: f32,
}

struct Brdf {
    normal: vec3f,
    to_eye: vec3f,
    diffuse: vec3f,
    specular: vec3f,
    roughness: f32,
}

@group(0) @binding(0) var<uniform> intrinsics: Intrinsics;
@group(0) @binding(1) var<storage> light_envs: array<LightEnv>;
@group(2) @binding(0) var shadow_maps: texture_depth_2d_array;

fn decode(encoded: vec3f) -> vec3f {
    return select(pow((encoded + 0.055) / 1.055, vec3f(2.4)), encoded / 12.92, encoded <= vec3f(0.04045));
}

fn encode(unclamped: vec3f) -> vec3f {
    let light = saturate(unclamped);
    return select(1.055 * pow(light, vec3f(1.0 / 2.4)) - 0.055, 12.92 * light, light <= vec3f(0.0031308));
}

fn normalize_or(vector: vec3f, otherwise: vec3f) -> vec3f {
    let longest = max(abs(vector.x), max(abs(vector.y), abs(vector.z)));
    return select(otherwise, normalize(vector / longest), longest > 1e-30);
}

fn pow5(value: f32) -> f32 {
    return value * value * value * value * value;
}

fn shadow(view: u32, position: vec3f, reach: f32) -> f32 {
    let at = vec4f(position, 1.0) * light_envs[view].shadow_from_camera;
    if light_envs[view].shadow_map == 0u || any(at.xy != saturate(at.xy)) {
        return 0.0;
    }
    let middle = vec2i(at.xy * SHADOW_SIDE);
    let offset = fract(at.xy * SHADOW_SIDE) - 0.5;
    var weights = array(0.5 * (0.5 - offset) * (0.5 - offset), 0.75 - offset * offset, 0.5 * (0.5 + offset) * (0.5 + offset));
    var sum = 0.0;
    for (var index = 0; index < 9; index++) {
        let texel = clamp(middle + vec2i(index % 3, index / 3) - 1, vec2i(0), vec2i(i32(SHADOW_SIDE) - 1));
        let caster = textureLoad(shadow_maps, texel, light_envs[view].shadow_map - 1u, 0);
        let gap = (at.z - caster) * light_envs[view].shadow_depth;
        let strength = select(0.0, saturate(2.0 - 2.0 * gap / reach), caster < 1.0 && gap > light_envs[view].shadow_texel);
        sum += weights[index % 3].x * weights[index / 3].y * strength;
    }
    return sum * saturate(4.0 - 4.0 * length(position) / SHADOW_REACH);
}

fn reflected(brdf: Brdf, to_light: vec3f) -> vec3f {
    let half = normalize_or(to_light + brdf.to_eye, vec3f());
    let spread = brdf.roughness * brdf.roughness * brdf.roughness * brdf.roughness;
    let lit = max(dot(brdf.normal, to_light), 0.0);
    let seen = max(dot(brdf.normal, brdf.to_eye), 1e-3);
    let root = dot(brdf.normal, half) * dot(brdf.normal, half) * (spread - 1.0) + 1.0;
    let hidden = lit * sqrt(seen * seen * (1.0 - spread) + spread) + seen * sqrt(lit * lit * (1.0 - spread) + spread);
    let fresnel = mix(brdf.specular, vec3f(1.0), pow5(max(1.0 - dot(half, brdf.to_eye), 0.0)));
    return (brdf.diffuse + fresnel * (0.5 * spread / (root * root * hidden))) * lit;
}

// Sums the light of the sky, the sun and the placed lights at a point. `vertex_normal` is the normal before normal mapping.
fn light_on(brdf: Brdf, view: u32, position: vec3f, vertex_normal: vec3f, ambient_share: f32) -> vec3f {
    let up = light_envs[view].up;
    let seen = saturate(dot(brdf.normal, brdf.to_eye));
    let rise = dot(2.0 * seen * brdf.normal - brdf.to_eye, up) / (0.2 + 1.8 * brdf.roughness);
    let glancing = mix(brdf.specular, max(brdf.specular, vec3f(1.0 - brdf.roughness)), pow5(1.0 - seen));
    var light = ambient_share * light_envs[view].ambient * (brdf.diffuse * (0.75 + 0.25 * dot(brdf.normal, up)) + glancing * (0.95 + 0.6 * clamp(rise, -1.0, 1.0)));

    let hidden = shadow(view, position + vertex_normal * 2.0 * light_envs[view].shadow_texel, 1e30);
    light += reflected(brdf, light_envs[view].to_sun) * light_envs[view].sun * (1.0 - hidden);
    for (var index = 0; index < 8 && light_envs[view].lights[index].range > 0.0; index++) {
        let light_params = light_envs[view].lights[index];
        let way = normalize_or(light_params.position - position, vec3f());
        let square = dot(light_params.position - position, light_params.position - position);
        let share = square / (light_params.range * light_params.range);
        let aim = saturate((-dot(way, light_params.axis) - light_params.outer) / (light_params.inner - light_params.outer));
        light += reflected(brdf, way) * light_params.colour * (max(1.0 - share * share, 0.0) * aim * aim / max(square, 0.04));
    }
    return light;
}

// Returns the sky's sRGB-encoded colour along a ray, which is transparent if the view has no sky.
fn sky_along(view: u32, ray: vec3f) -> vec4f {
    let rise = dot(normalize(ray), light_envs[view].up);
    let above = mix(light_envs[view].sky[1], light_envs[view].sky[0], 1.0 - (1.0 - rise) * (1.0 - rise) * (1.0 - rise));
    return select(mix(light_envs[view].sky[1], light_envs[view].sky[2], min(-8.0 * rise, 1.0)), above, rise > 0.0);
}
