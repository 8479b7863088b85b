//! Holds both solvers against a Cholesky factorisation.

use super::{CpuSolver, GpuSolver, HELD_SHIFT, Hierarchy};
use crate::geometry::{Laplacian, Shape};
use crate::gpu::Read;
use crate::gpu::testing::gpus;
use crate::numerics::Threads;
use crate::numerics::cholesky::Pattern;
use crate::numerics::random::uniform_signed;
use crate::numerics::sliced::sliced;

#[test]
fn both_solvers_match_cholesky_in_few_iterations_for_tiny_huge_and_held_shifts() {
    let mut mesh = Shape::Shell.mesh(3000);
    mesh.append(Shape::Sphere.mesh(12));
    let laplacian = Laplacian::robust(&mesh, 0, &|_| true).unwrap();
    let hierarchy = Hierarchy::new(&laplacian);
    let rows = 0..laplacian.rows();
    let shifts: [fn(usize) -> f32; 3] =
        [|_| 1e-5, |row| 10f32.powi(row as i32 % 5 - 2), |row| if row % 500 < 9 { HELD_SHIFT } else { 1e-7 }];

    for shift in shifts {
        let rhs = |row: usize| 0.5 + uniform_signed([0, 0], [row as u32, 0]) as f32;
        let mut expected: Vec<f64> = rows.clone().map(|row| rhs(row).into()).collect();
        Pattern::of(&laplacian).unwrap().factorise(1.0, |row| shift(row).into()).unwrap().solve(&mut expected);
        let assert_solved = |found: &[f32]| {
            let largest = expected.iter().copied().fold(0.0, f64::max);
            let error = expected.iter().zip(found).map(|(a, &b)| (a - f64::from(b)).abs()).fold(0.0, f64::max);
            assert!(error < 1e-4 * largest, "{error} of {largest}");
        };

        let inputs = [sliced(rows.clone().map(shift)), sliced(rows.clone().map(rhs))];
        let mut solver = CpuSolver::new(&hierarchy, Threads::One);
        for (input, values) in solver.inputs().into_iter().zip(&inputs) {
            input.copy_from_slice(values);
        }
        let iterations = solver.solve(&hierarchy, 1e-6, &|_| true).unwrap();
        assert!(iterations < 30, "{iterations}");
        assert_solved(solver.solution().as_flattened());

        for gpu in gpus() {
            let solver = GpuSolver::new(&hierarchy, gpu, 1e-6).unwrap();
            gpu.write(&solver.shift, &inputs[0]);
            gpu.write(&solver.rhs, &inputs[1]);
            let mut work = gpu.work("solve");
            solver.begin(&mut work);
            solver.iterate(&mut work, iterations + 5);
            let words = work.submit_and_read([Read::of::<f32>(&solver.solution, rows.len())], |[words]| words);
            assert_solved(bytemuck::cast_slice(&words.wait().unwrap()));
        }
    }
}
