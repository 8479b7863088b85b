//! The role of a set-up that turns a state into results: the elements' values, the series, metrics and tables.

use std::ops::Range;

use anyhow::Result;
use glam::{DVec3, Vec3};

use super::params::Params;
use super::state::State;
use super::table::{ColumnData, Table};
use crate::geometry::Mesh;

/// Named results of a run, as they appear in JSON.
pub type Metrics = serde_json::Map<String, serde_json::Value>;

/// Some consecutive particles, vertices or neurons at one moment, as columns.
#[derive(Clone, Debug, Default)]
pub struct Elements {
    /// In the units and axes of the scene, or of its input file.
    pub positions: Vec<DVec3>,
    /// A column for each field of the run's description, in that order. The description has its name and unit.
    pub fields: Vec<ColumnData>,
    /// The vectors of each field of kind [`super::FieldKind::Vector`], and then those of
    /// [`super::RunDescription::vectors`], in the axes of `positions`.
    pub vectors: Vec<Vec<Vec3>>,
}

impl Elements {
    /// Columns from rows, each a position and a value for each of `FIELDS` fields.
    pub fn from_rows<const FIELDS: usize>(rows: impl ExactSizeIterator<Item = (DVec3, [f32; FIELDS])>) -> Self {
        let mut positions = Vec::with_capacity(rows.len());
        let mut fields = [(); FIELDS].map(|()| Vec::with_capacity(rows.len()));
        for (position, values) in rows {
            positions.push(position);
            for (field, value) in fields.iter_mut().zip(values) {
                field.push(value);
            }
        }
        Self { positions, fields: fields.map(ColumnData::F32).into(), vectors: Vec::new() }
    }
}

/// The inside of a solid at one moment, as boxes.
#[derive(Default)]
pub struct Volume {
    /// In the units and axes of the input file.
    pub corners: Vec<DVec3>,
    /// The eight corners of each box. Bit `axis` of a corner's place says whether it is on that axis's upper side.
    pub boxes: Vec<[u32; 8]>,
    /// Each quantity's name, and its value in each box.
    pub fields: Vec<(&'static str, Vec<f32>)>,
}

/// What can be read from a state. Exports, the summary, picking, comparisons and the library all go through this.
pub trait Results: Sync {
    /// How many elements `state` has: a mesh file's vertices come first, and then any that refining has added.
    fn element_count(&self, state: &State) -> usize;

    /// The elements whose indices are in `rows`, which lies within [`Self::element_count`].
    /// The cost must grow with the length of the range only, since picking asks for one element in every frame.
    fn elements(&self, state: &State, params: &Params, rows: Range<usize>) -> Elements;

    /// Whether two `states` of one step should agree in an `element`. They need not where a solver's backends have spent
    /// different numbers of iterations on it, and have not both finished.
    fn is_comparable(&self, _states: [&State; 2], _element: usize) -> bool {
        true
    }

    /// The row of the series that describes `state`: its time, and then a value for each of the run's series.
    /// The default suits a run that has none.
    fn series_row(&self, state: &State, _params: &Params) -> Vec<f64> {
        vec![state.time]
    }

    /// The figures that `run --json` and `summary.json` report.
    fn metrics(&self, _state: &State, _params: &Params) -> Metrics {
        Metrics::new()
    }

    /// What an input file calls an element, if it has a name.
    fn element_name(&self, _index: usize) -> Option<&str> {
        None
    }

    /// The tables that an export writes beside `state.csv`.
    fn tables<'a>(&'a self, _state: &'a State, _params: &Params) -> Vec<Table<'a>> {
        Vec::new()
    }

    /// The surface of a liquid, as a closed mesh.
    fn free_surface(&self, _state: &State) -> Result<Mesh> {
        Ok(Mesh::default())
    }

    /// The inside of a solid, if [`super::MeshInfo::has_volume`].
    fn volume(&self, _state: &State) -> Option<Volume> {
        None
    }

    /// How many events, such as spikes, have happened up to `state`.
    fn event_count(&self, _state: &State) -> u64 {
        0
    }
}
