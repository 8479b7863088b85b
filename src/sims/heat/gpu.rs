//! Heat on the GPU: one dispatch for each Chebyshev iteration, and no wait on the host within a batch.

use std::sync::Arc;

use anyhow::Result;
use glam::Vec4;

use super::brush::Dab;
use super::setup::HeatedSurface;
use super::solver::Chebyshev;
use crate::gpu::Bind::{Read as Input, Uniform, Write as Output};
use crate::gpu::{Gpu, Kernel, Pending, Read, Table};
use crate::model::{Batch, Edit, Frame, Report, Setup, State, Stepper, Task, Values};

const MOST_STEPS_PER_BATCH: u32 = 64;
/// Workgroups that add the increment. Each leaves a partial sum, which the host finishes in `f64`.
const FINISH_GROUPS: usize = 128;

/// The set-up's arrays on the device.
#[derive(Clone)]
pub struct Operator {
    slice_starts: wgpu::Buffer,
    entries: wgpu::Buffer,
    mass_share: wgpu::Buffer,
    area_shares: wgpu::Buffer,
    positions: wgpu::Buffer,
}

pub struct GpuHeat {
    gpu: Gpu,
    setup: Arc<HeatedSurface>,
    step: u64,
    iterations: usize,
    u: wgpu::Buffer,
    partials: wgpu::Buffer,
    dab: wgpu::Buffer,
    begin: Kernel,
    /// The two estimates of the increment swap roles at each iteration.
    iterate: [Kernel; 2],
    finish: Kernel,
    paint: Kernel,
}

impl GpuHeat {
    pub fn new(setup: Arc<HeatedSurface>, chebyshev: &Chebyshev, gpu: &Gpu, state: &State) -> Result<Self> {
        let Operator { slice_starts, entries, mass_share, area_shares, positions } =
            &setup.operator.get_or_upload(gpu, || {
                Ok(Operator {
                    slice_starts: gpu.upload("slice starts", &chebyshev.matrix.starts)?,
                    entries: gpu.upload("weights", &chebyshev.matrix.entries)?,
                    mass_share: gpu.upload("mass shares", &chebyshev.mass_share)?,
                    area_shares: gpu.upload("area shares", &setup.area_shares)?,
                    positions: gpu.upload("vertices", &setup.surface.positions)?,
                })
            })?;
        let temperatures = setup.unpack(state);
        let rows = gpu.upload("rows", &[setup.outline().size as u32])?;
        let u = gpu.upload("u", &temperatures)?;
        let [drive, first, second] = ["drive", "increment", "increment"]
            .map(|label| gpu.zeroed::<f32>(label, temperatures.as_flattened().len()));
        let partials = gpu.zeroed::<Vec4>("partial sums", MOST_STEPS_PER_BATCH as usize * FINISH_GROUPS);
        let dab = gpu.zeroed::<Dab>("dab", 1);
        let factors = Table::new(gpu, "relaxation factors", &chebyshev.factors)?;
        let slots = Table::new(gpu, "sample slots", &(0..MOST_STEPS_PER_BATCH).collect::<Vec<_>>())?;

        let sweep = |path, x, binds: &[_]| {
            gpu.kernel(path, &[&[Input(slice_starts), Input(entries), Input(x), Uniform(&rows)], binds].concat())
        };
        let iterate = |latest, before| {
            sweep("heat/iterate.wgsl", latest, &[factors.bind(), Input(&drive), Input(mass_share), Output(before)])
        };
        let last = if chebyshev.factors.len().is_multiple_of(2) { &first } else { &second };
        Ok(Self {
            begin: sweep("heat/begin.wgsl", &u, &[Output(&drive), Output(&first), Output(&second)])?,
            iterate: [iterate(&first, &second)?, iterate(&second, &first)?],
            finish: gpu.kernel(
                "heat/finish.wgsl",
                &[Uniform(&rows), slots.bind(), Input(last), Input(area_shares), Output(&u), Output(&partials)],
            )?,
            paint: gpu.kernel("heat/paint.wgsl", &[Uniform(&rows), Uniform(&dab), Input(positions), Output(&u)])?,
            gpu: gpu.clone(),
            step: state.step,
            iterations: chebyshev.factors.len(),
            setup,
            u,
            partials,
            dab,
        })
    }

    fn rows(&self) -> usize {
        self.setup.outline().size
    }
}

impl Stepper for GpuHeat {
    fn advance(&mut self, batch: &Batch, _: &Task) -> Pending<Report> {
        let steps = batch.fixed_steps(self.step, self.setup.outline().step_time);
        let mut work = self.gpu.work("heat steps");
        for slot in 0..steps as usize {
            work.each(&self.begin, self.rows());
            for iteration in 0..self.iterations {
                work.each_with_row(&self.iterate[iteration % 2], self.rows(), iteration);
            }
            work.groups_with_row(&self.finish, FINISH_GROUPS, slot);
        }

        let (setup, first_step) = (Arc::clone(&self.setup), self.step);
        self.step += steps;
        work.submit_and_read([Read::of::<Vec4>(&self.partials, steps as usize * FINISH_GROUPS)], move |[words]| {
            let partials: Vec<Vec4> = bytemuck::pod_collect_to_vec(&words);
            let row = |(groups, step): (&[Vec4], u64)| {
                let extremes = groups.iter().copied().fold(Vec4::MIN, Vec4::max);
                setup.row(step, groups.iter().map(|group| f64::from(group.x)).sum(), extremes.z, -extremes.w)
            };
            let rows = partials.chunks(FINISH_GROUPS).zip(first_step + 1..).map(row).collect();
            Report { step: first_step + steps, time: setup.time_at(first_step + steps), rows, ..Report::default() }
        })
    }

    fn apply(&mut self, edit: &Edit) {
        if let Edit::Action(action) = edit
            && let Some(dab) = self.setup.dab(action)
        {
            self.gpu.write(&self.dab, &[dab]);
            let mut work = self.gpu.work("paint");
            work.each(&self.paint, self.rows());
            work.submit();
        }
    }

    fn state(&mut self) -> Pending<State> {
        let (setup, step) = (Arc::clone(&self.setup), self.step);
        let u = Read::of::<f32>(&self.u, self.rows());
        self.gpu.work("heat state").submit_and_read([u], move |[words]| setup.pack(step, bytemuck::cast_slice(&words)))
    }

    fn frame(&mut self) -> Frame {
        self.setup.frame(Values::Device(self.u.clone()))
    }

    fn largest_batch(&self, _: bool) -> u64 {
        MOST_STEPS_PER_BATCH.into()
    }
}

#[cfg(test)]
mod tests {
    use super::super::solver::NEGLIGIBLE;
    use super::*;
    use crate::gpu::testing::{assert_layout, constant};

    #[test]
    fn the_shaders_share_the_layouts_and_constants() {
        assert_layout!("heat/paint.wgsl", Dab { centre, radius, temperature });
        assert_eq!(constant("heat/flush.wgsl", "NEGLIGIBLE"), f64::from(NEGLIGIBLE));
    }
}
