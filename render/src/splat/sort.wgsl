// One pass of the radix sort: `count`, `scan`, then `scatter`. `sort.rs` explains the whole.
//
// A workgroup has one lane for each value of a digit, and takes a block of keys in rounds of one key a lane.

const LANES = 256u;
const ROUNDS = 8u;
const BLOCK = LANES * ROUNDS;
const MASK_WORDS = LANES / 32u;

struct Settings {
    shift: u32,
    slots: u32,
}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var<storage> keys_in: array<u32>;
// For each digit, a row with an item for each block: first its count, and after the scan the count of those before.
@group(0) @binding(2) var<storage, read_write> counts: array<u32>;
@group(0) @binding(3) var<storage, read_write> totals: array<u32, LANES>;
@group(0) @binding(4) var<storage, read_write> draw_args: DrawArgs;
@group(0) @binding(5) var<storage> slots_in: array<u32>;
@group(0) @binding(6) var<storage, read_write> keys_out: array<u32>;
@group(0) @binding(7) var<storage, read_write> slots_out: array<u32>;

var<workgroup> histogram: array<atomic<u32>, LANES>;
var<workgroup> sums: array<u32, LANES>;
var<workgroup> group_sums: array<u32, 16>;
// For each digit, where its next key goes, and a bit for each lane that holds one in this round.
var<workgroup> next: array<u32, LANES>;
var<workgroup> holders: array<atomic<u32>, LANES * MASK_WORDS>;

fn block_count() -> u32 {
    return max(1u, (settings.slots + BLOCK - 1u) / BLOCK);
}

fn key_count() -> u32 {
    if settings.shift == 0u {
        return settings.slots;
    }
    return draw_args.splat_count;
}

fn key_at(index: u32, count: u32) -> u32 {
    if index < count {
        return keys_in[index];
    }
    return CULLED;
}

fn digit_of(key: u32) -> u32 {
    return (key >> settings.shift) & (LANES - 1u);
}

// The sum of `value` over all lower lanes, in two levels of sixteen.
fn sum_below(lane: u32, value: u32) -> u32 {
    sums[lane] = value;
    workgroupBarrier();
    var sum = 0u;
    for (var other = lane & ~15u; other < lane; other++) {
        sum += sums[other];
    }
    if lane % 16u == 15u {
        group_sums[lane / 16u] = sum + value;
    }
    workgroupBarrier();
    for (var group = 0u; group < lane / 16u; group++) {
        sum += group_sums[group];
    }
    return sum;
}

@compute @workgroup_size(LANES)
fn count(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    atomicStore(&histogram[lane], 0u);
    workgroupBarrier();
    let keys = key_count();
    for (var round = 0u; round < ROUNDS; round++) {
        let key = key_at(group.x * BLOCK + round * LANES + lane, keys);
        if key != CULLED {
            atomicAdd(&histogram[digit_of(key)], 1u);
        }
    }
    workgroupBarrier();
    counts[lane * block_count() + group.x] = atomicLoad(&histogram[lane]);
}

// One workgroup for each digit; each lane takes a stretch of its row.
@compute @workgroup_size(LANES)
fn scan(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let blocks = block_count();
    let stretch = (blocks + LANES - 1u) / LANES;
    let first = group.x * blocks + min(lane * stretch, blocks);
    let end = group.x * blocks + min((lane + 1u) * stretch, blocks);
    var own = 0u;
    for (var index = first; index < end; index++) {
        own += counts[index];
    }
    var before = sum_below(lane, own);
    for (var index = first; index < end; index++) {
        let count = counts[index];
        counts[index] = before;
        before += count;
    }
    if lane == LANES - 1u {
        totals[group.x] = before;
    }
}

@compute @workgroup_size(LANES)
fn scatter(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let is_first_pass = settings.shift == 0u;
    let keys = key_count();
    let smaller = sum_below(lane, totals[lane]);
    next[lane] = smaller + counts[lane * block_count() + group.x];
    if is_first_pass && group.x == 0u && lane == LANES - 1u {
        let splat_count = smaller + totals[lane];
        draw_args = DrawArgs(6u * QUADS_PER_INSTANCE, (splat_count + QUADS_PER_INSTANCE - 1u) / QUADS_PER_INSTANCE, 0u, 0, 0u, splat_count);
    }
    for (var word = 0u; word < MASK_WORDS; word++) {
        atomicStore(&holders[word * LANES + lane], 0u);
    }

    let own_word = lane / 32u;
    let own_bit = 1u << (lane % 32u);
    for (var round = 0u; round < ROUNDS; round++) {
        let index = group.x * BLOCK + round * LANES + lane;
        let key = key_at(index, keys);
        let digit = digit_of(key);
        workgroupBarrier();
        if key != CULLED {
            atomicOr(&holders[own_word * LANES + digit], own_bit);
        }
        workgroupBarrier();
        // Ranked by lane, not by the order in which atomics return, so that the sort is stable.
        if key != CULLED {
            var place = next[digit] + countOneBits(atomicLoad(&holders[own_word * LANES + digit]) & (own_bit - 1u));
            for (var word = 0u; word < own_word; word++) {
                place += countOneBits(atomicLoad(&holders[word * LANES + digit]));
            }
            keys_out[place] = key;
            if is_first_pass {
                slots_out[place] = index;
            } else {
                slots_out[place] = slots_in[index];
            }
        }
        workgroupBarrier();
        var placed = 0u;
        for (var word = 0u; word < MASK_WORDS; word++) {
            placed += countOneBits(atomicLoad(&holders[word * LANES + lane]));
            atomicStore(&holders[word * LANES + lane], 0u);
        }
        next[lane] += placed;
    }
}
