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
