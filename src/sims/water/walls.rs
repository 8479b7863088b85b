//! The tank's walls, which are mirrors. `water/walls.wgsl` has the same for the GPU.

use glam::Vec3;

/// Water particles keep this many spacings from a wall or an obstacle.
pub const WALL_MARGIN: f32 = 0.1;

/// Which wall of one axis reflects, if any.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Neither,
    Low,
    High,
}

/// A choice of up to three walls, one on each axis. It outlasts a step, in which it stands for a [`Reflection`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Mirror([Side; 3]);

impl Mirror {
    pub const NONE: Self = Self([Side::Neither; 3]);
}

/// `image = sign * position + offset`.
#[derive(Clone, Copy)]
pub struct Reflection {
    pub sign: Vec3,
    pub offset: Vec3,
    /// What a moving wall adds to the velocity of an image.
    pub velocity_offset: Vec3,
}

impl Reflection {
    #[inline(always)]
    pub fn position(&self, position: Vec3) -> Vec3 {
        self.sign * position + self.offset
    }

    /// What turns the velocity of an image in slip walls into that of an image in no-slip walls, axis by axis.
    #[inline(always)]
    pub fn sticking_factor(&self) -> Vec3 {
        self.sign * self.sign.element_product()
    }
}

/// Where the walls are at one moment.
#[derive(Clone, Copy)]
pub struct Walls {
    pub low: Vec3,
    pub high: Vec3,
    /// The velocity of the wall at the low end of x, which a wave maker moves.
    pub piston_velocity: f32,
}

impl Walls {
    pub fn with_piston(self, [x, piston_velocity]: [f32; 2]) -> Self {
        Self { low: self.low.with_x(x), piston_velocity, ..self }
    }

    /// The walls `dt` seconds later.
    pub fn after(self, dt: f32) -> Self {
        self.with_piston([self.low.x + dt * self.piston_velocity, self.piston_velocity])
    }

    pub fn contains(&self, point: Vec3) -> bool {
        point.cmpge(self.low).all() && point.cmple(self.high).all()
    }

    /// The distance from the nearest wall to `point`, which is negative outside, and that wall's inward normal.
    pub fn nearest(&self, point: Vec3) -> (f32, Vec3) {
        let to_low = point - self.low;
        let to_high = self.high - point;
        let axis = to_low.min(to_high).min_position();
        if to_low[axis] < to_high[axis] { (to_low[axis], Vec3::AXES[axis]) } else { (to_high[axis], -Vec3::AXES[axis]) }
    }

    /// [`Mirror::NONE`], and then each wall, edge and corner that is within `reach` of the box from `low` to `high`.
    #[inline(always)]
    pub fn mirrors_near(&self, low: Vec3, high: Vec3, reach: f32) -> impl Iterator<Item = Mirror> + use<> {
        let [along_x, along_y, along_z] = [0, 1, 2].map(|axis| {
            let low_wall = (low[axis] - self.low[axis] < reach).then_some(Side::Low);
            let high_wall = (self.high[axis] - high[axis] < reach).then_some(Side::High);
            [Some(Side::Neither), low_wall, high_wall]
        });
        let sides = |choices: [Option<Side>; 3]| choices.into_iter().flatten();
        sides(along_x)
            .flat_map(move |x| sides(along_y).flat_map(move |y| sides(along_z).map(move |z| Mirror([x, y, z]))))
    }

    #[inline(always)]
    pub fn reflection(&self, Mirror(sides): Mirror) -> Reflection {
        let mut reflection = Reflection { sign: Vec3::ONE, offset: Vec3::ZERO, velocity_offset: Vec3::ZERO };
        if sides[0] == Side::Low {
            reflection.velocity_offset.x = 2.0 * self.piston_velocity;
        }
        for (axis, side) in sides.into_iter().enumerate() {
            let wall = match side {
                Side::Neither => continue,
                Side::Low => self.low[axis],
                Side::High => self.high[axis],
            };
            reflection.sign[axis] = -1.0;
            reflection.offset[axis] = 2.0 * wall;
        }
        reflection
    }

    /// The nearest point to `position` that keeps `margin` from every wall.
    #[inline(always)]
    pub fn clamp(&self, position: Vec3, margin: f32) -> Vec3 {
        position.max(self.low + margin).min(self.high - margin)
    }
}
