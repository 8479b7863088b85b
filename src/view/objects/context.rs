//! What each kind of object works with: its data and uniform on the device, cached from one frame to the next.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::gpu::Gpu;
use crate::model::{Surface, Values};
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
    shown_field: Mirror,
    /// The first field, while glowing points flash with it and are coloured by another.
    flash_field: Mirror,
}

struct Slot {
    uniform_buffer: wgpu::Buffer,
    /// What `uniform_buffer` holds.
    uploaded_uniform: Option<ObjectUniform>,
    array: Mirror,
}

impl ObjectCache {
    pub(super) fn resize(&mut self, gpu: &Gpu, object_count: usize) {
        self.slots.resize_with(object_count, || Slot {
            uniform_buffer: gpu.zeroed::<ObjectUniform>("object", 1),
            uploaded_uniform: None,
            array: Mirror::default(),
        });
    }

    /// Frees the meshes that no object has used since the last call.
    pub(super) fn release_unused_meshes(&mut self) {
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
}

impl<'a> ObjectContext<'a> {
    pub fn new(gpu: &'a Gpu, shot: &'a Shot, targets: &'a Targets, cache: &'a mut ObjectCache, index: usize) -> Self {
        let uniform = ObjectUniform::new(shot, &shot.frame.objects[index]);
        Self { shot, targets, uniform, gpu, cache, index }
    }

    /// A buffer that holds the object's own array, such as its positions. An object has only one such array.
    pub fn array(&mut self, values: &Values) -> Result<wgpu::Buffer> {
        self.cache.slots[self.index].array.buffer(self.gpu, values)
    }

    pub fn mesh(&mut self, surface: &Arc<Surface>) -> Result<MeshBuffers> {
        self.cache.meshes.buffers(self.gpu, surface)
    }

    /// The field that colours the frame, or the first field in the natural look.
    /// The buffer holds the values of all objects, so shaders index it through `value_index`.
    pub fn shown_field(&mut self) -> Result<wgpu::Buffer> {
        let look = self.shot.look;
        let values = self.field(if look.is_natural { 0 } else { look.field })?;
        self.cache.shown_field.buffer(self.gpu, values)
    }

    /// The field that glowing points flash with. While nothing flashes, this is the shown field, as a placeholder.
    pub fn flash_field(&mut self) -> Result<wgpu::Buffer> {
        let look = self.shot.look;
        if look.field == 0 || !look.has_flashes(self.shot.description) {
            return self.shown_field();
        }
        let values = self.field(0)?;
        self.cache.flash_field.buffer(self.gpu, values)
    }

    pub fn binding(&self) -> ObjectBinding {
        ObjectBinding(self.cache.slots[self.index].uniform_buffer.clone())
    }

    /// A draw whose shader reads this object's uniform.
    pub fn draw(&self, shader: &'static str, blend: Blend, vertices: Vertices, inputs: &[Input]) -> Draw {
        self.binding().draw(shader, blend, vertices, inputs)
    }

    /// Sends [`Self::uniform`] to the device if it has changed since the last frame.
    pub fn upload_uniform(self) {
        let slot = &mut self.cache.slots[self.index];
        if slot.uploaded_uniform != Some(self.uniform) {
            self.gpu.write(&slot.uniform_buffer, &[self.uniform]);
            slot.uploaded_uniform = Some(self.uniform);
        }
    }

    /// The frame's field with this index, if it is long enough to hold the object's values.
    fn field(&self, field: usize) -> Result<&'a Values> {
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
