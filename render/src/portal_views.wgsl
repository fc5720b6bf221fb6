// Decides which space each pixel looks into, and so which splats may touch it. `portal_views.rs` explains the model.

const SILL = -0.95;

// `Portal` of `portal_views.rs`.
struct Portal {
    rows: array<vec4f, 3>,
    near_plug_depth: f32,
    far_plug_depth: f32,
    parent: u32,
    far_views: u32,
}

struct PortalViews {
    portals: array<Portal, 15>,
    count: u32,
}

@group(0) @binding(8) var<uniform> portal_views: PortalViews;

// The view that the ray along `direction` ends in.
fn view_along(direction: vec3f) -> u32 {
    var view = 0u;
    var travelled = 0.0;
    for (var depth = 0u; depth < portal_views.count; depth++) {
        var next = view;
        var nearest = 3e38;
        for (var index = view; index < portal_views.count; index++) {
            let portal = portal_views.portals[index];
            let heading = vec3f(dot(portal.rows[0].xyz, direction), dot(portal.rows[1].xyz, direction), dot(portal.rows[2].xyz, direction));
            let distance = max(portal.rows[2].w, 1e-5) / max(-heading.z, 1e-20);
            let is_inside = all(abs(vec2f(portal.rows[0].w, portal.rows[1].w) + heading.xy * distance) <= vec2f(1.0));
            if portal.parent == view && heading.z < 0.0 && is_inside && distance > travelled && distance < nearest {
                next = index + 1u;
                nearest = distance;
            }
        }
        if next == view {
            break;
        }
        view = next;
        travelled = nearest;
    }
    return view;
}

// The views whose pixels a splat of `view` may touch, with its centre here.
fn view_mask_of(view: u32, centre: vec3f) -> u32 {
    var views = 1u << view;
    for (var index = 0u; index < portal_views.count; index++) {
        let portal = portal_views.portals[index];
        let at = vec4f(centre, 1.0) * mat3x4f(portal.rows[0], portal.rows[1], portal.rows[2]);
        let in_opening = f32(abs(at.x) < 1.0 && at.y >= SILL && at.y < 1.0);
        if index + 1u == view && at.z >= -in_opening * portal.far_plug_depth {
            return 0u;
        }
        if portal.parent == view && at.z >= in_opening * portal.near_plug_depth {
            views |= portal.far_views;
        }
    }
    return views;
}
