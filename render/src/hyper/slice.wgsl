// Cuts 4D solids, with one thread for each cell of each section. `section.rs` explains the method, and has the table
// `EDGES`.

struct Corner {
    position: vec4f,
    normal: vec4f,
}

// `Entity` of `stores.rs`.
struct Entity {
    space_from_mesh: mat4x4f,
    translation: vec4f,
    normals: mat4x4f,
    warmth: vec4f,
}

// `View` and `Job` of `slicer.rs`.
struct View {
    slice_from_space: mat4x4f,
    translation: vec4f,
}

struct Job {
    vertex_count: atomic<u32>,
    instance_count: u32,
    first_vertex: u32,
    first_instance: u32,
    first_cell: u32,
    cells: u32,
    light_cells: u32,
    entity: u32,
    view: u32,
    copy: u32,
    level: f32,
}

// `SectionVertex` of `mesh.wgsl`.
struct Vertex {
    position: array<f32, 3>,
    normal_and_darkness: u32,
    copy_and_warmth: u32,
}

@group(0) @binding(0) var<storage> corners: array<Corner>;
@group(0) @binding(1) var<storage> cells: array<vec4u>;
@group(0) @binding(2) var<storage> entities: array<Entity>;
@group(0) @binding(3) var<storage> views: array<View>;
@group(0) @binding(4) var<storage, read_write> jobs: array<Job>;
@group(0) @binding(5) var<storage, read_write> vertices: array<Vertex>;

// Each cell has room for six vertices, so a job's first vertex also says which threads are its own.
fn job_of(thread: u32) -> u32 {
    var first = 0u;
    var end = arrayLength(&jobs);
    while end - first > 1u {
        let middle = (first + end) / 2u;
        if jobs[middle].first_vertex <= 6u * thread {
            first = middle;
        } else {
            end = middle;
        }
    }
    return first;
}

@compute @workgroup_size(THREADS)
fn slice(@builtin(global_invocation_id) thread: vec3u) {
    let job = &jobs[job_of(thread.x)];
    let index = thread.x - job.first_vertex / 6u;
    if index >= job.cells {
        return;
    }
    let entity = &entities[job.entity];
    let view = views[job.view];
    // A mesh's corners begin where its cells do.
    let cell = cells[job.first_cell + index] + job.first_cell;
    let ana = transpose(view.slice_from_space)[3];
    let rise = ana * entity.space_from_mesh;
    let base = dot(ana, entity.translation) + view.translation.w - job.level;
    // FXC cannot assign to a vector by an index that varies.
    let heights = rise * mat4x4f(corners[cell.x].position, corners[cell.y].position, corners[cell.z].position, corners[cell.w].position) + base;
    let above = dot(vec4u(heights > vec4f()), vec4u(1u, 2u, 4u, 8u));
    if above == 0u || above == 15u {
        return;
    }

    let sides = select(3u, 4u, countOneBits(above) == 2u);
    var polygon: array<Vertex, 4>;
    for (var side = 0u; side < sides; side++) {
        let ends = (vec2u(EDGES[above]) >> (4u * side + vec2u(0u, 2u))) & vec2u(3u);
        let upper = corners[cell[ends.x]];
        let lower = corners[cell[ends.y]];
        let share = heights[ends.x] / (heights[ends.x] - heights[ends.y]);
        let position = mix(upper.position, lower.position, share);
        let at = view.slice_from_space * (entity.space_from_mesh * position + entity.translation) + view.translation;
        let normal = (view.slice_from_space * (entity.normals * mix(upper.normal, lower.normal, share))).xyz;
        let longest = max(max(abs(normal.x), abs(normal.y)), max(abs(normal.z), 1e-30));
        let warmth = u32(round(127.0 + 127.0 * clamp(dot(entity.warmth, position), -1.0, 1.0)));
        polygon[side] = Vertex(array(at.x, at.y, at.z), pack4x8snorm(vec4f(normal / longest, f32(index >= job.light_cells))), (job.copy << 8u) | warmth);
    }
    var next = job.first_vertex + atomicAdd(&job.vertex_count, 3u * (sides - 2u));
    for (var last = 2u; last < sides; last++) {
        vertices[next] = polygon[0];
        vertices[next + 1u] = polygon[last - 1u];
        vertices[next + 2u] = polygon[last];
        next += 3u;
    }
}
