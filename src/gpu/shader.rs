//! Loading and compiling the `shaders/` folder, which is embedded in the program.
//!
//! WGSL has no modules, so a line `#include "path"` pastes another file in. Each file is pasted at most once.

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};

use super::Precision;

pub(super) static SHADERS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/shaders");

/// Whether naga guards a shader's indices and loops. Unit tests compile every shader with the guards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BoundsChecks {
    On,
    /// For a hot kernel. A comment where this is chosen must say why the loops end and the indices are in range.
    Off,
}

/// The WGSL of `path`, relative to `shaders/`, with its includes resolved.
#[cfg(test)]
pub(super) fn source(path: &str, precision: Precision) -> Result<String> {
    source_with(path, precision, None)
}

/// WGSL that the program has written, which takes the place of an included file.
#[derive(Clone)]
pub struct Generated {
    /// The path of the file that it replaces. That file is an example of it, which the tests of all shaders compile.
    pub replaces: &'static str,
    pub text: String,
}

/// The WGSL of `path` with its includes resolved, and with any `generated` part.
fn source_with(path: &str, precision: Precision, generated: Option<&Generated>) -> Result<String> {
    let mut text = String::new();
    append(path, precision, &mut text, &mut Vec::from_iter(generated.map(|generated| generated.replaces)))?;
    // WGSL's declarations may come in any order.
    text.extend(generated.map(|generated| generated.text.as_str()));
    Ok(text)
}

/// Appends the file at `path` to `text` with its includes resolved, unless it is among those already `included`.
fn append<'a>(path: &'a str, precision: Precision, text: &mut String, included: &mut Vec<&'a str>) -> Result<()> {
    if included.contains(&path) {
        return Ok(());
    }
    included.push(path);

    let file = SHADERS.get_file(precision.resolve(path)).and_then(|file| file.contents_utf8());
    for line in file.with_context(|| format!("there is no shader {path}"))?.lines() {
        match line.strip_prefix("#include ") {
            Some(name) => append(name.trim().trim_matches('"'), precision, text, included)?,
            None => text.extend([line, "\n"]),
        }
    }
    Ok(())
}

/// Compiles the shader at `path`, relative to `shaders/`.
pub(super) fn compile(
    device: &wgpu::Device,
    checks: BoundsChecks,
    precision: Precision,
    path: &str,
    generated: Option<&Generated>,
) -> Result<wgpu::ShaderModule> {
    let text = source_with(path, precision, generated)?;
    #[cfg(test)]
    let text = super::poison::apply(text);
    let is_unchecked = !cfg!(test) && checks == BoundsChecks::Off;
    let descriptor = wgpu::ShaderModuleDescriptor { label: Some(path), source: wgpu::ShaderSource::Wgsl(text.into()) };
    if !is_unchecked {
        return Ok(device.create_shader_module(descriptor));
    }
    // SAFETY: whoever switches the checks off says there why the shader's loops end and its indices are in range.
    Ok(unsafe { device.create_shader_module_trusted(descriptor, wgpu::ShaderRuntimeChecks::unchecked()) })
}

#[cfg(test)]
mod tests {
    use naga::back::{hlsl, msl, spv};
    use naga::valid::Capabilities;

    use super::{Precision, source};
    use crate::gpu::testing::{parse, programs, variants};

    /// DirectX 12 pads a buffer that can also be a uniform to 256 bytes, and `arrayLength` counts the padding.
    #[test]
    fn no_shader_asks_for_the_length_of_an_array() {
        for path in programs() {
            assert!(!source(&path, Precision::Single).unwrap().contains("arrayLength"), "{path} needs a count instead");
        }
    }

    /// For DirectX 12, naga supplies these only where the entry point itself reads them. Within a struct that is passed
    /// on, they hold something else. The number of workgroups would also be that of one part of a dispatch.
    #[test]
    fn no_shader_takes_a_built_in_that_is_wrong_on_directx() {
        use naga::BuiltIn::{InstanceIndex, VertexIndex};
        for path in programs() {
            assert!(!source(&path, Precision::Single).unwrap().contains("num_workgroups"), "{path}");
            for (_, ty) in parse(&path, Precision::Single).types.iter() {
                let naga::TypeInner::Struct { members, .. } = &ty.inner else { continue };
                let is_index = |member: &naga::StructMember| {
                    matches!(member.binding, Some(naga::Binding::BuiltIn(VertexIndex | InstanceIndex)))
                };
                assert!(!members.iter().any(is_index), "{path}");
            }
        }
    }

    #[test]
    fn every_shader_validates_with_no_optional_feature_and_translates_to_every_api() {
        let programs = programs();
        assert!(programs.iter().any(|path| path == "water/force.wgsl"));
        for path in &programs {
            // Only Vulkan has f64.
            let double = variants(path, Precision::Double, Capabilities::FLOAT64);
            let single = variants(path, Precision::Single, Capabilities::empty());
            for (module, info) in double.iter().chain(&single) {
                spv::write_vec(module, info, &spv::Options::default(), None)
                    .unwrap_or_else(|error| panic!("{path} as SPIR-V: {error}"));
            }

            for (module, info) in &single {
                let metal = msl::Options { lang_version: (2, 1), ..Default::default() };
                let (_, translation) = msl::write_string(module, info, &metal, &Default::default())
                    .unwrap_or_else(|error| panic!("{path} as MSL: {error}"));
                assert!(translation.entry_point_names.iter().all(Result::is_ok), "{path} as MSL");

                let reflection = hlsl::Writer::new(&mut String::new(), &Default::default(), &Default::default())
                    .write(module, info, None)
                    .unwrap_or_else(|error| panic!("{path} as HLSL: {error}"));
                assert!(reflection.entry_point_names.iter().all(Result::is_ok), "{path} as HLSL");
            }
        }
    }
}
