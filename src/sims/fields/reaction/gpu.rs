//! A reaction step on the GPU, by a shader whose rates are written from the compiled formulas.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use super::equations::{FIRST_CONSTANT, POSITION, TIME};
use super::formula::Program;
use super::integrator::Interval;
use super::layout::{MAX_CONSTANTS, MAX_SPECIES};
use super::scheme::{Rates, ReactionScheme};
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Generated, Gpu, Kernel, Table, Work};
use crate::model::Params;
use crate::sims::fields::diffusion::GpuDiffusion;
use crate::sims::fields::evolving::{FieldBuffers, GpuScheme, Steps};

/// The table of uniforms is used as a ring. One batch takes a row for each sample and level at most, which is fewer.
const RING_ROWS: usize = 256;

/// The uniforms of `reaction/react.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
struct ReactUniforms {
    gains: [f32; MAX_SPECIES],
    floors: [f32; MAX_SPECIES],
    vertices: u32,
    stride: u32,
    start_time: f32,
    first_part: u32,
    length: f32,
    not_a_number: u32,
    padding: [u32; 2],
}

/// A vertex as `reaction/react.wgsl` keeps it, if the rates use its position or the time.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Site {
    position: [f32; 3],
    parts_taken: u32,
}

pub struct GpuStep {
    scheme: Arc<ReactionScheme>,
    gpu: Gpu,
    diffusion: GpuDiffusion,
    values: wgpu::Buffer,
    sites: wgpu::Buffer,
    constants: wgpu::Buffer,
    uniforms: Table<ReactUniforms>,
    /// The row of `uniforms` that was last written, and what it holds.
    last_row: (usize, ReactUniforms),
    /// What every site's count has reached.
    parts_taken: u32,
    /// The rates whose constants the device holds.
    rates: Option<Rates>,
    /// The kernel, and the program that it was written from.
    react: Option<(Program, Kernel)>,
}

/// The WGSL that takes the place of `reaction/rates.wgsl`.
fn generate(program: &Program, species_count: usize) -> Generated {
    let input = |index: usize| match index {
        ..POSITION => format!("species[{index}]"),
        POSITION..TIME => format!("position[{}]", index - POSITION),
        TIME => "time".to_owned(),
        _ => format!("constants[{}][{}]", (index - FIRST_CONSTANT) / 4, (index - FIRST_CONSTANT) % 4),
    };
    let uses_sites = (POSITION..=TIME).any(|input| program.uses_input(input));
    let text = format!(
        "const SPECIES = {species_count}u;\nconst USES_SITES = {uses_sites};\n\
         fn rates(species: vec4<f32>, position: vec3<f32>, time: f32) -> vec4<f32> {{\n{}}}\n",
        program.to_wgsl(input)
    );
    Generated { replaces: "reaction/rates.wgsl", text }
}

impl GpuStep {
    pub fn new(scheme: Arc<ReactionScheme>, gpu: &Gpu, field: &FieldBuffers) -> Result<Self> {
        let sites: Vec<Site> = scheme
            .positions
            .iter()
            .map(|position| Site { position: position.as_vec3().into(), parts_taken: 0 })
            .collect();
        let mut step = Self {
            gpu: gpu.clone(),
            diffusion: GpuDiffusion::new(&scheme.diffusion, gpu, field)?,
            values: field.values.clone(),
            sites: gpu.upload("sites", &sites)?,
            constants: gpu.zeroed::<f32>("constants", MAX_CONSTANTS),
            uniforms: Table::new(gpu, "reaction steps", &[ReactUniforms::zeroed(); RING_ROWS])?,
            last_row: (0, ReactUniforms::zeroed()),
            parts_taken: 0,
            rates: None,
            react: None,
            scheme,
        };
        // The shader is compiled now, so that the first step does not hold up the thread that runs it.
        step.compile(&step.scheme.planned_params.clone())?;
        Ok(step)
    }

    /// Makes the kernel that of the formulas in `params`, unless it is already.
    fn compile(&mut self, params: &Params) -> Result<()> {
        let program = self.scheme.scope.compile_for_shader(params)?;
        if self.react.as_ref().is_none_or(|(compiled, _)| *compiled != program) {
            let binds = [
                self.uniforms.bind(),
                Uniform(&self.constants),
                Input(&self.diffusion.increment),
                Output(&self.values),
                Output(&self.sites),
            ];
            let kernel = self.gpu.generated_kernel(
                "reaction/react.wgsl",
                &generate(&program, self.scheme.scope.species_count()),
                &binds,
            )?;
            self.react = Some((program, kernel));
        }
        Ok(())
    }

    /// The row of the table that holds `uniforms`.
    fn row_of(&mut self, uniforms: ReactUniforms) -> usize {
        if self.last_row.1 != uniforms {
            self.last_row = ((self.last_row.0 + 1) % RING_ROWS, uniforms);
            self.uniforms.write_row(&self.gpu, self.last_row.0, uniforms);
        }
        self.last_row.0
    }
}

impl GpuScheme for GpuStep {
    fn encode(&mut self, work: &mut Work, steps: Steps, params: &Params) -> Result<()> {
        let scheme = Arc::clone(&self.scheme);
        let rates = match self.rates.take().filter(|rates| rates.are_of(params)) {
            Some(rates) => rates,
            None => {
                self.compile(params)?;
                let constants = scheme.scope.constant_values(params).into_iter().map(|value| value as f32);
                self.gpu.write(&self.constants, &Vec::from_iter(constants));
                scheme.rates(params)?
            }
        };
        let parts = scheme.parts(steps, &rates);
        let uses_time = rates.program.uses_input(TIME);
        self.rates = Some(rates);

        let Interval { start, length, floors, species_count } = scheme.interval(steps.start_time, parts.length);
        let row = self.row_of(ReactUniforms {
            gains: parts.gains,
            floors,
            vertices: scheme.positions.len() as u32,
            stride: (self.diffusion.rows / species_count) as u32,
            start_time: if uses_time { start } else { 0.0 },
            first_part: if uses_time { self.parts_taken } else { 0 },
            length,
            not_a_number: f32::NAN.to_bits(),
            padding: [0; 2],
        });
        let Some((program, react)) = &self.react else { return Ok(()) };
        for _ in 0..steps.count * parts.count {
            self.diffusion.encode(&scheme.diffusion, parts.level, work)?;
            work.each_with_row(react, scheme.positions.len(), row);
        }
        if (POSITION..=TIME).any(|input| program.uses_input(input)) {
            self.parts_taken = self.parts_taken.wrapping_add((steps.count * parts.count) as u32);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::integrator::{EASY_ERROR, MAX_FORCED_ERROR, NEGLIGIBLE, TICKS, TOLERANCE};
    use super::*;
    use crate::gpu::testing::{assert_layout, constant};

    #[test]
    fn the_shader_shares_the_layouts_and_constants() {
        let path = "reaction/react.wgsl";
        assert_layout!(
            "reaction/react.wgsl",
            ReactUniforms { gains, floors, vertices, stride, start_time, first_part, length, not_a_number, padding }
        );
        assert_layout!("reaction/react.wgsl", Site { position, parts_taken });
        assert_eq!(constant(path, "TICKS"), f64::from(TICKS));
        for (name, value) in [
            ("TOLERANCE", TOLERANCE),
            ("EASY_ERROR", EASY_ERROR),
            ("MAX_FORCED_ERROR", MAX_FORCED_ERROR),
            ("NEGLIGIBLE", NEGLIGIBLE),
        ] {
            assert_eq!(constant(path, name), f64::from(value));
        }
    }
}
