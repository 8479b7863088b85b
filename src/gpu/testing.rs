//! What tests need: devices to run on, and naga's view of a shader.

use std::io::Write;

pub use super::poison::POISONS_WORKGROUP_MEMORY;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use super::{Gpu, Precision, adapters, instance, shader};

/// Says on stderr, past libtest's capture, that the current test was skipped.
pub fn report_skip(reason: &str) {
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    std::io::stderr().write_all(format!("SKIPPED {test}: {reason}\n").as_bytes()).unwrap();
}

/// The folder of other people's meshes and measurements, if `TANDEM_TEST_DATA` names one.
pub fn test_data() -> Option<std::path::PathBuf> {
    let folder = std::env::var_os("TANDEM_TEST_DATA").map(Into::into);
    if folder.is_none() {
        report_skip("its part with outside files needs TANDEM_TEST_DATA");
    }
    folder
}

/// The best adapter twice: with all that it offers, and with WebGPU's default limits and no features.
///
/// Empty where there is no adapter, which fails the test under `TANDEM_REQUIRE_GPU=1`.
pub fn gpus() -> &'static [Gpu] {
    // wgpu can panic when two threads submit to one device and poll it, so each test opens its own.
    thread_local! {
        static GPUS: &'static [Gpu] = open_best_adapter_twice().leak();
    }
    let gpus = GPUS.with(|gpus| *gpus);
    if gpus.is_empty() {
        skip_for_missing("an adapter");
    }
    gpus
}

fn open_best_adapter_twice() -> Vec<Gpu> {
    let Ok(found) = adapters(&instance(), None) else {
        return Vec::new();
    };
    let full = Gpu::open(&found[0]).unwrap();
    let minimal = Gpu::open_with(&found[0], wgpu::Features::empty(), wgpu::Limits::default()).unwrap();
    vec![full, minimal]
}

/// Reports that the test's GPU part is skipped for lack of `adapter`, or fails under `TANDEM_REQUIRE_GPU=1`.
fn skip_for_missing(adapter: &str) {
    let required = std::env::var("TANDEM_REQUIRE_GPU").is_ok_and(|value| value == "1");
    assert!(!required, "TANDEM_REQUIRE_GPU=1, but this test lacks {adapter}");
    report_skip(&format!("its GPU part needs {adapter}"));
}

/// An OpenGL device, which is what Linux with no Vulkan driver falls back on. Its shaders pass through other compilers
/// than Vulkan's.
#[cfg(target_os = "linux")]
pub fn opengl_gpu() -> Option<Gpu> {
    let found = adapters(&instance(), None).unwrap_or_default();
    let adapter = found.iter().find(|adapter| adapter.get_info().backend == wgpu::Backend::Gl);
    if adapter.is_none() {
        skip_for_missing("an OpenGL adapter");
    }
    adapter.map(|adapter| Gpu::open(adapter).unwrap())
}

/// A device that nothing else holds or has used. `None` if there is no adapter.
pub fn fresh_gpu() -> Option<Gpu> {
    gpus().first().map(|gpu| Gpu::open(&gpu.adapter).unwrap())
}

/// A device that takes its `f64` to be this many times as slow as `f32`. `None` if there is no adapter with `f64`.
pub fn gpu_with_f64_slowdown(slowdown: f64) -> Option<Gpu> {
    let gpu = fresh_gpu()?;
    if !gpu.has_f64() {
        report_skip("its GPU part needs an adapter with f64");
        return None;
    }
    gpu.f64_slowdown.set(Some(slowdown)).unwrap();
    Some(gpu)
}

/// A device with limits so low that most pipelines fail on it. `None` if there is no adapter.
pub fn gpu_with_low_limits() -> Option<Gpu> {
    gpu_with_limits(wgpu::Limits { max_storage_buffers_per_shader_stage: 1, ..Default::default() })
}

/// A device with these `limits` and no features. `None` if there is no adapter.
pub fn gpu_with_limits(limits: wgpu::Limits) -> Option<Gpu> {
    if gpus().is_empty() {
        return None;
    }
    let adapter = &adapters(&instance(), None).unwrap()[0];
    Some(Gpu::open_with(adapter, wgpu::Features::empty(), limits).unwrap())
}

/// The shaders that have an entry point and that no other file includes. The rest are checked through these.
pub fn programs() -> Vec<String> {
    let files = || shader::SHADERS.dirs().flat_map(|folder| folder.files());
    let has_entry_point = |path: &String| {
        let text = shader::source(path, Precision::Single).unwrap();
        text.contains("@compute") || text.contains("@vertex")
    };
    let is_included = |path: &String| {
        let directive = format!("#include \"{path}\"");
        files().any(|file| file.contents_utf8().unwrap().contains(&directive))
    };
    let paths = files().map(|file| file.path().to_str().unwrap().replace('\\', "/"));
    paths.filter(has_entry_point).filter(|path| !is_included(path)).collect()
}

/// The shaders that use workgroup memory, and that have not been compiled on `gpu`.
pub fn unused_workgroup_programs(gpu: &Gpu) -> Vec<String> {
    let compiled = crate::error::lock(&gpu.pipelines);
    let mut unused = programs();
    unused.retain(|path| shader::source(path, Precision::Single).unwrap().contains("var<workgroup>"));
    unused.retain(|path| compiled.keys().all(|(compiled_path, ..)| compiled_path != path));
    unused
}

/// The shader at `path`, validated: once with all its switches off, and if it has any, once with them all on.
pub fn variants(path: &str, precision: Precision, capabilities: Capabilities) -> Vec<(naga::Module, ModuleInfo)> {
    let module = parse(path, precision);
    let info = Validator::new(ValidationFlags::all(), capabilities)
        .validate(&module)
        .unwrap_or_else(|error| panic!("{path}: {error:?}"));
    let variant = |value: f64| {
        let constants = module.overrides.iter().map(|(_, switch)| (switch.name.clone().unwrap(), value)).collect();
        let (module, info) =
            naga::back::pipeline_constants::process_overrides(&module, &info, None, &constants).unwrap();
        (module.into_owned(), info.into_owned())
    };
    let values = if module.overrides.is_empty() { &[0.0][..] } else { &[0.0, 1.0] };
    values.iter().copied().map(variant).collect()
}

/// Parses the shader at `path`, relative to `shaders/`, with its includes.
pub fn parse(path: &str, precision: Precision) -> naga::Module {
    let source = shader::source(path, precision).unwrap();
    naga::front::wgsl::parse_str(&source).unwrap_or_else(|error| panic!("{path}: {}", error.emit_to_string(&source)))
}

/// The GPU, if it has `f64`. Otherwise the test is reported as skipped.
pub fn gpu_with_f64() -> Option<&'static Gpu> {
    let gpu = gpus().first()?;
    if !gpu.has_f64() {
        report_skip("it needs an adapter with f64");
    }
    gpu.has_f64().then_some(gpu)
}

/// The value of a scalar `const` in a shader.
pub fn constant(path: &str, name: &str) -> f64 {
    let module = parse(path, Precision::Double);
    let (_, constant) = module.constants.iter().find(|(_, constant)| constant.name.as_deref() == Some(name)).unwrap();
    match module.global_expressions[constant.init] {
        naga::Expression::Literal(naga::Literal::U32(value)) => value.into(),
        naga::Expression::Literal(naga::Literal::I32(value)) => value.into(),
        naga::Expression::Literal(naga::Literal::F32(value)) => value.into(),
        naga::Expression::Literal(naga::Literal::F64(value)) => value,
        ref other => panic!("{name} is {other:?}"),
    }
}

/// The size of a shader's struct, and the name and offset of each member.
pub fn struct_layout(path: &str, name: &str) -> (usize, Vec<(String, usize)>) {
    let module = parse(path, Precision::Double);
    let found = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(name));
    let Some(naga::TypeInner::Struct { members, span }) = found.map(|(_, ty)| &ty.inner) else {
        panic!("{path} has no struct {name}");
    };
    let members = members.iter().map(|member| (member.name.clone().unwrap(), member.offset as usize));
    (*span as usize, members.collect())
}

/// Asserts that a Rust struct and the shader's struct of the same name have the same size and members:
/// `assert_layout!("modes/sum.wgsl", Oscillation { amplitude, phase, phase_per_step })`.
macro_rules! assert_layout {
    ($path:literal, $name:ident { $($member:ident),+ $(,)? }) => {
        let members = vec![$((stringify!($member).to_owned(), std::mem::offset_of!($name, $member))),+];
        assert_eq!($crate::gpu::testing::struct_layout($path, stringify!($name)), (size_of::<$name>(), members));
    };
}
pub(crate) use assert_layout;
