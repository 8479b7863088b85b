// Flat indices for workgroups and threads. One axis of a dispatch holds at most 65,535 workgroups, so the host folds a
// larger count into a 2D grid. The grid's last row can overshoot, so every kernel checks its index.

// Threads in a workgroup of every per-item kernel; `GROUP_SIZE` in `gpu/work.rs`.
const GROUP_SIZE = 128u;

// The argument of an entry point. `lane` is the thread's index within its workgroup.
struct Thread {
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
}

fn group_index(thread: Thread) -> u32 {
    return thread.group.y * thread.groups.x + thread.group.x;
}

// The thread's index in the whole dispatch, for workgroups of `GROUP_SIZE` threads.
fn item_index(thread: Thread) -> u32 {
    return group_index(thread) * GROUP_SIZE + thread.lane;
}
