//! Calling the library without the GIL: progress and Ctrl-C on the way, and errors and panics as `tandem.Error`.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};

use pyo3::prelude::*;
use tandem::{ErrorKind, Progress};

use crate::process::avoid_inherited_pool;

const PROGRESS_MODULE: &str = "tandem._progress";

/// Set once the interpreter has begun to exit. Calls on other threads then stop.
pub static IS_EXITING: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// What Python raised while it was told of this thread's progress, such as `KeyboardInterrupt`.
    static RAISED: RefCell<Option<PyErr>> = const { RefCell::new(None) };
    /// Whether Python has been told of the progress of this thread's present call.
    static HAS_REPORTED: Cell<bool> = const { Cell::new(false) };
}

/// Why a call failed: the name of a class in `tandem.errors`, and the message.
pub struct Failure(pub &'static str, pub String);

impl Failure {
    pub fn bad_input(message: impl ToString) -> Self {
        Self("InputError", message.to_string())
    }
}

impl From<tandem::Error> for Failure {
    fn from(error: tandem::Error) -> Self {
        let class = match error.kind() {
            ErrorKind::BadInput => "InputError",
            ErrorKind::BackendUnavailable => "BackendUnavailableError",
            ErrorKind::TooLarge => "TooLargeError",
            ErrorKind::BlownUp => "BlownUpError",
            ErrorKind::Io => "FileError",
            _ => "Error",
        };
        Self(class, error.to_string())
    }
}

impl From<Failure> for PyErr {
    fn from(Failure(class, message): Failure) -> Self {
        let create = |py: Python| Ok(Self::from_value(py.import("tandem.errors")?.call_method1(class, (message,))?));
        Python::attach(create).unwrap_or_else(|error| error)
    }
}

/// The watcher of every long call. It lets Python handle signals and show the progress.
pub fn watch(progress: Progress) -> ControlFlow<()> {
    if IS_EXITING.load(Ordering::Relaxed) {
        return ControlFlow::Break(());
    }
    let report = |py: Python| {
        py.check_signals()?;
        let arguments = (progress.stage, progress.fraction, progress.elapsed.as_secs_f64());
        py.import(PROGRESS_MODULE)?.call_method1("report", arguments).map(drop)
    };
    let reported = Python::attach(report);
    HAS_REPORTED.set(true);
    let Err(raised) = reported else { return ControlFlow::Continue(()) };
    RAISED.set(Some(raised));
    ControlFlow::Break(())
}

/// Does `work` with the GIL released.
pub fn call<T: Send>(py: Python, work: impl FnOnce() -> Result<T, Failure> + Send) -> PyResult<T> {
    avoid_inherited_pool();
    let outcome = py.detach(|| catch_unwind(AssertUnwindSafe(work)));
    let raised = RAISED.take();
    if HAS_REPORTED.take() {
        py.import(PROGRESS_MODULE)?.call_method0("finish")?;
    }
    if let Some(raised) = raised {
        return Err(raised);
    }
    if IS_EXITING.load(Ordering::Relaxed) && matches!(outcome, Ok(Err(_))) {
        // A thread that ends this way prints nothing.
        return Err(pyo3::exceptions::PySystemExit::new_err(()));
    }

    let result = outcome.unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Failure("Error", format!("this is a bug in Tandem: {}", message.unwrap_or("it panicked"))))
    });
    Ok(result?)
}
