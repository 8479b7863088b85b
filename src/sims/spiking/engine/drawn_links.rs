//! The sample of a network's synapses that is drawn, as curves that gather into bundles.
//!
//! The links' ends are sorted into a few regions. Every curve from one region to another is bent towards the same two
//! points, so that what connects to what shows as a tract, rather than as a haze of straight lines (after Holten 2006).

use glam::{Vec3, Vec4};

use super::random_stream::Stream;
use super::wiring::Wiring;
use crate::model::Bounds;
use crate::numerics::random::{below, threefry};

/// See [`crate::model::Links`].
pub const FLOATS_PER_LINK: usize = 16;
const MAX_LINKS: u32 = 3000;
/// A network with fewer neurons than [`MAX_LINKS`] shows this many links for each.
const MAX_LINKS_PER_NEURON: u32 = 2;
const REGION_COUNT: usize = 10;
/// The rounds of Lloyd's algorithm, each of which moves every region's centre to the mean of its points.
const ROUNDS: usize = 8;
/// How far a control point is moved from where a straight line would have it, towards that of its bundle.
const BUNDLING: f32 = 0.97;
/// How far a bundle is drawn towards the middle of the network.
const SAG: f32 = 0.3;

/// A random sample of the synapses, with [`FLOATS_PER_LINK`] floats for each.
pub fn sample_links(wiring: &Wiring, positions: &[Vec3]) -> Vec<f32> {
    let synapses = wiring.synapses.len() as u32;
    let count = MAX_LINKS.min(synapses).min(MAX_LINKS_PER_NEURON.saturating_mul(positions.len() as u32));
    let ends_of = |draw: u32| {
        let synapse = below(threefry(Stream::Positions.key(0), [draw, 0])[0], synapses) as usize;
        [wiring.source_of(synapse), wiring.packing.target(wiring.synapses[synapse]) as usize]
    };
    let ends: Vec<[usize; 2]> = (0..count).map(ends_of).collect();

    let regions =
        Regions::of(&ends.as_flattened().iter().map(|&neuron| positions[neuron]).collect::<Vec<_>>(), REGION_COUNT);
    let link = |&[source, target]: &[usize; 2]| {
        let [start, end] = [positions[source], positions[target]];
        let [first, second] = regions.control_points(start, end);
        [start.extend(source as f32), first.extend(0.0), second.extend(0.0), end.extend(0.0)]
    };
    ends.iter().flat_map(link).flat_map(|point| point.to_array()).collect()
}

/// Clusters of points, found by k-means.
struct Regions {
    centres: Vec<Vec3>,
    middle: Vec3,
}

impl Regions {
    fn of(points: &[Vec3], count: usize) -> Self {
        let mut regions =
            Self { centres: Vec::from_iter(points.first().copied()), middle: Bounds::around(points).centre() };
        // Each further centre starts at the point that is furthest from those so far.
        for _ in 1..count {
            let gap = |point: &Vec3| point.distance(regions.centres[regions.region_of(*point)]);
            regions.centres.extend(points.iter().copied().max_by(|a, b| gap(a).total_cmp(&gap(b))));
        }

        for _ in 0..ROUNDS {
            let mut sums = vec![Vec4::ZERO; regions.centres.len()];
            for &point in points {
                sums[regions.region_of(point)] += point.extend(1.0);
            }
            regions.centres = sums.into_iter().filter(|sum| sum.w > 0.0).map(|sum| sum.truncate() / sum.w).collect();
        }
        regions
    }

    fn region_of(&self, point: Vec3) -> usize {
        let gaps = self.centres.iter().map(|centre| centre.distance_squared(point)).enumerate();
        gaps.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(region, _)| region)
    }

    /// The inner control points of the cubic Bézier curve between two of the points that the regions were made from.
    fn control_points(&self, start: Vec3, end: Vec3) -> [Vec3; 2] {
        let regions = [start, end].map(|point| self.region_of(point));
        let straight = [start.lerp(end, 1.0 / 3.0), end.lerp(start, 1.0 / 3.0)];
        if regions[0] == regions[1] {
            return straight;
        }
        let bundled = regions.map(|region| self.centres[region].lerp(self.middle, SAG));
        [0, 1].map(|end| straight[end].lerp(bundled[end], BUNDLING))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_between_two_regions_come_closer_together_than_their_ends_and_one_within_a_region_is_straight() {
        let spread = 0.4 * Vec3::Y;
        let [left, right] = [Vec3::NEG_X, Vec3::X];
        let regions = Regions::of(&[left, left + spread, right, right + spread], 2);

        let low = regions.control_points(left, right);
        let high = regions.control_points(left + spread, right + spread);
        assert!(low[0].distance(high[0]) < 0.2 * spread.length() && low[1].distance(high[1]) < 0.2 * spread.length());
        assert!(regions.control_points(left, left + spread).iter().all(|point| point.x == left.x));
    }
}
