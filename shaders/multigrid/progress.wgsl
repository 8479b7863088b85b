// The scalars of conjugate gradients.

struct Progress {
    // The first value of `energy`, or -1 before there is one.
    first_energy: f32,
    // The residual times the preconditioned residual, which estimates the square of the error's energy norm.
    energy: f32,
    // How much of the last direction the next one keeps.
    turn: f32,
    // How far the solution moves along the direction.
    length: f32,
    has_converged: u32,
}
