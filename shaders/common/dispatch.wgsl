// The host folds a large dispatch into rows of workgroups. These functions unfold it.
// The last row can overshoot, so every kernel checks its index.

const GROUP_SIZE = 128u;

struct Thread {
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
}

fn group_index(thread: Thread) -> u32 {
    return thread.group.y * thread.groups.x + thread.group.x;
}

fn item_index(thread: Thread) -> u32 {
    return group_index(thread) * GROUP_SIZE + thread.lane;
}
