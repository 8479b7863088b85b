//! STL, as text or binary. It numbers no vertices, so equal corners are joined and numbered as they first appear.

use std::io::Write;

use anyhow::{Result, anyhow, ensure};
use glam::DVec3;
use rustc_hash::FxHashMap;

use super::tokens;
use crate::geometry::{Mesh, Polygons, Progress, position_key};

const COMMENT_BYTES: usize = 80;
const HEADER_BYTES: usize = COMMENT_BYTES + size_of::<u32>();
/// A binary facet has a normal, three corners and two spare bytes.
const FACET_BYTES: usize = 50;
const VECTOR_BYTES: usize = 12;

/// The count in a binary file's header, or `None` if the file is shorter than a header.
fn declared_facets(bytes: &[u8]) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(COMMENT_BYTES..)?.first_chunk()?) as usize)
}

/// Whether the file is exactly as long as a binary one with its count of facets.
/// Many binary files start with `solid` too, so it is the length that tells them apart.
pub(super) fn has_binary_length(bytes: &[u8]) -> bool {
    declared_facets(bytes)
        .is_some_and(|facets| bytes.len() as u64 == HEADER_BYTES as u64 + facets as u64 * FACET_BYTES as u64)
}

/// Whether a file with the wrong length is binary all the same. Text, in any encoding, names a facet early on.
pub(super) fn looks_binary(bytes: &[u8]) -> bool {
    const SNIFFED_BYTES: usize = 1024;
    let start = &bytes[..bytes.len().min(SNIFFED_BYTES)];
    // Without its NULs, UTF-16 spells the word as ASCII does.
    let letters: Vec<u8> = start.iter().copied().filter(|byte| *byte != 0).collect();
    start.contains(&0) && !letters.windows(b"facet".len()).any(|word| word.eq_ignore_ascii_case(b"facet"))
}

/// Turns loose facets into polygons that share their vertices.
#[derive(Default)]
struct TriangleSoup {
    polygons: Polygons,
    index_by_position: FxHashMap<[u64; 3], u32>,
}

impl TriangleSoup {
    fn add_facet(&mut self, corners: &[DVec3]) {
        for &corner in corners {
            let index = *self.index_by_position.entry(position_key(corner)).or_insert_with(|| {
                self.polygons.positions.push(corner);
                self.polygons.positions.len() as u32 - 1
            });
            self.polygons.corners.push(index);
        }
        self.polygons.arities.push(corners.len() as u32);
    }
}

pub(super) fn parse_binary(bytes: &[u8], name: &str) -> Result<Polygons> {
    let declared = declared_facets(bytes).ok_or_else(|| anyhow!("{name} is cut short within its header"))?;
    let (facets, rest) = bytes[HEADER_BYTES..].as_chunks::<FACET_BYTES>();
    ensure!(
        facets.len() >= declared,
        "{name} promises {declared} triangles but holds {}; it is cut short or damaged",
        facets.len()
    );
    let undeclared = facets[declared..].iter().rposition(|facet| !tokens::is_padding(facet)).map_or(0, |last| last + 1);
    ensure!(
        undeclared == 0 || tokens::is_padding(rest),
        "{name} promises {declared} triangles, but more follows them that is not whole triangles; it is damaged"
    );
    let count = declared + undeclared;
    let facets = &facets[..count];

    let mut soup = TriangleSoup::default();
    // A program that writes as it goes may leave the count at zero.
    if declared > 0 && undeclared > 0 {
        soup.polygons.warnings.push(format!("the header counts {declared} triangles, but all {count} were read"));
    }
    for (facet, number) in facets.iter().zip(1..) {
        let (floats, _) = facet[VECTOR_BYTES..].as_chunks::<4>();
        let corners: [DVec3; 3] = std::array::from_fn(|corner| {
            DVec3::from_array(std::array::from_fn(|axis| f32::from_le_bytes(floats[3 * corner + axis]).into()))
        });
        ensure!(corners.iter().all(|corner| corner.is_finite()), "{name}, triangle {number}: non-finite coordinate");
        soup.add_facet(&corners);
    }
    Ok(soup.polygons)
}

pub(super) fn parse_text(text: &str, name: &str, progress: Progress) -> Result<Polygons> {
    let mut soup = TriangleSoup::default();
    let mut corners = Vec::new();
    let mut last_line = 0;
    let mut is_closed = false;
    for numbered_line in tokens::numbered_lines(text, progress) {
        let (line, statement) = numbered_line?;
        let mut words = tokens::without_comment(statement).split_whitespace();
        while let Some(word) = words.next() {
            let is_keyword = |keyword: &str| word.eq_ignore_ascii_case(keyword);
            is_closed = is_keyword("endsolid");
            last_line = line;
            if is_keyword("vertex") {
                let corner = tokens::parse_point(&mut words);
                corners.push(corner.map_err(|problem| anyhow!("{name}, line {line}: {problem}"))?);
            } else if is_keyword("endloop") {
                ensure!(
                    (3..=4).contains(&corners.len()),
                    "{name}, line {line}: a facet has {} vertices, not 3",
                    corners.len()
                );
                soup.add_facet(&corners);
                corners.clear();
            } else if is_closed || is_keyword("solid") && !statement.contains("endfacet") {
                // The rest of the line is the solid's name.
                break;
            }
        }
    }

    ensure!(corners.is_empty(), "{name}, line {last_line}: the file ends within a facet; it has been cut short");
    if !is_closed {
        soup.polygons.warnings.push("there is no `endsolid`, so the file may have been cut short".to_owned());
    }
    Ok(soup.polygons)
}

/// Writes `mesh` as binary STL.
pub(super) fn write(out: &mut impl Write, mesh: &Mesh) -> std::io::Result<()> {
    out.write_all(&[b' '; COMMENT_BYTES])?;
    out.write_all(&(mesh.triangles.len() as u32).to_le_bytes())?;
    for &triangle in &mesh.triangles {
        let normal = mesh.area_vector(triangle).normalize_or_zero();
        for vector in [normal].into_iter().chain(mesh.corners(triangle)) {
            out.write_all(vector.as_vec3().to_array().map(f32::to_le_bytes).as_flattened())?;
        }
        out.write_all(&[0; FACET_BYTES - 4 * VECTOR_BYTES])?;
    }
    Ok(())
}
