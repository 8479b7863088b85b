//! Filling workgroup memory with rubbish, so that a test notices a shader that reads what it has not written.

use std::cell::Cell;

use naga::{AddressSpace, ArraySize, Handle, Module, ScalarKind, Type, TypeInner};

thread_local! {
    /// Whether the shaders that this thread compiles start by filling their workgroup memory with rubbish.
    pub static POISONS_WORKGROUP_MEMORY: Cell<bool> = const { Cell::new(false) };
}

/// `source`, with the filling at the start of its entry point if this thread asks for that.
pub(super) fn apply(source: String) -> String {
    if !POISONS_WORKGROUP_MEMORY.get() || !source.contains("var<workgroup>") {
        return source;
    }
    let module = naga::front::wgsl::parse_str(&source).unwrap();
    let shared = module.global_variables.iter().filter(|(_, variable)| variable.space == AddressSpace::WorkGroup);
    let filling: String =
        shared.map(|(_, variable)| fill(&module, variable.name.as_ref().unwrap(), variable.ty)).collect();

    let main = source.find("fn main(").unwrap();
    let (head, body) = source.split_at(main + source[main..].find('{').unwrap() + 1);
    let lane = if head[main..].contains("thread: Thread") { "thread.lane" } else { "lane" };
    format!("{head} if {lane} == 0u {{ {filling} }} workgroupBarrier(); {body}")
}

/// The statements that fill `place`, which has the type `ty`.
fn fill(module: &Module, place: &str, ty: Handle<Type>) -> String {
    let rubbish = |kind| match kind {
        ScalarKind::Bool => "true",
        ScalarKind::Float => "7e20",
        _ => "0x7a7a7a7a",
    };
    match &module.types[ty].inner {
        TypeInner::Scalar(scalar) => format!("{place} = {};", rubbish(scalar.kind)),
        TypeInner::Atomic(scalar) => format!("atomicStore(&{place}, {});", rubbish(scalar.kind)),
        TypeInner::Vector { size, scalar } => format!("{place} = vec{}({});", *size as u8, rubbish(scalar.kind)),
        TypeInner::Array { base, size: ArraySize::Constant(length), .. } => {
            let index = format!("index_{}", place.len());
            let element = fill(module, &format!("{place}[{index}]"), *base);
            format!("for (var {index} = 0u; {index} < {length}u; {index}++) {{ {element} }}")
        }
        TypeInner::Struct { members, .. } => {
            let fill_member = |member: &naga::StructMember| {
                fill(module, &format!("{place}.{}", member.name.as_ref().unwrap()), member.ty)
            };
            members.iter().map(fill_member).collect()
        }
        other => panic!("{place} is {other:?}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::Read;
    use crate::gpu::testing::gpus;

    const READS_WHAT_IT_HAS_NOT_WRITTEN: &str = "
        @group(0) @binding(0) var<storage, read_write> found: u32;
        var<workgroup> counts: array<atomic<u32>, 2>;
        @compute @workgroup_size(1)
        fn main(@builtin(local_invocation_index) lane: u32) { found = atomicLoad(&counts[1]); }";

    #[test]
    fn a_shader_that_reads_unwritten_workgroup_memory_finds_the_rubbish() {
        let Some(gpu) = gpus().first() else { return };
        POISONS_WORKGROUP_MEMORY.set(true);
        let source = wgpu::ShaderSource::Wgsl(apply(READS_WHAT_IT_HAS_NOT_WRITTEN.to_owned()).into());
        POISONS_WORKGROUP_MEMORY.set(false);
        let pipeline = gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let found = gpu.zeroed::<u32>("found", 1);
        let bind_group = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry { binding: 0, resource: found.as_entire_binding() }],
        });

        let mut work = gpu.work("poison");
        let mut pass = work.encoder().begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &bind_group, &[]);
        pass.dispatch_workgroups(1, 1, 1);
        drop(pass);
        assert_eq!(work.submit_and_read([Read::of::<u32>(&found, 1)], |[words]| words[0]).wait().unwrap(), 0x7a7a_7a7a);
    }
}
