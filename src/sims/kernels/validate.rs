//! The kernels against `f64` on the host.

use anyhow::Result;

use super::KernelScene;
use crate::model::{Case, Check, Goal, Lab, Rig, Scene, Simulation, largest_error, metric};
use crate::select::Backend;

const SOURCE: &str = "f64 on the host";
const STEPS: u64 = 2;

pub const VECTOR: Case = Case::new("vector", vector);
pub const MATMUL: Case = Case::new("matmul", matmul);
pub const EIGH: Case = Case::new("eigh", eigh);

/// On every backend that exists: the worst error over some settings, and that the CPU's two give the same bits.
fn check(
    lab: &Lab,
    simulation: &'static KernelScene,
    name: &str,
    cases: &[String],
    [on_cpu, on_gpu]: [f64; 2],
) -> Result<Vec<Check>> {
    let mut checks = vec![Check::error(name, Backend::Parallel, 0.0, on_cpu, SOURCE)];
    checks.extend(lab.gpu.map(|_| Check::error(name, Backend::Gpu, 0.0, on_gpu, SOURCE)));
    let mut same_bits = Vec::new();
    for settings in cases {
        let mut scene = Scene::built_in(simulation.info().name, &[simulation])?;
        settings
            .split(' ')
            .filter_map(|setting| setting.split_once('='))
            .try_for_each(|(key, value)| scene.set(key, value))?;
        let rig = Rig::build(&scene)?;
        for check in &mut checks {
            let (end, _) = rig.run(lab, check.backend, Goal::steps(STEPS))?;
            check.measured = largest_error([check.measured, metric(&rig.metrics(&end), "max_error")].into_iter());
        }
        same_bits.push(rig.cpus_agree(&rig.start, STEPS)?.1);
    }
    checks.extend(same_bits.into_iter().max_by(|a, b| a.measured.total_cmp(&b.measured)));
    Ok(checks)
}

fn vector(lab: &Lab) -> Result<Vec<Check>> {
    // WGSL promises no more than 2^-11 of a sine.
    let tolerances = [("add", [2e-7; 2]), ("sin", [1e-6, 5e-4]), ("exp", [1e-6, 2e-6]), ("sum", [1e-6; 2])];
    let check_op = |(op, tolerances)| {
        let cases = ["n=1", "n=1027 data=streamed", "n=300001"].map(|rest| format!("op={op} {rest}"));
        check(lab, &super::VECTOR, &format!("{op}, largest error"), &cases, tolerances)
    };
    Ok(tolerances.into_iter().map(check_op).collect::<Result<Vec<_>>>()?.concat())
}

fn matmul(lab: &Lab) -> Result<Vec<Check>> {
    let cases = ["n=1", "n=37 batch=9 data=streamed", "n=130 batch=8", "n=301"].map(str::to_owned);
    check(lab, &super::MATMUL, "largest error of an entry", &cases, [1e-5; 2])
}

fn eigh(lab: &Lab) -> Result<Vec<Check>> {
    let cases = |precision: &str| -> Vec<String> {
        let of_kind =
            |kind| [1, 2, 13, 30, 31, 50].map(|side| format!("n={side} batch=3 matrices={kind} precision={precision}"));
        ["random", "repeated", "diagonal", "zero"].into_iter().flat_map(of_kind).collect()
    };
    let best = if lab.gpu.is_some_and(|gpu| gpu.has_f64()) { 1e-12 } else { 1e-5 };
    let mut single = check(lab, &super::EIGH, "the same in f32", &cases("f32"), [1e-12, 1e-5])?;
    single.retain(|check| check.backend == Backend::Gpu);
    Ok([check(lab, &super::EIGH, "residual and orthogonality", &cases("best"), [1e-12, best])?, single].concat())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::gpus;

    #[test]
    fn every_kernel_agrees_with_f64_on_every_backend() {
        for lab in [Lab::CPU].into_iter().chain(gpus().iter().map(Lab::on)) {
            [vector, matmul, eigh].into_iter().for_each(|case| lab.assert_passes(case));
        }
    }
}
