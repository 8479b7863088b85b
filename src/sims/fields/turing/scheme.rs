//! A Gray-Scott step: adds diffusion's increments, and then lets the species react.
//! `turing/react.wgsl` does the same on the GPU.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use serde_json::json;

use super::params::{preset_rate, rates};
use crate::gpu::{Bind, Gpu, Kernel, Work};
use crate::model::{Metrics, Params, Task, pass};
use crate::numerics::Threads;
use crate::numerics::random::uniform_signed;
use crate::sims::fields::diffusion::{CpuDiffusion, Diffusion, GpuDiffusion};
use crate::sims::fields::domain::Domain;
use crate::sims::fields::evolving::{CpuScheme, FieldBuffers, FieldData, GpuScheme, Scheme, Steps};
use crate::sims::fields::spots::{self, DistanceMetric};

pub const TIME_STEP: f64 = 2.0;
/// The values of u and v at which nothing happens.
pub const BACKGROUND: [f32; 2] = [1.0, 0.0];
/// The values of u and v that start a pattern.
pub const SEED: [f32; 2] = [0.5, 0.3];
/// A seed's radius, in wavelengths.
const SEED_RADIUS: f64 = 0.75;
/// A seed lies up to this fraction of its stratum away from the stratum's middle.
const SEED_JITTER: f64 = 0.4;
/// The side of the square that has one seed, in wavelengths.
const SEED_SPACING: f64 = 3.0;
/// A smaller v is set to 0, so that its square is never denormal.
const MIN_ACTIVATOR: f32 = 1e-12;
const SEEDING_STREAM: u32 = 1;

pub struct GrayScott {
    pub diffusion: Diffusion,
    /// The wavelength in mesh units.
    pub wavelength: f64,
    /// The seed of the random numbers.
    pub seed: u32,
    /// File units per unit of the mesh.
    pub scale: f64,
}

impl GrayScott {
    /// Stratified sampling: cuts the vertices' space-filling curve into strata of equal area, and picks one in each.
    fn seed_vertices(&self) -> Vec<usize> {
        let laplacian = &self.diffusion.laplacian;
        let strata = (laplacian.area() / (SEED_SPACING * self.wavelength).powi(2)).ceil();
        let stratum_area = laplacian.area() / strata;
        let area_before_seed = |stratum: usize| {
            let jitter = SEED_JITTER * uniform_signed([self.seed, SEEDING_STREAM], [stratum as u32, 0]);
            stratum_area * (stratum as f64 + 0.5 + jitter)
        };

        let mut seeds = Vec::new();
        let mut area = 0.0;
        for (vertex, mass) in laplacian.mass.iter().enumerate() {
            area += mass;
            if area >= area_before_seed(seeds.len()) {
                seeds.push(vertex);
            }
        }
        seeds
    }
}

impl Scheme for GrayScott {
    fn automatic_value(&self, key: &str, params: &Params) -> Option<f64> {
        preset_rate(key, params)
    }

    fn initial_data(&self, domain: &Domain, params: &Params) -> FieldData {
        let centres = match domain.checked_source(params) {
            Some(source) => vec![source],
            None => self.seed_vertices(),
        };
        let radius = SEED_RADIUS * self.wavelength;
        let spots =
            spots::spot_profile(domain, &self.diffusion.laplacian, &centres, radius, DistanceMetric::AlongEdges);
        let [u, v] = [0, 1].map(|species| {
            spots
                .iter()
                .map(|spot| BACKGROUND[species] + spot * (SEED[species] - BACKGROUND[species]))
                .collect::<Vec<_>>()
        });
        FieldData::from_species(&[&u, &v])
    }

    fn on_cpu(self: Arc<Self>, threads: Threads) -> Box<dyn CpuScheme> {
        Box::new(CpuStep { solver: CpuDiffusion::new(&self.diffusion, threads), scheme: self })
    }

    fn on_gpu(self: Arc<Self>, gpu: &Gpu, field: &FieldBuffers) -> Result<Box<dyn GpuScheme>> {
        let diffusion = GpuDiffusion::new(&self.diffusion, gpu, field)?;
        let rates = gpu.zeroed::<ReactUniforms>("rates", 1);
        let react = gpu.kernel(
            "turing/react.wgsl",
            &[Bind::Uniform(&rates), Bind::Input(&diffusion.increment), Bind::Output(&field.values)],
        )?;
        Ok(Box::new(GpuStep {
            scheme: self,
            gpu: gpu.clone(),
            diffusion,
            react,
            rates,
            last_written: ReactUniforms::zeroed(),
        }))
    }

    fn gpu_unavailable_reason(&self, gpu: &Gpu) -> Option<String> {
        self.diffusion.gpu_unavailable_reason(gpu)
    }

    fn metrics(&self) -> Metrics {
        Metrics::from_iter([
            ("wavelength".into(), json!(self.wavelength * self.scale)),
            ("iterations".into(), json!(self.diffusion.first_iterations())),
        ])
    }
}

/// The uniforms of `turing/react.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
struct ReactUniforms {
    feed: f32,
    kill: f32,
    dt: f32,
    /// The number of rows from u to v.
    stride: u32,
}

impl ReactUniforms {
    fn new(params: &Params, stride: usize) -> Self {
        let rates = rates(params);
        Self { feed: rates.feed as f32, kill: rates.kill as f32, dt: TIME_STEP as f32, stride: stride as u32 }
    }
}

struct CpuStep {
    scheme: Arc<GrayScott>,
    solver: CpuDiffusion,
}

impl CpuScheme for CpuStep {
    fn step(&mut self, field: &mut FieldData, Steps { level, .. }: Steps, params: &Params, task: &Task) -> Result<()> {
        let increments = self.solver.increment(&self.scheme.diffusion, level, field, task)?.as_flattened();
        let ReactUniforms { feed, kill, dt, stride } = ReactUniforms::new(params, increments.len() / 2);
        let (us, vs) = field.values.as_flattened_mut().split_at_mut(stride as usize);
        let (u_increments, v_increments) = increments.split_at(stride as usize);
        pass("react", || {
            for ((u, v), (u_increment, v_increment)) in us.iter_mut().zip(vs).zip(u_increments.iter().zip(v_increments))
            {
                let diffused_u = *u + u_increment;
                let diffused_v = *v + v_increment;
                // The reaction cannot use more u than there is.
                let reacted = diffused_u * (dt * diffused_v * diffused_v).min(1.0);
                *u = diffused_u - reacted + dt * feed * (1.0 - diffused_u);
                *v = diffused_v + reacted - dt * (feed + kill) * diffused_v;
                *v = if *v < MIN_ACTIVATOR { 0.0 } else { *v };
            }
        });
        Ok(())
    }
}

struct GpuStep {
    scheme: Arc<GrayScott>,
    gpu: Gpu,
    diffusion: GpuDiffusion,
    react: Kernel,
    rates: wgpu::Buffer,
    /// What the buffer `rates` holds.
    last_written: ReactUniforms,
}

impl GpuScheme for GpuStep {
    fn encode(&mut self, work: &mut Work, Steps { count, level, .. }: Steps, params: &Params) -> Result<()> {
        let rates = ReactUniforms::new(params, self.diffusion.rows / 2);
        if rates != self.last_written {
            self.last_written = rates;
            self.gpu.write(&self.rates, &[rates]);
        }
        for _ in 0..count {
            self.diffusion.encode(&self.scheme.diffusion, level, work)?;
            work.each(&self.react, rates.stride as usize);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::{assert_layout, constant};

    #[test]
    fn the_shader_shares_the_layout_and_constants() {
        assert_layout!("turing/react.wgsl", ReactUniforms { feed, kill, dt, stride });
        assert_eq!(constant("turing/react.wgsl", "MIN_ACTIVATOR"), f64::from(MIN_ACTIVATOR));
    }
}
