//! Drawing a sample of a frame's points, where an adapter would take seconds over them all.

use crate::model::{Frame, Layer, PointLook, Values};

const FLOATS_PER_POSITION: usize = 4;
/// Odd, and with no pattern in its bits.
const SCRAMBLER: u32 = 0x9e37_79b1;

/// One from each run of `stride` items. Its place in the run varies, so that a lattice does not turn into stripes.
fn sample(values: &Values, width: usize, stride: usize, kept: usize) -> Option<Values> {
    let Values::Host(all) = values else { return None };
    let item = |run: usize| run * stride + ((run as u32).wrapping_mul(SCRAMBLER) >> u16::BITS) as usize % stride;
    Some((0..kept).flat_map(|run| &all[item(run) * width..][..width]).copied().collect::<Vec<_>>().into())
}

/// At most `most` points, grown to fill the same space. `None` if there are no more, or if they are on the device.
pub fn thinned(frame: &Frame, most: usize) -> Option<Frame> {
    let (positions, count, radius, look) = frame.layers.iter().find_map(|layer| match layer {
        Layer::Points { positions, count, radius, look } if *count > most => Some((positions, *count, *radius, *look)),
        _ => None,
    })?;
    let stride = count.div_ceil(most);
    let (kept, in_volume) = (count / stride, (stride as f32).cbrt());
    let (growth, look) = match look {
        PointLook::Liquid { spacing } => (in_volume, PointLook::Liquid { spacing: spacing * in_volume }),
        PointLook::Spheres | PointLook::Matter => (in_volume, look),
        PointLook::Glow | PointLook::Cloud => ((stride as f32).sqrt(), look),
    };
    let points = Layer::Points {
        positions: sample(positions, FLOATS_PER_POSITION, stride, kept)?,
        count: kept,
        radius: growth * radius,
        look,
    };
    let layer = |layer: &Layer| match layer {
        Layer::Points { .. } => Some(points.clone()),
        // They refer to points by number.
        Layer::Links { .. } => None,
        other => Some(other.clone()),
    };
    let fields = frame.fields.iter().map(|field| sample(field, 1, stride, kept)).collect::<Option<_>>()?;
    Some(Frame { layers: frame.layers.iter().filter_map(layer).collect(), fields, ..frame.clone() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_point_that_is_kept_has_its_own_value_and_together_they_hold_the_same_volume() {
        let numbers =
            |width: usize| Values::from((0..800 * width).map(|index| (index / width) as f32).collect::<Vec<_>>());
        let points =
            Layer::Points { positions: numbers(4), count: 800, radius: 1.0, look: PointLook::Liquid { spacing: 1.0 } };
        let frame = Frame { layers: vec![points], fields: vec![numbers(1)], ..Frame::default() };
        assert!(thinned(&frame, 800).is_none());

        let thin = thinned(&frame, 100).unwrap();
        let (Layer::Points { positions: Values::Host(positions), count: 100, look, .. }, Values::Host(field)) =
            (&thin.layers[0], &thin.fields[0])
        else {
            panic!("the points are gone");
        };
        assert_eq!(*look, PointLook::Liquid { spacing: 2.0 });
        assert!((0..100).all(|point| positions[4 * point] == field[point] && field[point] as usize / 8 == point));
    }
}
