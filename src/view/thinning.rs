//! Drawing a sample of a frame's points, where an adapter would take seconds over them all.
//!
//! One point is kept from each run of `stride` consecutive points, and is enlarged to stand in for the others.

use crate::model::{Frame, Geometry, Liquid, Matter, Object, PointMaterial, Points, Values};

/// Positions and velocities are padded to this many.
const FLOATS_PER_VECTOR: usize = 4;
/// The multiplier of Fibonacci hashing: a prime close to 2³² over the golden ratio.
const HASH_MULTIPLIER: u32 = 0x9e37_79b1;

/// A copy of `frame` in which no object has more than `max_points` points.
/// `None` if none had more, or if the positions to sample or the fields are on the device.
pub fn thinned(frame: &Frame, max_points: usize) -> Option<Frame> {
    if frame.objects.iter().all(|object| stride_for(object, max_points) == 1) {
        return None;
    }

    let mut objects = Vec::new();
    let mut fields = vec![Vec::new(); frame.fields.len()];
    let mut first_value = 0;
    for object in &frame.objects {
        // Links refer to points by index, which thinning changes.
        if matches!(object.geometry, Geometry::Links(_)) {
            continue;
        }

        let stride = stride_for(object, max_points);
        let own_values = object.first_value..object.first_value + object.value_count();
        for (sampled, field) in fields.iter_mut().zip(&frame.fields) {
            sampled.extend(sample(on_host(field)?.get(own_values.clone())?, 1, stride));
        }

        let geometry = match &object.geometry {
            Geometry::Points(points, look) if stride > 1 => thinned_points(points, look, stride)?,
            other => other.clone(),
        };
        objects.push(Object { geometry, transform: object.transform, first_value });
        first_value += own_values.len() / stride;
    }
    Some(Frame { objects, fields: fields.into_iter().map(Values::from).collect(), ..frame.clone() })
}

/// The number of the object's points that each kept point stands for. 1 for an object that is left whole.
fn stride_for(object: &Object, max_points: usize) -> usize {
    match &object.geometry {
        Geometry::Points(points, _) if points.count > max_points => points.count.div_ceil(max_points),
        _ => 1,
    }
}

/// One in `stride` of the points, enlarged to fill the same volume, or for flat discs the same area.
fn thinned_points(points: &Points, look: &PointMaterial, stride: usize) -> Option<Geometry> {
    let growth = match look {
        PointMaterial::Spheres | PointMaterial::Liquid(_) | PointMaterial::Matter(_) => (stride as f32).cbrt(),
        PointMaterial::Glow | PointMaterial::Cloud => (stride as f32).sqrt(),
    };
    let sampled = |vectors: &Values| {
        let all = on_host(vectors)?.get(..FLOATS_PER_VECTOR * points.count)?;
        Some(Values::from(sample(all, FLOATS_PER_VECTOR, stride).collect::<Vec<_>>()))
    };
    let look = match look {
        PointMaterial::Liquid(liquid) => {
            let velocities = sampled(&liquid.velocities)?;
            PointMaterial::Liquid(Liquid { spacing: growth * liquid.spacing, velocities, ..*liquid })
        }
        PointMaterial::Matter(matter) => PointMaterial::Matter(Matter { spacing: growth * matter.spacing, ..*matter }),
        other => other.clone(),
    };

    let positions = sampled(&points.positions)?;
    let points = Points { positions, count: points.count / stride, radius: growth * points.radius };
    Some(Geometry::Points(points, look))
}

/// One item of `width` floats from each whole run of `stride` items.
/// Its position within the run varies, so that a lattice does not turn into stripes.
fn sample(values: &[f32], width: usize, stride: usize) -> impl Iterator<Item = f32> {
    values.chunks_exact(width * stride).enumerate().flat_map(move |(run_index, run)| {
        let hash = (run_index as u32).wrapping_mul(HASH_MULTIPLIER) >> u16::BITS;
        let item = hash as usize % stride;
        run[item * width..][..width].iter().copied()
    })
}

fn on_host(values: &Values) -> Option<&[f32]> {
    match values {
        Values::Host(host) => Some(host),
        Values::Device(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    /// For each number in `numbers`, an item of `width` floats that all equal it.
    fn numbered(numbers: Range<usize>, width: usize) -> Values {
        numbers.flat_map(|number| vec![number as f32; width]).collect::<Vec<_>>().into()
    }

    fn points_of(object: &Object) -> (&Points, &PointMaterial) {
        let Geometry::Points(points, look) = &object.geometry else { panic!("the points are gone") };
        (points, look)
    }

    #[test]
    fn each_point_that_is_kept_has_its_own_value_and_together_they_hold_the_same_volume() {
        let liquid = Object::points(
            numbered(0..800, 4),
            800,
            1.0,
            PointMaterial::Liquid(Liquid { velocities: numbered(0..800, 4), ..Liquid::at_rest(800, 1.0) }),
        );
        let frame = Frame { objects: vec![liquid], fields: vec![numbered(0..800, 1)], ..Frame::default() };
        assert!(thinned(&frame, 800).is_none());

        let thin = thinned(&frame, 100).unwrap();
        let (points, look) = points_of(&thin.objects[0]);
        assert_eq!(points.count, 100);
        let PointMaterial::Liquid(liquid) = look else { panic!("it is no longer a liquid") };
        assert_eq!(liquid.spacing, 2.0);
        assert_eq!(on_host(&liquid.velocities), on_host(&points.positions));

        let positions = on_host(&points.positions).unwrap();
        let field = on_host(&thin.fields[0]).unwrap();
        assert!((0..100).all(|point| positions[4 * point] == field[point] && field[point] as usize / 8 == point));
    }

    #[test]
    fn several_point_sets_each_keep_their_own_values() {
        let spheres = |numbers: Range<usize>| {
            Object::points(numbered(numbers.clone(), 4), numbers.len(), 1.0, PointMaterial::Spheres)
                .with_first_value(numbers.start)
        };
        let objects = vec![spheres(0..250), spheres(250..253), spheres(253..653)];
        let frame = Frame { objects, fields: vec![numbered(0..653, 1)], ..Frame::default() };

        let thin = thinned(&frame, 100).unwrap();
        assert_eq!(thin.objects.iter().map(Object::value_count).collect::<Vec<_>>(), [83, 3, 100]);
        let field = on_host(&thin.fields[0]).unwrap();
        for object in &thin.objects {
            let (points, _) = points_of(object);
            let positions = on_host(&points.positions).unwrap();
            assert!((0..points.count).all(|point| positions[4 * point] == field[object.first_value + point]));
        }
    }
}
