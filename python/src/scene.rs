//! A scene. Each change gives a new one.

use std::path::PathBuf;

use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use serde_json::json;

use crate::call::{Failure, call};
use crate::ops::rows;
use crate::process::{ProcessLocal, machine};
use crate::simulation::Simulation;

/// A forked child may read its parent's scene, but must not delete the file that holds its arrays.
#[pyclass(frozen, module = "tandem._native")]
pub struct Scene(ProcessLocal<tandem::Scene>);

/// The ids at the two ends of some edges.
#[derive(FromPyObject)]
enum Ends<'py> {
    Numbers(PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, i64>),
    Names(Vec<String>, Vec<String>),
}

impl Scene {
    fn changed(
        &self,
        py: Python,
        change: impl FnOnce(tandem::Scene) -> Result<tandem::Scene, tandem::Error> + Send,
    ) -> PyResult<Self> {
        call(py, || Ok(Self(ProcessLocal::new(change(self.0.clone())?))))
    }
}

#[pymethods]
impl Scene {
    #[new]
    fn new(py: Python, source: PathBuf) -> PyResult<Self> {
        call(py, || Ok(Self(ProcessLocal::new(tandem::Scene::open(source)?))))
    }

    fn with_all(&self, py: Python, settings: Vec<(String, String)>) -> PyResult<Self> {
        self.changed(py, |scene| scene.with_all(&settings))
    }

    fn with_layout(&self, py: Python, json: &str) -> PyResult<Self> {
        let layout: serde_json::Value = serde_json::from_str(json).map_err(Failure::bad_input)?;
        self.changed(py, |scene| scene.with_layout(layout))
    }

    fn with_mesh(
        &self,
        py: Python,
        vertices: PyReadonlyArray2<f64>,
        triangles: PyReadonlyArray2<u32>,
    ) -> PyResult<Self> {
        let (vertices, triangles) = (rows(&vertices)?, rows(&triangles)?);
        self.changed(py, |scene| scene.with_mesh(vertices, triangles))
    }

    fn with_edges(
        &self,
        py: Python,
        ends: Ends,
        weights: PyReadonlyArray1<f64>,
        delays: Option<PyReadonlyArray1<f64>>,
    ) -> PyResult<Self> {
        let weights = weights.as_slice()?;
        let delays = delays.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
        match &ends {
            Ends::Names(sources, targets) => {
                self.changed(py, |scene| scene.with_edges(sources, targets, weights, delays))
            }
            Ends::Numbers(sources, targets) => {
                let (sources, targets) = (sources.as_slice()?, targets.as_slice()?);
                self.changed(py, |scene| scene.with_edges(sources, targets, weights, delays))
            }
        }
    }

    fn name(&self) -> &str {
        self.0.name()
    }

    fn parameters(&self) -> String {
        json!(self.0.parameters()).to_string()
    }

    fn layout(&self) -> String {
        self.0.layout().to_string()
    }

    fn build(&self, py: Python) -> PyResult<Simulation> {
        let machine = machine(py)?;
        call(py, || Ok(self.0.clone().build_on(&machine)?.into()))
    }
}

#[pyfunction]
pub fn scene_names() -> Vec<&'static str> {
    tandem::Scene::names()
}
