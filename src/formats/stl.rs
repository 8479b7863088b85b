//! STL, as text or binary. It numbers no vertices, so equal corners are joined and numbered as they first appear.

use std::io::Write;

use anyhow::{Result, anyhow, ensure};
use glam::DVec3;
use rustc_hash::FxHashMap;

use super::text;
use crate::geometry::{Mesh, Polygons, Progress, position_key};

const COMMENT_BYTES: usize = 80;
const HEADER_BYTES: usize = COMMENT_BYTES + size_of::<u32>();
/// A normal, three corners and two spare bytes.
const FACET_BYTES: usize = 50;
const VECTOR_BYTES: usize = 12;

fn promised_facets(bytes: &[u8]) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(COMMENT_BYTES..)?.first_chunk()?) as usize)
}

/// Many binary files start with `solid` too, so it is the length that tells them apart.
pub(super) fn has_binary_length(bytes: &[u8]) -> bool {
    promised_facets(bytes)
        .is_some_and(|facets| bytes.len() as u64 == HEADER_BYTES as u64 + facets as u64 * FACET_BYTES as u64)
}

/// For a file whose length is off: text, in any encoding, names a facet early on.
pub(super) fn looks_binary(bytes: &[u8]) -> bool {
    const SNIFFED_BYTES: usize = 1024;
    let start = &bytes[..bytes.len().min(SNIFFED_BYTES)];
    // Without its NULs, UTF-16 spells the word as ASCII does.
    let letters: Vec<u8> = start.iter().copied().filter(|byte| *byte != 0).collect();
    start.contains(&0) && !letters.windows(b"facet".len()).any(|word| word.eq_ignore_ascii_case(b"facet"))
}

#[derive(Default)]
struct Soup {
    polygons: Polygons,
    numbers: FxHashMap<[u64; 3], u32>,
}

impl Soup {
    fn add_facet(&mut self, corners: &[DVec3]) {
        for &corner in corners {
            let number = *self.numbers.entry(position_key(corner)).or_insert_with(|| {
                self.polygons.positions.push(corner);
                self.polygons.positions.len() as u32 - 1
            });
            self.polygons.corners.push(number);
        }
        self.polygons.arities.push(corners.len() as u32);
    }
}

pub(super) fn parse_binary(bytes: &[u8], name: &str) -> Result<Polygons> {
    let promised = promised_facets(bytes).ok_or_else(|| anyhow!("{name} is cut short within its header"))?;
    let (facets, rest) = bytes[HEADER_BYTES..].as_chunks::<FACET_BYTES>();
    ensure!(
        facets.len() >= promised,
        "{name} promises {promised} triangles but holds {}; it is cut short or damaged",
        facets.len()
    );
    let held =
        promised + facets[promised..].iter().rposition(|facet| !text::is_padding(facet)).map_or(0, |last| last + 1);
    ensure!(
        held == promised || text::is_padding(rest),
        "{name} promises {promised} triangles, but more follows them that is not whole triangles; it is damaged"
    );
    let facets = &facets[..held];

    let mut soup = Soup::default();
    // A program that writes as it goes may leave the count at zero.
    if promised > 0 && held > promised {
        soup.polygons.warnings.push(format!("the header counts {promised} triangles, but all {held} were read"));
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
    let (mut soup, mut corners, mut last_line) = (Soup::default(), Vec::new(), 0);
    let mut is_closed = false;
    for line in text::numbered_lines(text, progress) {
        let (line, statement) = line?;
        let mut words = text::without_comment(statement).split_whitespace();
        while let Some(word) = words.next() {
            let is = |keyword: &str| word.eq_ignore_ascii_case(keyword);
            (is_closed, last_line) = (is("endsolid"), line);
            if is("vertex") {
                corners.push(text::point(&mut words).map_err(|problem| anyhow!("{name}, line {line}: {problem}"))?);
            } else if is("endloop") {
                ensure!(
                    (3..=4).contains(&corners.len()),
                    "{name}, line {line}: a facet has {} vertices, not 3",
                    corners.len()
                );
                soup.add_facet(&corners);
                corners.clear();
            } else if is_closed || is("solid") && !statement.contains("endfacet") {
                // The rest of the line is the solid's name.
                break;
            }
        }
    }
    ensure!(corners.is_empty(), "{name}, line {last_line}: the file ends within a facet; it has been cut short");
    soup.polygons
        .warnings
        .extend((!is_closed).then(|| "there is no `endsolid`, so the file may have been cut short".to_owned()));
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
