// Flat indices for workgroups and threads. The host cuts a long dispatch into parts. One axis holds at most 65,535
// workgroups, so it also folds a larger count into rows. The last row can overshoot, so every kernel checks its index.

// Threads in a workgroup of every per-item kernel; `GROUP_SIZE` in `gpu/work.rs`.
const GROUP_SIZE = 128u;
// The workgroups in each row of a dispatch that is folded; `GROUPS_PER_ROW` in `gpu/work.rs`.
const GROUPS_PER_ROW = 1024u;

// The index of this part's first workgroup. The host binds it for every kernel; `FIRST_GROUP_BINDING` in `gpu/kernel.rs`.
@group(0) @binding(31) var<uniform> first_group: u32;

// The argument of an entry point. `lane` is the thread's index within its workgroup.
struct Thread {
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
}

fn unfold(group: vec3<u32>) -> u32 {
    return first_group + group.y * GROUPS_PER_ROW + group.x;
}

fn group_index(thread: Thread) -> u32 {
    return unfold(thread.group);
}

// The thread's index in the whole dispatch, for workgroups of `GROUP_SIZE` threads.
fn item_index(thread: Thread) -> u32 {
    return group_index(thread) * GROUP_SIZE + thread.lane;
}
