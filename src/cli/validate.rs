//! `tandem validate`.

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::args::ValidateArgs;
use super::{options, output};
use crate::gpu::AdapterClass;
use crate::model::{format_number, unknown_name, usage};
use crate::select::{Backend, Policy};
use crate::sims::VALIDATION_CASES;
use crate::validation::{Case, Validation};

#[derive(Serialize)]
struct Row {
    case: &'static str,
    check: String,
    backend: &'static str,
    measured: f64,
    expected: f64,
    tolerance: f64,
    /// Where the expected value comes from. The tolerance is always Tandem's own.
    source: &'static str,
    passed: bool,
}

#[derive(Serialize)]
struct Report {
    passed: bool,
    adapter: Option<String>,
    checks: Vec<Row>,
}

pub fn execute(args: &ValidateArgs, json: bool) -> Result<()> {
    let (cases, forced) = (chosen_cases(args)?, options::policy(args.backend)?.and_then(Policy::forced));
    let machine = args.machine.machine(true)?;
    machine.check_forced(forced)?;
    let backends = match (forced, &machine.gpu) {
        (Some(backend), _) => vec![backend],
        (None, Ok(gpu)) if gpu.class() != AdapterClass::Software => vec![Backend::Parallel, Backend::Gpu],
        (None, _) => vec![Backend::Parallel],
    };
    if let Err(reason) = &machine.gpu {
        output::warn(&format!("the GPU is not checked: {reason}"));
    }

    let data = std::env::var_os("TANDEM_TEST_DATA").map(std::path::PathBuf::from);
    let validation = Validation {
        data: data.as_deref(),
        gpu: machine.gpu.as_ref().ok(),
        backends: &backends,
        input: args.input.as_deref(),
    };
    let mut checks = Vec::new();
    for case in cases {
        output::tell(&format!("validating {}", case.name));
        let found = machine
            .install(|| (case.run)(&validation))
            .with_context(|| format!("the case {} could not run", case.name))?;
        if found.is_empty() {
            output::warn(&format!("the case {} was skipped: it has nothing to check on this machine", case.name));
        }
        checks.extend(found.into_iter().map(|check| Row {
            case: case.name,
            check: check.name.clone(),
            backend: check.backend.name(),
            measured: check.measured,
            expected: check.expected,
            tolerance: check.tolerance(),
            source: check.source,
            passed: check.passed(),
        }));
    }

    ensure!(!checks.is_empty(), "no check was run");
    if let Some(backend) = forced.filter(|backend| checks.iter().all(|row| row.backend != backend.name())) {
        bail!("nothing was checked on {backend}, which this case does not run on; leave out --backend");
    }

    let (missed, total) = (checks.iter().filter(|row| !row.passed).count(), checks.len());
    let report = Report { passed: missed == 0, adapter: validation.gpu.map(|gpu| gpu.title()), checks };
    output::result(json, &report, || report.describe())?;
    ensure!(report.passed, "{missed} of {total} checks missed their mark");
    Ok(())
}

/// An input narrows the cases to those that take one.
fn chosen_cases(args: &ValidateArgs) -> Result<Vec<&'static Case>> {
    let all = VALIDATION_CASES.iter().copied().flatten();
    let mut cases: Vec<_> =
        all.clone().filter(|case| args.name.as_ref().is_none_or(|name| name.eq_ignore_ascii_case(case.name))).collect();
    if let Some(name) = args.name.as_ref().filter(|_| cases.is_empty()) {
        return Err(unknown_name("case", name, &all.map(|case| case.name).collect::<Vec<_>>()));
    }
    cases.retain(|case| case.takes_input || args.input.is_none());
    if cases.is_empty() { Err(usage("this case takes no input file")) } else { Ok(cases) }
}

impl Report {
    fn describe(&self) -> String {
        let row = |row: &Row| {
            let [measured, expected, tolerance] = [row.measured, row.expected, row.tolerance].map(format_number);
            let verdict = if row.passed { "pass" } else { "MISS" };
            [verdict, row.case, &row.check, row.backend, &measured, &expected, &tolerance, row.source]
                .map(str::to_owned)
        };
        let header = ["", "case", "check", "backend", "measured", "expected", "tolerance", "source"];
        format!(
            "{}A source gave the expected value. Every tolerance is Tandem's own.\nGPU: {}",
            output::table(header, self.checks.iter().map(row)),
            self.adapter.as_deref().unwrap_or("none")
        )
    }
}
