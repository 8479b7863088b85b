//! A value for each vertex of a mesh, from a table such as an exported `state.csv`.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::model::LARGEST_FILE_BYTES;
use super::table::Table;
use super::text;

const VALUE_NAMES: &[&str] = &["u", "temperature", "temp", "value"];
/// Far within what sums in `f32` can hold.
const LARGEST_VALUE: f64 = 1e20;
const ID_NAMES: &[&str] = &["id", "vertex", "vertexid", "index", "node", "nodeid", "nodenumber", "point", "pointid"];

/// NaN for each of the `vertices` that the table gives no value.
pub fn read(path: &Path, vertices: usize) -> Result<Vec<f64>> {
    parse(&text::decode(text::read_bytes(path, LARGEST_FILE_BYTES)?), &path.display().to_string(), vertices)
}

fn parse(text: &str, name: &str, vertices: usize) -> Result<Vec<f64>> {
    let table = Table::parse(text, name, 1, &|_| true)?.with_context(|| format!("{name} has no numbers"))?;
    let values = table.find(VALUE_NAMES).or(table.columns.last()).map_or(&[][..], |column| &column.values);
    let unnamed_ids = (table.columns.len() == 2 && table.columns[0].name.is_empty()).then(|| &table.columns[0]);
    let ids = table.find(ID_NAMES).or(unnamed_ids).filter(|_| table.columns.len() > 1);
    ensure!(
        ids.is_some() || values.len() == vertices,
        "{name} has {} rows, but the mesh's file has {vertices} vertices; give a row for each, or a column `id`",
        values.len()
    );
    let mut by_vertex = vec![f64::NAN; vertices];
    for (row, (&value, line)) in values.iter().zip(&table.lines).enumerate() {
        let id = ids.map_or(row as f64, |ids| ids.values[row]);
        ensure!(
            (0.0..vertices as f64).contains(&id) && id.fract() == 0.0,
            "{name}, line {line}: {id} is not a vertex; the mesh's file has vertices 0 to {}",
            vertices - 1
        );
        ensure!(
            value.is_nan() || value.abs() <= LARGEST_VALUE,
            "{name}, line {line}: {value} is beyond {LARGEST_VALUE:e}"
        );
        by_vertex[id as usize] = value;
    }
    ensure!(by_vertex.iter().any(|value| value.is_finite()), "{name} has no values");
    Ok(by_vertex)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_come_by_row_or_by_id_however_they_were_saved() {
        for text in [
            "1.5\n2\n-3",
            "u\n1,5\n2\n-3",
            "Vertex;T (°C)\n2;-3\n0;1,5\n1;2",
            "id,x,y,z,u,v\n0,9,9,9,1.5,7\n1,9,9,9,2,7\n2,9,9,9,-3,7",
        ] {
            assert_eq!(parse(text, "x.csv", 3).unwrap(), [1.5, 2.0, -3.0], "{text}");
        }
        assert!(parse("1\n2", "x.csv", 3).unwrap_err().to_string().contains("has 2 rows"));
        assert!(parse("id,u\n3,1", "x.csv", 3).unwrap_err().to_string().contains("line 2: 3 is not a vertex"));
    }
}
