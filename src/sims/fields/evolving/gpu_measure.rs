//! Measures a field on the GPU. Workgroups leave partial sums, which the host finishes in `f64`.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::Vec4;

use super::field::EvolvingField;
use super::measure::Statistics;
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Gpu, Kernel, Read, Table, Work};

pub const MAX_SAMPLES_PER_BATCH: usize = 64;
/// One more slot is for a check at the batch's end.
const SLOTS: usize = MAX_SAMPLES_PER_BATCH + 1;
const MAX_WORKGROUPS: usize = 512;
const ROWS_PER_WORKGROUP: usize = 1024;

/// The uniforms of `fields/measure.wgsl` and `fields/meters.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct MeasureUniforms {
    rows: u32,
    bounded_rows: u32,
    stride: u32,
    has_remainders: f32,
    reference: f32,
    workgroups_per_species: u32,
    first_meter_partial: u32,
    partials_per_sample: u32,
}

/// A run of one meter's terms, which one workgroup sums.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct MeterPart {
    first_term: u32,
    end_term: u32,
    origin: f32,
}

/// What the host needs to finish a batch's samples.
#[derive(Clone)]
pub struct PartialLayout {
    uniforms: MeasureUniforms,
    /// Each meter's offset, and its number of parts.
    meters: Vec<(f64, usize)>,
}

pub struct GpuMeasure {
    pub layout: PartialLayout,
    partials: wgpu::Buffer,
    statistics: Kernel,
    meters: Option<Kernel>,
}

impl GpuMeasure {
    pub fn new(field: &EvolvingField, gpu: &Gpu, values: &wgpu::Buffer) -> Result<Self> {
        let mut terms = Vec::new();
        let mut parts = Vec::new();
        let mut meters = Vec::new();
        for meter in &field.meters {
            let origin = meter.origin as f32;
            let meter = meter.about(origin.into());
            meters.push((meter.offset, meter.terms.chunks(ROWS_PER_WORKGROUP).len()));
            for part in meter.terms.chunks(ROWS_PER_WORKGROUP) {
                let first_term = terms.len() as u32;
                terms.extend(part.iter().map(|&(row, weight)| [row, (weight as f32).to_bits()]));
                parts.push(MeterPart { first_term, end_term: terms.len() as u32, origin });
            }
        }

        let workgroups_per_species = field.rows().div_ceil(ROWS_PER_WORKGROUP).min(MAX_WORKGROUPS);
        let first_meter_partial = workgroups_per_species * field.measured_species();
        let partials_per_sample = first_meter_partial + parts.len();
        let uniforms = MeasureUniforms {
            rows: field.rows() as u32,
            bounded_rows: field.bounded_rows() as u32,
            stride: field.stride() as u32,
            has_remainders: field.remainder_offset().is_some().into(),
            reference: field.reference(),
            workgroups_per_species: workgroups_per_species as u32,
            first_meter_partial: first_meter_partial as u32,
            partials_per_sample: partials_per_sample as u32,
        };
        let uniform_buffer = gpu.upload("sampled", &[uniforms])?;
        let slots = Table::new(gpu, "sample slots", &Vec::from_iter(0..SLOTS as u32))?;
        let partials = gpu.zeroed::<Vec4>("partial sums", SLOTS * partials_per_sample);

        let shared = [Uniform(&uniform_buffer), slots.bind(), Input(values), Output(&partials)];
        let weights = gpu.upload("shares", &field.mean_weights)?;
        let meter_kernel = || {
            let own = [Input(&gpu.upload("meter parts", &parts)?), Input(&gpu.upload("meter terms", &terms)?)];
            gpu.kernel("fields/meters.wgsl", &[&shared[..], &own].concat())
        };
        Ok(Self {
            statistics: gpu.kernel("fields/measure.wgsl", &[&shared[..], &[Input(&weights)]].concat())?,
            meters: (!parts.is_empty()).then(meter_kernel).transpose()?,
            layout: PartialLayout { uniforms, meters },
            partials,
        })
    }

    /// Records the measuring of the field as it then is, as the batch's sample number `slot`.
    pub fn encode(&self, work: &mut Work, slot: usize) {
        let MeasureUniforms { first_meter_partial, partials_per_sample, .. } = self.layout.uniforms;
        work.groups_with_row(&self.statistics, first_meter_partial as usize, slot);
        if let Some(meters) = &self.meters {
            work.groups_with_row(meters, (partials_per_sample - first_meter_partial) as usize, slot);
        }
    }

    /// The partial sums of the batch's first `samples`.
    pub fn read(&self, samples: usize) -> Read<'_> {
        Read::of::<Vec4>(&self.partials, samples.max(1) * self.layout.uniforms.partials_per_sample as usize)
    }
}

impl PartialLayout {
    /// The rows of the series at `times`, from the words that [`GpuMeasure::read`] has brought.
    pub fn rows(&self, field: &EvolvingField, words: &[u32], times: &[f64]) -> Vec<Vec<f64>> {
        let sum = |partials: &[Vec4]| partials.iter().map(|partial| f64::from(partial.x)).sum::<f64>();
        // A workgroup leaves (weighted sum, 0, max, -min).
        let statistics = |partials: &[Vec4]| {
            let extremes = partials.iter().copied().fold(Vec4::MIN, Vec4::max).as_dvec4();
            Statistics { mean: sum(partials), max: extremes.z, min: -extremes.w }
        };
        let row = |(partials, &time): (&[Vec4], &f64)| {
            let (of_species, mut of_meters) = partials.split_at(self.uniforms.first_meter_partial as usize);
            let meter = |&(offset, parts): &(f64, usize)| offset + of_meters.split_off(..parts).map_or(0.0, sum);
            let species = of_species.chunks(self.uniforms.workgroups_per_species as usize).map(statistics);
            field.row_from(time, species, self.meters.iter().map(meter))
        };
        let partials: Vec<Vec4> = bytemuck::pod_collect_to_vec(words);
        partials.chunks(self.uniforms.partials_per_sample as usize).zip(times).map(row).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::assert_layout;

    #[test]
    fn the_shaders_share_the_layouts() {
        assert_layout!("fields/meters.wgsl", MeterPart { first_term, end_term, origin });
        assert_layout!(
            "fields/measure.wgsl",
            MeasureUniforms {
                rows,
                bounded_rows,
                stride,
                has_remainders,
                reference,
                workgroups_per_species,
                first_meter_partial,
                partials_per_sample
            }
        );
    }
}
