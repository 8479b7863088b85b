//! Values that are read off a field as weighted sums of its rows: a probe, a flow of heat, or a vertex of a solid.

use anyhow::Result;

use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Gpu, Kernel};
use crate::numerics::Threads;
use crate::numerics::sliced::{Slice, SlicedMatrix, by_lane, sliced, sweep};

/// The value `offset + sum of weight * (u[row] - origin)`. An origin close to the rows' values keeps their digits.
#[derive(Clone, Default)]
pub struct LinearForm {
    pub terms: Vec<(u32, f64)>,
    pub origin: f64,
    pub offset: f64,
}

impl LinearForm {
    /// The weighted mean of some rows. The weights sum to 1.
    pub fn mean(terms: Vec<(u32, f64)>) -> Self {
        Self { terms, ..Self::default() }
    }

    /// The same form about another origin.
    pub fn about(&self, origin: f64) -> Self {
        Self { terms: self.terms.clone(), origin, offset: self.offset_about(origin) }
    }

    fn offset_about(&self, origin: f64) -> f64 {
        self.offset + (origin - self.origin) * self.terms.iter().map(|(_, weight)| weight).sum::<f64>()
    }

    /// Adds `factor` times `other`.
    pub fn add(&mut self, factor: f64, other: &Self) {
        self.offset += factor * other.offset_about(self.origin);
        self.terms.extend(other.terms.iter().map(|&(row, weight)| (row, factor * weight)));
    }

    /// Adds up the terms that name the same row.
    pub fn merged(mut self) -> Self {
        self.terms.sort_by_key(|(row, _)| *row);
        let sum = |same: &[(u32, f64)]| (same[0].0, same.iter().map(|(_, weight)| weight).sum());
        Self { terms: self.terms.chunk_by(|a, b| a.0 == b.0).map(sum).collect(), ..self }
    }

    /// The form's value, where `value_at` gives the field in a row.
    pub fn evaluate(&self, value_at: impl Fn(usize) -> f64) -> f64 {
        let term = |&(row, weight): &(u32, f64)| weight * (value_at(row as usize) - self.origin);
        self.offset + self.terms.iter().map(term).sum::<f64>()
    }
}

/// Many forms of a field that has remainders, evaluated together in `f32`. `fields/sample.wgsl` does so on the GPU.
pub struct Sampling {
    matrix: SlicedMatrix,
    offsets: Vec<Slice>,
    /// The origin of every form.
    origin: f32,
}

impl Sampling {
    /// The samples are the values of `forms` less `subtracted`. `origin` lies near the field's values.
    pub fn new(forms: &[LinearForm], origin: f32, subtracted: f32) -> Self {
        let terms = |row: usize| forms[row].terms.iter().map(|&(column, weight)| (column, weight as f32));
        let offset = |form: &LinearForm| (form.offset_about(origin.into()) - f64::from(subtracted)) as f32;
        Self { matrix: SlicedMatrix::new(forms.len(), terms), offsets: sliced(forms.iter().map(offset)), origin }
    }

    /// The number of samples, with padding.
    pub fn rows(&self) -> usize {
        self.offsets.as_flattened().len()
    }

    /// `field` has the values and then their remainders.
    pub fn sample(&self, threads: Threads, field: &[Slice]) -> Vec<Slice> {
        let (values, remainders) = field.split_at(field.len() / 2);
        let mut samples = self.offsets.clone();
        sweep(
            threads,
            &mut samples,
            #[inline(always)]
            |slice, offsets| {
                let of_values = self.matrix.weighted_sum(slice, values, by_lane(|_| self.origin));
                let of_remainders = self.matrix.product(slice, remainders);
                by_lane(|lane| offsets[lane] + (of_values[lane] + of_remainders[lane]))
            },
        );
        samples
    }

    /// A kernel that samples `field`, whose remainders start at `stride`, and the buffer that it fills.
    pub fn on_gpu(&self, gpu: &Gpu, field: &wgpu::Buffer, stride: usize) -> Result<(Kernel, wgpu::Buffer)> {
        let [starts, entries] = self.matrix.upload(gpu)?;
        let uniforms = gpu.upload("sampling", &[self.rows() as u32, stride as u32, self.origin.to_bits()])?;
        let offsets = gpu.upload("offsets", &self.offsets)?;
        let samples = gpu.zeroed::<f32>("samples", self.rows());
        let binds =
            [Input(&starts), Input(&entries), Input(field), Uniform(&uniforms), Input(&offsets), Output(&samples)];
        Ok((gpu.kernel("fields/sample.wgsl", &binds)?, samples))
    }
}
