//! The materials of a glTF file. Each is read when it is first used, and one that is broken only gives a warning.

use std::sync::Arc;

use anyhow::{Context, Result};
use glam::{Affine2, Vec3, Vec4};
use gltf::json::Image;
use gltf::json::material::AlphaMode;
use gltf::json::texture::Info;
use gltf::json::validation::Checked;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::BROKEN_REFERENCE;
use super::buffers::Buffers;
use crate::formats::textures::Textures;
use crate::geometry::{Material, Texture};

/// What a primitive needs to know of its material.
#[derive(Clone, Copy)]
pub(super) struct UsedMaterial {
    /// Its place among those that [`Materials::finish`] gives.
    pub index: u32,
    pub colour: Vec3,
    /// Which of the primitive's sets of texture coordinates its maps use.
    pub uv_set: u32,
    pub uv_transform: Affine2,
}

pub(super) struct Materials<'a> {
    json: &'a Value,
    buffers: &'a Buffers<'a>,
    textures: Textures,
    /// By their numbers in the file.
    used: FxHashMap<usize, Option<UsedMaterial>>,
    materials: Vec<Material>,
    /// Why each that could not be read could not.
    failures: Vec<String>,
}

/// Item number `index` of the file's list under `key`.
fn listed<T: DeserializeOwned>(json: &Value, key: &str, index: usize) -> Result<T> {
    Ok(T::deserialize(json[key].get(index).with_context(|| format!("the file has no {key} of number {index}"))?)?)
}

/// Why the material with this `number` could not be read.
fn describe(number: usize, error: &anyhow::Error) -> String {
    if number == BROKEN_REFERENCE as usize {
        return "one that is named by something other than a number from 0".to_owned();
    }
    format!("material {number} ({error})")
}

impl<'a> Materials<'a> {
    pub fn new(json: &'a Value, buffers: &'a Buffers<'a>) -> Self {
        Self {
            json,
            buffers,
            textures: Textures::default(),
            used: FxHashMap::default(),
            materials: Vec::new(),
            failures: Vec::new(),
        }
    }

    /// The material with this number in the file, unless it is broken.
    pub fn get(&mut self, number: usize) -> Option<UsedMaterial> {
        if !self.used.contains_key(&number) {
            let read = self.read(number).inspect_err(|error| self.failures.push(describe(number, error)));
            self.used.insert(number, read.ok());
        }
        self.used[&number]
    }

    fn read(&mut self, number: usize) -> Result<UsedMaterial> {
        let listed: gltf::json::Material = listed(self.json, "materials", number)?;
        let base = listed.pbr_metallic_roughness;
        let mut material = Material {
            colour: Vec4::from(base.base_color_factor.0).truncate(),
            roughness: base.roughness_factor.0,
            metallic: base.metallic_factor.0,
            colour_map: None,
            finish_map: base.metallic_roughness_texture.and_then(|info| self.texture(&info)),
            has_holes: listed.alpha_mode != Checked::Valid(AlphaMode::Opaque),
        };
        let mut colour_info = base.base_color_texture;
        if let Some(glossy) = listed.extensions.and_then(|extensions| extensions.pbr_specular_glossiness) {
            material.colour = Vec4::from(glossy.diffuse_factor.0).truncate();
            material.roughness = 1.0 - glossy.glossiness_factor.0;
            material.metallic = 0.0;
            colour_info = glossy.diffuse_texture;
        }
        material.colour_map = colour_info.as_ref().and_then(|info| self.texture(info));

        let mut used = UsedMaterial {
            index: self.materials.len() as u32,
            colour: material.colour,
            uv_set: colour_info.as_ref().map_or(0, |info| info.tex_coord),
            uv_transform: Affine2::IDENTITY,
        };
        if let Some(transform) = colour_info.and_then(|info| info.extensions?.texture_transform) {
            used.uv_set = transform.tex_coord.unwrap_or(used.uv_set);
            // The angle is anticlockwise as the picture is seen, whose second axis points down.
            used.uv_transform = Affine2::from_scale_angle_translation(
                transform.scale.0.into(),
                -transform.rotation.0,
                transform.offset.0.into(),
            );
        }
        self.materials.push(material);
        Ok(used)
    }

    fn texture(&mut self, info: &Info) -> Option<Arc<Texture>> {
        let source = self.json["textures"][info.index.value()]["source"].as_u64();
        let name = source.map_or(format!("texture {}", info.index), |source| format!("image {source}"));
        self.textures.get(&name, || {
            let image: Image = listed(self.json, "images", source.context("it has no PNG or JPEG picture")? as usize)?;
            match image.buffer_view {
                Some(view) => Ok(self.buffers.view(view)?.to_vec()),
                None => self.buffers.read_uri(&image.uri.context("it has no data")?),
            }
        })
    }

    /// The materials that have been used. Adds to `warnings` what could not be read.
    pub fn finish(self, warnings: &mut Vec<String>) -> Vec<Material> {
        if let Some(first) = self.failures.first() {
            warnings.push(format!("materials that are not shown: {}, the first being {first}", self.failures.len()));
        }
        warnings.extend(self.textures.warning());
        self.materials
    }
}
