//! What each kind of object works with: its data and uniform on the device, cached from one frame to the next.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::gpu::Gpu;
use crate::model::{Quality, Surface, Values};
use crate::view::Shot;
use crate::view::draw::{Blend, Draw, Input, ObjectBinding, Vertices};
use crate::view::targets::Targets;
use crate::view::uniforms::ObjectUniform;
use crate::view::uploads::{MeshBuffers, MeshCache, Mirror};

/// One viewport's copies of a frame's data on the device.
#[derive(Default)]
pub(in crate::view) struct ObjectCache {
    /// One for each position in the frame's list of objects.
    slots: Vec<Slot>,
    meshes: MeshCache,
    /// The fields that the last picture read, by index.
    fields: BTreeMap<usize, Mirror>,
    /// The fields that this picture has read so far.
    used_fields: BTreeMap<usize, Mirror>,
}

struct Slot {
    uniform_buffer: wgpu::Buffer,
    /// What `uniform_buffer` holds.
    uploaded_uniform: Option<ObjectUniform>,
    /// The object's own arrays, in the order in which it asks for them.
    arrays: Vec<Mirror>,
}

impl ObjectCache {
    pub(super) fn resize(&mut self, gpu: &Gpu, object_count: usize) {
        self.slots.resize_with(object_count, || Slot {
            uniform_buffer: gpu.zeroed::<ObjectUniform>("object", 1),
            uploaded_uniform: None,
            arrays: Vec::new(),
        });
    }

    /// Frees the meshes and the fields that no object has used since the last call.
    pub(super) fn release_unused(&mut self) {
        self.fields = std::mem::take(&mut self.used_fields);
        self.meshes.release_unused();
    }
}

/// The means to draw one object of a frame.
pub(super) struct ObjectContext<'a> {
    pub shot: &'a Shot<'a>,
    pub targets: &'a Targets,
    /// Holds the transform already. A kind of object sets the other members that its shaders read.
    pub uniform: ObjectUniform,
    gpu: &'a Gpu,
    cache: &'a mut ObjectCache,
    /// The object's position in the frame's list.
    index: usize,
    /// How many of its own arrays the object has asked for.
    array_count: usize,
}

impl<'a> ObjectContext<'a> {
    pub fn new(gpu: &'a Gpu, shot: &'a Shot, targets: &'a Targets, cache: &'a mut ObjectCache, index: usize) -> Self {
        let uniform = ObjectUniform::new(shot, &shot.frame.objects[index]);
        Self { shot, targets, uniform, gpu, cache, index, array_count: 0 }
    }

    /// A buffer that holds one of the object's own arrays, such as its positions.
    pub fn array(&mut self, values: &Values) -> Result<wgpu::Buffer> {
        let arrays = &mut self.cache.slots[self.index].arrays;
        self.array_count += 1;
        if arrays.len() < self.array_count {
            arrays.push(Mirror::default());
        }
        arrays[self.array_count - 1].buffer(self.gpu, values)
    }

    pub fn mesh(&mut self, surface: &Arc<Surface>) -> Result<MeshBuffers> {
        self.cache.meshes.buffers(self.gpu, surface)
    }

    /// The frame's field with this index. The buffer holds the values of all objects, so shaders index it through
    /// `value_index`.
    pub fn field(&mut self, index: usize) -> Result<wgpu::Buffer> {
        let values = self.checked_field(index)?;
        let ObjectCache { fields, used_fields, .. } = &mut *self.cache;
        used_fields.entry(index).or_insert_with(|| fields.remove(&index).unwrap_or_default()).buffer(self.gpu, values)
    }

    /// The field that colours the frame.
    pub fn shown_field(&mut self) -> Result<wgpu::Buffer> {
        self.field(self.shot.look.field)
    }

    /// The field that glowing points flash with. While nothing flashes, this is the shown field, as a placeholder.
    pub fn flash_field(&mut self) -> Result<wgpu::Buffer> {
        if self.shot.look.has_flashes(self.shot.description) { self.field(0) } else { self.shown_field() }
    }

    /// Whether what a field colours casts a shadow. That draws it twice, which the low quality cannot afford.
    pub fn has_field_shadows(&self) -> bool {
        self.shot.look.is_lit() && self.shot.detail.quality > Quality::Low
    }

    pub fn binding(&self) -> ObjectBinding {
        ObjectBinding(self.cache.slots[self.index].uniform_buffer.clone())
    }

    /// A draw whose shader reads this object's uniform.
    pub fn draw(&self, shader: &'static str, blend: Blend, vertices: Vertices, inputs: &[Input]) -> Draw {
        self.binding().draw(shader, blend, vertices, inputs)
    }

    /// Sends [`Self::uniform`] to the device if it has changed, and frees the arrays that were not asked for.
    pub fn finish(self) {
        let slot = &mut self.cache.slots[self.index];
        slot.arrays.truncate(self.array_count);
        if slot.uploaded_uniform != Some(self.uniform) {
            self.gpu.write(&slot.uniform_buffer, &[self.uniform]);
            slot.uploaded_uniform = Some(self.uniform);
        }
    }

    /// The frame's field with this index, if it is long enough to hold the object's values.
    fn checked_field(&self, field: usize) -> Result<&'a Values> {
        let values = self.shot.frame.fields.get(field).context("the frame has no such field")?;
        let available = match values {
            Values::Host(host) => host.len(),
            Values::Device(buffer) => buffer.size() as usize / size_of::<f32>(),
        };
        let object = &self.shot.frame.objects[self.index];
        let needed = object.first_value + object.value_count();
        ensure!(
            needed <= available,
            "object {} needs {needed} values of field {field}, which has {available}",
            self.index
        );
        Ok(values)
    }
}
