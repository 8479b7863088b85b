//! The buffers that the renderer reads while a field is stepped on the GPU.

use std::sync::Arc;

use super::field::EvolvingField;
use super::section::Section;
use crate::gpu::{Gpu, Kernel};
use crate::model::{Frame, Params, Values};

pub struct GpuDisplay {
    gpu: Gpu,
    values: wgpu::Buffer,
    /// A copy of each species.
    copies: Vec<wgpu::Buffer>,
    /// The section that was last drawn, the kernel that samples the field on it, and those samples.
    section: Option<(Arc<Section>, Kernel, wgpu::Buffer)>,
}

impl GpuDisplay {
    pub fn new(field: &EvolvingField, gpu: &Gpu, values: &wgpu::Buffer) -> Self {
        let copies = field.description.fields.iter().map(|info| gpu.zeroed::<f32>(info.name, field.stride())).collect();
        Self { gpu: gpu.clone(), values: values.clone(), copies, section: None }
    }

    pub fn frame(&mut self, field: &EvolvingField, params: &Params) -> Frame {
        let wanted = field.section(params);
        if wanted.as_ref().map(Arc::as_ptr) != self.section.as_ref().map(|(section, ..)| Arc::as_ptr(section)) {
            // An upload only fails on a lost device, which the next batch reports.
            self.section = wanted.and_then(|section| {
                let (kernel, samples) = section.sampling.on_gpu(&self.gpu, &self.values, field.stride()).ok()?;
                Some((section, kernel, samples))
            });
        }
        if let Some((section, kernel, samples)) = &self.section {
            self.gpu.run_each(kernel, section.sampling.rows());
            return field.frame(Some(section), vec![Values::Device(samples.clone())]);
        }

        let mut work = self.gpu.work("field frame");
        let bytes = (field.stride() * size_of::<f32>()) as u64;
        for (copy, species) in self.copies.iter().zip(0..) {
            work.encoder().copy_buffer_to_buffer(&self.values, species * bytes, copy, 0, bytes);
        }
        work.submit();
        field.frame(None, self.copies.iter().cloned().map(Values::Device).collect())
    }
}
