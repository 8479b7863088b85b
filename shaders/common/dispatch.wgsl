// Flat indices for workgroups and threads. One axis of a dispatch holds at most 65,535 workgroups, so the host folds a
// larger count into a 2D grid. It also cuts a long dispatch into parts of one size. The grid's last row and the last part
// can overshoot, so every kernel checks its index. No kernel may go by the number of workgroups in its dispatch.

// Threads in a workgroup of every per-item kernel; `GROUP_SIZE` in `gpu/work.rs`.
const GROUP_SIZE = 128u;

// Which part of its dispatch this is. The host binds it for every kernel; `PART_BINDING` in `gpu/kernel.rs`.
@group(0) @binding(31) var<uniform> dispatch_part: u32;

// The argument of an entry point. `lane` is the thread's index within its workgroup.
struct Thread {
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
}

fn unfold(group: vec3<u32>, groups: vec3<u32>) -> u32 {
    return (dispatch_part * groups.y + group.y) * groups.x + group.x;
}

fn group_index(thread: Thread) -> u32 {
    return unfold(thread.group, thread.groups);
}

// The thread's index in the whole dispatch, for workgroups of `GROUP_SIZE` threads.
fn item_index(thread: Thread) -> u32 {
    return group_index(thread) * GROUP_SIZE + thread.lane;
}
