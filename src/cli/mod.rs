//! The command line. `args` has the grammar, and each command has a module that carries it out.
//!
//! Results go to stdout. Progress, warnings and errors go to stderr.

mod args;
mod bench;
mod compare;
mod devices;
mod inspect;
mod list;
mod options;
mod output;
mod output_file;
mod parsing;
mod pictures;
mod race;
mod resolve;
mod resume;
mod run;
mod shape;
mod size_sweep;
mod stop_signals;
mod sweep;
mod tour_video;
mod validate;
mod value_parsers;
mod window;

use std::process::ExitCode;

use self::args::{Cli, Subcommand};
use crate::memory::fit_allocator_to_limit;
use crate::model::UsageError;

const USAGE_EXIT_CODE: u8 = 2;

/// Runs Tandem with this process's arguments, as the `tandem` executable does.
///
/// Returns 0 for success, 2 for a wrong call and 1 for any other failure, whose cause it has written to stderr.
pub fn main() -> ExitCode {
    fit_allocator_to_limit();
    // A host program may have a logger of its own already.
    let _ = env_logger::Builder::from_env(env_logger::Env::default().default_filter_or("tandem=warn")).try_init();

    let Cli { command, window, json } = parsing::parse();
    let result = match command {
        None => window::execute(window, json),
        Some(Subcommand::Run(args)) => run::execute(args, json),
        Some(Subcommand::Compare(args)) => compare::execute(&args, json),
        Some(Subcommand::Race(args)) => race::execute(args, json),
        Some(Subcommand::Sweep(args)) => sweep::execute(args, json),
        Some(Subcommand::Bench(args)) => bench::execute(&args, json),
        Some(Subcommand::Calibrate(args)) => size_sweep::calibrate(&args, json),
        Some(Subcommand::Report(args)) => size_sweep::report(&args, json),
        Some(Subcommand::Validate(args)) => validate::execute(&args, json),
        Some(Subcommand::Inspect(args)) => inspect::execute(&args, json),
        Some(Subcommand::List { scene }) => list::execute(scene.as_deref(), json),
        Some(Subcommand::Devices) => devices::execute(json),
        Some(Subcommand::Shape(args)) => shape::execute(&args, json),
    };
    crate::run::wait_for_workers();

    let Err(error) = result else { return ExitCode::SUCCESS };
    output::tell(&format!("error: {error:#}"));
    if error.is::<UsageError>() { ExitCode::from(USAGE_EXIT_CODE) } else { ExitCode::FAILURE }
}
