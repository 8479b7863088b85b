//! Every shader through Microsoft's FXC, which is what compiles for DirectX 12 unless DXC lies beside the program.
//!
//! The shaders are translated as wgpu translates them, so that this needs no DirectX device.

use std::ffi::{CStr, CString, c_char, c_void};
use std::io::Write;
use std::time::Instant;

use naga::ShaderStage;
use naga::back::hlsl;
use naga::valid::Capabilities;

use super::Precision;
use super::testing::{programs, variants};

/// The only flag that wgpu sets in a release build.
const D3DCOMPILE_ENABLE_STRICTNESS: u32 = 1 << 11;

/// An `ID3DBlob`: a pointer to its methods, of which the first three are those of `IUnknown`.
#[repr(C)]
struct Blob(*const BlobMethods);

#[repr(C)]
struct BlobMethods {
    unknown: [usize; 3],
    buffer_pointer: unsafe extern "system" fn(*mut Blob) -> *const c_char,
}

type D3DCompile = unsafe extern "system" fn(
    source: *const u8,
    length: usize,
    name: *const c_char,
    defines: *const c_void,
    include: *const c_void,
    entry_point: *const c_char,
    target: *const c_char,
    flags: u32,
    effect_flags: u32,
    code: *mut *mut Blob,
    errors: *mut *mut Blob,
) -> i32;

/// Compiles one entry point, and returns FXC's complaint if it fails.
fn compile(d3d_compile: D3DCompile, source: &str, entry_point: &str, target: &CStr) -> Result<(), String> {
    let entry_point = CString::new(entry_point).unwrap();
    let mut code = std::ptr::null_mut();
    let mut errors: *mut Blob = std::ptr::null_mut();
    // SAFETY: the arguments are those that `D3DCompile` documents, and its blob of errors holds a C string.
    unsafe {
        let status = d3d_compile(
            source.as_ptr(),
            source.len(),
            c"shader".as_ptr(),
            std::ptr::null(),
            std::ptr::null(),
            entry_point.as_ptr(),
            target.as_ptr(),
            D3DCOMPILE_ENABLE_STRICTNESS,
            0,
            &mut code,
            &mut errors,
        );
        match (status, errors.as_ref()) {
            (0.., _) => Ok(()),
            (_, Some(blob)) => Err(CStr::from_ptr(((*blob.0).buffer_pointer)(errors)).to_string_lossy().into_owned()),
            (_, None) => Err(format!("status {status:#x}")),
        }
    }
}

/// Translates and compiles each entry point of the shader at `path`, in `f32` as DirectX 12 has it.
fn compile_program(d3d_compile: D3DCompile, path: &str, has_checks: bool) -> Result<(), String> {
    let options = hlsl::Options {
        shader_model: hlsl::ShaderModel::V5_1,
        special_constants_binding: Some(hlsl::BindTarget { register: 40, ..Default::default() }),
        zero_initialize_workgroup_memory: false,
        restrict_indexing: has_checks,
        force_loop_bounding: has_checks,
        ..Default::default()
    };
    for (module, info) in variants(path, Precision::Single, Capabilities::empty()) {
        for entry_point in &module.entry_points {
            let only_this = hlsl::PipelineOptions { entry_point: Some((entry_point.stage, entry_point.name.clone())) };
            let mut text = String::new();
            let mut reflection =
                hlsl::Writer::new(&mut text, &options, &only_this).write(&module, &info, None).unwrap();
            let target = match entry_point.stage {
                ShaderStage::Vertex => c"vs_5_1",
                ShaderStage::Fragment => c"ps_5_1",
                _ => c"cs_5_1",
            };
            compile(d3d_compile, &text, &reflection.entry_point_names.remove(0).unwrap(), target)?;
        }
    }
    Ok(())
}

/// Prints each shader's time too, with the bounds checks and without.
#[test]
fn every_shader_compiles_with_fxc() {
    // SAFETY: loading FXC only initialises it, and its `D3DCompile` has this signature.
    let library = unsafe { libloading::Library::new("d3dcompiler_47.dll") }.unwrap();
    let d3d_compile: D3DCompile = *unsafe { library.get(b"D3DCompile") }.unwrap();
    assert!(
        compile(d3d_compile, "float4 main() : SV_Target { return absent; }", "main", c"ps_5_1")
            .unwrap_err()
            .contains("X3004")
    );

    let programs = programs();
    assert!(programs.iter().any(|path| path == "water/force.wgsl"));
    let mut failures = Vec::new();
    for path in &programs {
        let [checked, unchecked] = [true, false].map(|has_checks| {
            let started = Instant::now();
            failures
                .extend(compile_program(d3d_compile, path, has_checks).err().map(|error| format!("{path}: {error}")));
            started.elapsed().as_secs_f64()
        });
        writeln!(std::io::stderr(), "FXC {path} {checked:.3} {unchecked:.3}").unwrap();
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
