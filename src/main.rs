//! The `tandem` executable.

fn main() -> std::process::ExitCode {
    tandem::main()
}
