//! A simulation, which one thread at a time may use.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};
use std::thread::ThreadId;
use std::time::Duration;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use serde_json::json;
use tandem::{Column, ColumnData, Goal};

use crate::call::{Failure, call};
use crate::process::{ProcessLocal, machine};

/// A thread that waits for another's call looks for Ctrl-C at this interval.
const LOCK_RETRY_INTERVAL: Duration = Duration::from_millis(5);

type Array<'py, T> = Bound<'py, PyArray1<T>>;
type Columns<'py> = Vec<(String, Bound<'py, PyAny>)>;

#[pyclass(frozen, module = "tandem._native")]
pub struct Simulation {
    /// `None` once it has been closed.
    inner: ProcessLocal<Mutex<Option<tandem::Simulation>>>,
    /// The thread that last took the lock.
    user: Mutex<Option<ThreadId>>,
}

impl From<tandem::Simulation> for Simulation {
    fn from(simulation: tandem::Simulation) -> Self {
        Self { inner: ProcessLocal::new(Mutex::new(Some(simulation))), user: Mutex::default() }
    }
}

/// A column as an array, or as a list if it is text. A number that is not known becomes NaN.
fn to_python(py: Python, data: ColumnData) -> PyResult<Bound<PyAny>> {
    match data {
        ColumnData::F32(values) => values.into_pyarray(py).into_bound_py_any(py),
        ColumnData::F64(values) => values.into_pyarray(py).into_bound_py_any(py),
        ColumnData::Integer(values) => bytemuck::cast_vec::<u64, i64>(values).into_pyarray(py).into_bound_py_any(py),
        ColumnData::Text(values) => values.into_bound_py_any(py),
        ColumnData::OptionalF64(values) => {
            to_python(py, values.iter().map(|value| value.unwrap_or(f64::NAN)).collect())
        }
    }
}

fn columns_to_python(py: Python, columns: Vec<Column>) -> PyResult<Columns> {
    columns.into_iter().map(|column| Ok((column.name, to_python(py, column.data)?))).collect()
}

impl Simulation {
    /// Waits for any other thread's call to end.
    fn lock(&self, py: Python) -> PyResult<MutexGuard<'_, Option<tandem::Simulation>>> {
        if self.inner.is_inherited() {
            return Err(
                Failure::bad_input("this simulation belongs to the parent process; build one in this process").into()
            );
        }
        let this_thread = Some(std::thread::current().id());
        let user = || self.user.lock().unwrap_or_else(PoisonError::into_inner);
        let guard = loop {
            match self.inner.try_lock() {
                Ok(guard) => break guard,
                Err(TryLockError::Poisoned(poisoned)) => break poisoned.into_inner(),
                Err(TryLockError::WouldBlock) if *user() == this_thread => {
                    return Err(
                        Failure::bad_input("a simulation cannot be used from within one of its own calls").into()
                    );
                }
                Err(TryLockError::WouldBlock) => py.detach(|| std::thread::sleep(LOCK_RETRY_INTERVAL)),
            }
            py.check_signals()?;
        };
        *user() = this_thread;
        Ok(guard)
    }

    fn with<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut tandem::Simulation) -> Result<T, tandem::Error> + Send,
    ) -> PyResult<T> {
        let mut guard = self.lock(py)?;
        let simulation = guard.as_mut().ok_or_else(|| Failure::bad_input("this simulation has been closed"))?;
        call(py, || Ok(work(simulation)?))
    }
}

#[pymethods]
impl Simulation {
    #[staticmethod]
    fn resume(py: Python, path: PathBuf) -> PyResult<Self> {
        let machine = machine(py)?;
        call(py, || Ok(tandem::Simulation::resume(&machine, path)?.into()))
    }

    fn close(&self, py: Python) -> PyResult<()> {
        if !self.inner.is_inherited() {
            let simulation = self.lock(py)?.take();
            py.detach(|| drop(simulation));
        }
        Ok(())
    }

    /// Steps until `time`, or for `steps` more, or with neither to the scene's end.
    fn run(&self, py: Python, policy: Option<&str>, steps: Option<u64>, time: Option<f64>) -> PyResult<()> {
        let policy = policy.map(str::parse).transpose().map_err(Failure::bad_input)?;
        self.with(py, |simulation| {
            let goal = Goal { steps: steps.map(|steps| simulation.steps().saturating_add(steps)), time };
            let goal = if goal == Goal::default() { simulation.end() } else { goal };
            simulation.run(policy.unwrap_or(simulation.policy()), goal)
        })
    }

    /// The scene's name, the steps, the time, the backend, and whether it is solved.
    fn status(&self, py: Python) -> PyResult<(String, u64, f64, String, bool)> {
        self.with(py, |it| Ok((it.name().to_owned(), it.steps(), it.time(), it.backend().to_string(), it.is_solved())))
    }

    fn take_warnings(&self, py: Python) -> PyResult<Vec<String>> {
        self.with(py, |simulation| Ok(simulation.take_warnings()))
    }

    fn parameters(&self, py: Python) -> PyResult<String> {
        self.with(py, |simulation| Ok(json!(simulation.parameters()).to_string()))
    }

    fn set(&self, py: Python, settings: Vec<(String, String)>) -> PyResult<()> {
        self.with(py, |simulation| simulation.set(&settings))
    }

    /// The names of the fields, and those of the vectors.
    fn names(&self, py: Python) -> PyResult<(Vec<&'static str>, Vec<&'static str>)> {
        self.with(py, |simulation| Ok((simulation.field_names(), simulation.vector_names())))
    }

    fn field<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, self.with(py, |simulation| simulation.field_in_full(name))?)
    }

    fn vectors<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Array<'py, f32>> {
        Ok(self.with(py, |simulation| simulation.vectors(name))?.into_flattened().into_pyarray(py))
    }

    fn positions<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        Ok(self.with(py, tandem::Simulation::positions)?.into_flattened().into_pyarray(py))
    }

    fn triangles<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, u32>> {
        Ok(self.with(py, |simulation| Ok(simulation.triangles()?.concat()))?.into_pyarray(py))
    }

    fn ids(&self, py: Python) -> PyResult<Option<Vec<String>>> {
        self.with(py, |simulation| Ok(simulation.ids()))
    }

    fn set_field(&self, py: Python, name: &str, values: PyReadonlyArray1<f64>) -> PyResult<()> {
        let values = values.as_slice()?;
        self.with(py, |simulation| simulation.set_field(name, values))
    }

    fn series<'py>(&self, py: Python<'py>) -> PyResult<Columns<'py>> {
        columns_to_python(py, self.with(py, tandem::Simulation::series)?)
    }

    fn table<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Columns<'py>> {
        columns_to_python(py, self.with(py, |simulation| simulation.table(name))?)
    }

    fn record_spikes(&self, py: Python) -> PyResult<()> {
        self.with(py, tandem::Simulation::record_spikes)
    }

    fn spikes<'py>(&self, py: Python<'py>) -> PyResult<(Array<'py, u32>, Array<'py, f64>, Array<'py, u32>)> {
        let spikes = self.with(py, tandem::Simulation::spikes)?;
        Ok((spikes.neurons.into_pyarray(py), spikes.times.into_pyarray(py), spikes.trials.into_pyarray(py)))
    }

    fn metrics(&self, py: Python) -> PyResult<String> {
        self.with(py, |simulation| Ok(json!(simulation.metrics()?).to_string()))
    }

    fn summary(&self, py: Python) -> PyResult<String> {
        self.with(py, |simulation| Ok(simulation.summary()?.to_string()))
    }

    fn compare(&self, py: Python, steps: Option<u64>) -> PyResult<String> {
        self.with(py, |simulation| Ok(json!(simulation.compare(steps)?).to_string()))
    }

    fn save_checkpoint(&self, py: Python, path: PathBuf) -> PyResult<()> {
        self.with(py, |simulation| simulation.save_checkpoint(path))
    }

    fn export(&self, py: Python, folder: PathBuf, overwrite: bool) -> PyResult<()> {
        self.with(py, |simulation| simulation.export(folder, overwrite))
    }

    /// The pixels, a PNG file of them if that is wanted, and the legend.
    fn picture<'py>(
        &self,
        py: Python<'py>,
        view: &str,
        wants_png: bool,
    ) -> PyResult<(Array<'py, u8>, Vec<u8>, String)> {
        let view = serde_json::from_str(view).map_err(Failure::bad_input)?;
        let (png, picture) = self.with(py, |simulation| {
            let picture = simulation.picture(&view)?;
            Ok((if wants_png { picture.to_png()? } else { Vec::new() }, picture))
        })?;
        Ok((picture.pixels.into_flattened().into_pyarray(py), png, json!(picture.legend).to_string()))
    }
}
