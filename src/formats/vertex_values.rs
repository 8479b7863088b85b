//! A value for each vertex of a mesh, from a table such as an exported `state.csv`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use glam::DVec3;

use super::points::offer_axes;
use super::table::{Mapper, NumericTable, Sample, read_text};
use super::text::number;
use crate::columns::{ColumnReport, Mapping, Role};

pub const VALUE: Role = Role { key: "initial_column", name: "value" };
pub const VERTEX: Role = Role { key: "initial_vertex_column", name: "vertex" };
/// These only check the order of the rows, so no parameter chooses them.
const AXES: [Role; 3] = [Role { key: "", name: "x" }, Role { key: "", name: "y" }, Role { key: "", name: "z" }];

const VALUE_NAMES: &[&str] = &["u", "temperature", "temp", "value"];
const VALUE_WORDS: &[&str] = &["t", "temperature", "temp", "value"];
const VERTEX_NAMES: &[&str] =
    &["id", "vertex", "vertexid", "index", "node", "nodeid", "nodenumber", "point", "pointid"];
const VERTEX_WORDS: &[&str] =
    &["id", "ids", "vertex", "vertices", "vert", "vtx", "vid", "index", "idx", "node", "point", "no", "nr", "unnamed"];
/// Far within what sums in `f32` can hold.
const LARGEST_VALUE: f64 = 1e20;
/// A row's position is a vertex's within this share of the model's size.
const POSITION_TOLERANCE: f64 = 1e-3;

pub struct VertexValues {
    /// NaN for each vertex that the table gives no value.
    pub values: Vec<f64>,
    pub report: ColumnReport,
    pub warnings: Vec<String>,
}

/// `positions` are those of the mesh's file.
pub fn read(path: &Path, positions: &[DVec3], mapping: &Mapping) -> Result<VertexValues> {
    parse(&read_text(path, mapping)?, &path.display().to_string(), positions, mapping)
}

fn map_columns(numeric: &NumericTable, mapper: &mut Mapper) -> Result<usize> {
    let is_whole = |column: usize| {
        let mut cells = numeric.table.sampled(column);
        numeric.has_numbers(column)
            && cells.all(|cell| number(cell).is_some_and(|value| value >= 0.0 && value.fract() == 0.0))
    };
    let numbers_left = |mapper: &Mapper| Vec::from_iter(mapper.free().filter(|&column| numeric.has_numbers(column)));
    mapper.offer_named(VALUE, VALUE_NAMES)?;
    if numeric.table.width > 1 {
        mapper.offer_named(VERTEX, VERTEX_NAMES)?;
        mapper.offer(VERTEX, |mapper, column| mapper.has_word(column, VERTEX_WORDS) && is_whole(column))?;
    }
    offer_axes(mapper, AXES)?;
    mapper.offer(VALUE, |mapper, column| mapper.has_word(column, VALUE_WORDS) && !mapper.is_as_stored())?;

    // With no names, the columns are a vertex's number or not, its position or not, and its value.
    let left = numbers_left(mapper);
    let unclaimed = left.len() - usize::from(mapper.is_open(VALUE) && !left.is_empty());
    let is_nameless = numeric.table.header.is_empty();
    if left.first().is_some_and(|&first| is_whole(first)) && (unclaimed == 1 || is_nameless && unclaimed == 4) {
        mapper.offer_in_order(&[VERTEX], &left);
    }
    let left = numbers_left(mapper);
    if is_nameless && left.len() == 4 {
        mapper.offer_in_order(&AXES, &left);
    }
    if mapper.is_as_stored() {
        mapper.offer_in_order(&[VALUE], left.last().map_or(&[], std::slice::from_ref));
    }
    mapper.offer(VALUE, |_, column| numeric.has_numbers(column))?;
    mapper.require(VALUE)
}

fn parse(text: &str, name: &str, positions: &[DVec3], mapping: &Mapping) -> Result<VertexValues> {
    let numeric = NumericTable::find(&Sample::of(text, name), 1).with_context(|| format!("{name} has no numbers"))?;
    let mut mapper = Mapper::new(&numeric.table, &[&[VALUE, VERTEX][..], &AXES].concat(), mapping)?;
    let value = map_columns(&numeric, &mut mapper)?;
    let vertex = mapper.column(VERTEX);
    let axes: Option<Vec<usize>> = AXES.into_iter().map(|axis| mapper.column(axis)).collect();
    let mut columns = vec![value];
    columns.extend(vertex.map(|vertex| vec![vertex]).or(axes).unwrap_or_default());

    let count = positions.len();
    // The slot after the last vertex's is for a table that counts from 1.
    let mut by_vertex: Vec<Option<f64>> = vec![None; count + 1];
    let mut in_order = Vec::new();
    let mut listed_positions = Vec::new();
    numeric.each_row(&columns, &|_| true, |row| {
        ensure!(row[0].is_nan() || row[0].abs() <= LARGEST_VALUE, "{} is beyond {LARGEST_VALUE:e}", row[0]);
        in_order.push(row[0]);
        match *row {
            [value, id] if !(value.is_nan() && id.is_nan()) => {
                ensure!(
                    (0.0..=count as f64).contains(&id) && id.fract() == 0.0,
                    "{id} is not a vertex; the mesh's file has vertices 0 to {}",
                    count - 1
                );
                let earlier = by_vertex[id as usize].replace(value);
                ensure!(
                    earlier.is_none_or(|earlier| earlier.total_cmp(&value).is_eq()),
                    "vertex {id} has had another value already"
                );
            }
            [_, x, y, z] => listed_positions.push(DVec3::new(x, y, z)),
            _ => {}
        }
        Ok(())
    })?;

    let mut warnings = Vec::new();
    let values: Vec<f64> = if vertex.is_some() {
        let counts_from_one = by_vertex[0].is_none() && by_vertex[1..].iter().all(Option::is_some);
        ensure!(
            counts_from_one || by_vertex[count].is_none(),
            "{name}: {count} is not a vertex; the mesh's file has vertices 0 to {}",
            count - 1
        );
        if counts_from_one {
            warnings.push(format!("{} numbers the vertices from 1, and was read so", mapper.report.file));
        }
        by_vertex[usize::from(counts_from_one)..][..count].iter().map(|value| value.unwrap_or(f64::NAN)).collect()
    } else {
        if in_order.len() != count {
            return Err(mapper.refuse(&format!(
                "has {} rows, but the mesh's file has {count} vertices; give a row for each, or a column `id`",
                in_order.len()
            )));
        }
        ensure!(
            mapping.is_as_stored || !is_reordered(&listed_positions, positions),
            "{name} lists the mesh's vertices in another order than its file does; add a column `id`"
        );
        in_order
    };
    let missing = values.iter().filter(|value| value.is_nan()).count();
    ensure!(missing < count, "{name} has no values");
    if missing > 0 {
        warnings.push(format!(
            "vertices that have no value in {}, and start at the ambient one: {missing}",
            mapper.report.file
        ));
    }
    mapper.report.roles.retain(|(role, column)| !role.key.is_empty() || vertex.is_none() && column.is_some());
    Ok(VertexValues { values, report: mapper.report, warnings })
}

/// Whether two lists hold the same positions in another order.
fn is_reordered(listed: &[DVec3], positions: &[DVec3]) -> bool {
    let size = positions.iter().map(|position| position.distance(positions[0])).fold(0.0, f64::max);
    let are_apart = |(a, b): (&f64, &f64)| (a - b).abs() > POSITION_TOLERANCE * size;
    let differ_along = |axis: usize, sorts: bool| {
        let [mut own, mut others] =
            [listed, positions].map(|list| Vec::from_iter(list.iter().map(|position| position[axis])));
        if sorts {
            own.sort_unstable_by(f64::total_cmp);
            others.sort_unstable_by(f64::total_cmp);
        }
        own.iter().zip(&others).any(are_apart)
    };
    (0..3).any(|axis| differ_along(axis, false)) && !(0..3).any(|axis| differ_along(axis, true))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, chosen: &[(&'static str, &'static str)]) -> Result<VertexValues> {
        let mapping = Mapping { chosen: chosen.to_vec(), ..Mapping::default() };
        parse(text, "x.csv", &[DVec3::X, DVec3::Y, DVec3::Z], &mapping)
    }

    #[test]
    fn values_come_by_row_or_by_id_however_they_were_saved() {
        for text in [
            "1.5\n2\n-3",
            "u\n1,5\n2\n-3",
            "Vertex;T (°C)\n2;-3\n0;1,5\n1;2",
            "id,x,y,z,u,v\n0,9,9,9,1.5,7\n1,9,9,9,2,7\n2,9,9,9,-3,7",
            "vertex_index,temperature\n2,-3\n1,2\n0,1.5",
            "Temp_K,vtkOriginalPointIds,flux\n-3,2,0.1\n2,1,0.1\n1.5,0,0.1",
            ",kelvin\n2,-3\n1,2\n0,1.5",
            "Knoten,Wert\n2,-3\n1,2\n0,1.5",
            "Node Number\tTemperature\n3\t-3\n1\t1.5\n2\t2",
            "1 0 0 1.5\n0 1 0 2\n0 0 1 -3",
            "2 0 0 1 -3\n0 1 0 0 1.5\n1 0 1 0 2",
        ] {
            assert_eq!(read(text, &[]).unwrap().values, [1.5, 2.0, -3.0], "{text}");
        }
        assert_eq!(read("a,b\n1.5,0.5\n2,0.5\n-3,0.5", &[("initial_column", "A")]).unwrap().values, [1.5, 2.0, -3.0]);
    }

    #[test]
    fn a_gap_keeps_the_other_rows_in_place_and_is_reported() {
        for (text, gap) in [("#N/A\n1\n2", 0), ("u\n0\n#N/A\n2", 1), ("u,id\n#DIV/0!,2\n0,0\n1,1", 2)] {
            let VertexValues { values, warnings, .. } = read(text, &[]).unwrap();
            assert!(
                (0..3).all(|vertex| if vertex == gap {
                    values[vertex].is_nan()
                } else {
                    values[vertex] == vertex as f64
                }),
                "{text}"
            );
            assert!(warnings[0].ends_with("start at the ambient one: 1"));
        }
    }

    #[test]
    fn a_table_that_leaves_a_doubt_is_refused() {
        for (text, cause) in [
            ("1\n2", "has 2 rows"),
            ("id,u\n4,1", "line 2: 4 is not a vertex"),
            ("id,u\n3,1", "3 is not a vertex"),
            ("id,u\n1,1\n1,2", "line 3: vertex 1 has had another value"),
            ("before,after\n1.5,2\n1,2\n1,2", "set initial_column"),
            ("x,y,z,u\n0,0,1,5\n0,1,0,6\n1,0,0,7", "in another order"),
        ] {
            let error = read(text, &[]).err().unwrap().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
