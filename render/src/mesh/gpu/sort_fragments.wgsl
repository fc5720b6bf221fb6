// Sorts each pixel's transparent fragments, and composites them front to back into layers. `cpu/layers.rs` does the
// same. This file is compiled after `layers.wgsl`.

@group(0) @binding(0) var<storage, read_write> counts: Counts;
// X is the head of a pixel's list. This shader leaves the index of the pixel's first layer in X, and their number in Y.
@group(0) @binding(1) var<storage, read_write> lists: array<vec2u>;
@group(0) @binding(2) var<storage> fragments: array<Fragment>;
// A layer is a packed colour and a depth key. During the sort it is a fragment's index and its `key_and_samples`.
@group(0) @binding(3) var<storage, read_write> layers: array<vec2u>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn sort_fragments(@builtin(global_invocation_id) id: vec3u) {
    if id.x == 0u {
        atomicMax(&counts.most_fragments, atomicLoad(&counts.fragments));
    }
    if id.x >= arrayLength(&lists) || lists[id.x].x == 0u {
        return;
    }
    let head = lists[id.x].x;
    var count = 0u;
    for (var link = head; link != 0u; link = fragments[link - 1u].next) {
        count++;
    }
    let first = atomicAdd(&counts.layers, count);
    let end = first + count;
    // Near copies are drawn first, so the list is nearly sorted when it is reversed.
    var at = end;
    for (var link = head; link != 0u; link = fragments[link - 1u].next) {
        at--;
        layers[at] = vec2u(link - 1u, fragments[link - 1u].key_and_samples);
    }
    sort_by_depth(first, end);
    sort_coplanar_by_rank(first, end);
    lists[id.x] = vec2u(first, composite(first, end) - first);
}

// A Shell sort, with Knuth's gaps.
fn sort_by_depth(first: u32, end: u32) {
    var gap = 1u;
    while gap < (end - first) / 9u {
        gap = 3u * gap + 1u;
    }
    for (; gap > 0u; gap /= 3u) {
        for (var index = first + gap; index < end; index++) {
            let own = layers[index];
            var at = index;
            for (; at >= first + gap && precedes(own, layers[at - gap]); at -= gap) {
                layers[at] = layers[at - gap];
            }
            layers[at] = own;
        }
    }
}

// The order of a list differs from run to run, so every field takes part in breaking a tie.
fn precedes(one: vec2u, other: vec2u) -> bool {
    if one.y != other.y {
        return one.y < other.y;
    }
    let a = fragments[one.x];
    let b = fragments[other.x];
    if a.rank != b.rank {
        return a.rank < b.rank;
    }
    return select(a.blue_alpha < b.blue_alpha, a.red_green < b.red_green, a.red_green != b.red_green);
}

fn sort_coplanar_by_rank(first: u32, end: u32) {
    for (var index = first + 1u; index < end; index++) {
        let own = layers[index];
        var at = index;
        for (; at > first && outranks(own, layers[at - 1u]); at--) {
            layers[at] = layers[at - 1u];
        }
        layers[at] = own;
    }
}

fn outranks(one: vec2u, other: vec2u) -> bool {
    return (other.y >> 4u) + COPLANAR_KEYS >= (one.y >> 4u) && fragments[one.x].rank < fragments[other.x].rank;
}

// Replaces sorted fragments by layers, each with the colour of all the fragments up to its own. Returns where the
// layers end, which is early if they become opaque.
fn composite(first: u32, end: u32) -> u32 {
    var sum = vec4f();
    var transmittance = vec4f(1.0);
    var key = 0u;
    for (var index = first; index < end; index++) {
        let fragment = fragments[layers[index].x];
        let colour = vec4f(unpack2x16unorm(fragment.red_green), unpack2x16unorm(fragment.blue_alpha));
        let is_covered = (vec4u(fragment.key_and_samples) & vec4u(1u, 2u, 4u, 8u)) != vec4u();
        let shares = select(vec4f(), transmittance, is_covered);
        transmittance -= shares * colour.a;
        sum += colour * dot(shares, vec4f(0.25));
        key = max(key, fragment.key_and_samples >> 4u);
        layers[index] = vec2u(pack4x8unorm(sum), key);
        if all(transmittance < vec4f(MIN_TRANSMITTANCE)) {
            return index + 1u;
        }
    }
    return end;
}
