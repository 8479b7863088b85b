//! Arithmetic on as many floats as this CPU's widest registers hold, chosen at run time by `pulp`.
//!
//! Everything here is `inline(always)`: code only gets the wide instructions once it is inlined into
//! `pulp`'s dispatch. For the same reason, hot loops that use these types avoid closures.

use std::ops::{Add, Div, Mul, Sub};

use glam::Vec3;
use pulp::{Simd, WithSimd};

/// The number of `f32` lanes in the widest instruction set, AVX-512.
pub const MAX_LANES: usize = 16;

pub const WORDS_PER_CACHE_LINE: usize = 16;

/// Each lane's bit in a mask of lanes.
const LANE_BITS: [u32; MAX_LANES] = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768];

/// Runs an `inline(always)` closure with the widest instructions, for loops that the compiler vectorises by itself.
/// The bound makes the closure `FnOnce` alone. Any other kind is called through a shim that is compiled without them.
#[inline(always)]
pub fn with_widest_simd<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// Prefetches the cache line at the start of `values`. It does nothing except on x86-64.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub fn prefetch<T>(values: &[T]) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has SSE, and a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch(values.as_ptr().cast(), std::arch::x86_64::_MM_HINT_T1)
    }
}

/// The name of the instruction set in use, such as `AVX2, 8 lanes`.
pub fn level() -> String {
    struct CountLanes;
    impl WithSimd for CountLanes {
        type Output = usize;
        fn with_simd<S: Simd>(self, _: S) -> usize {
            S::F32_LANES
        }
    }
    match pulp::Arch::new().dispatch(CountLanes) {
        16 => "AVX-512, 16 lanes",
        8 => "AVX2, 8 lanes",
        4 => "NEON, 4 lanes",
        _ => "no SIMD",
    }
    .to_owned()
}

/// One float in each lane.
#[derive(Clone, Copy)]
pub struct Floats<S: Simd> {
    simd: S,
    lanes: S::f32s,
}

/// Implements an arithmetic operator lane by lane, with `Floats` or with a plain `f32` on its right.
macro_rules! operator {
    ($trait:ident, $method:ident, $instruction:ident) => {
        impl<S: Simd> $trait for Floats<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.with_lanes(self.simd.$instruction(self.lanes, other.lanes))
            }
        }
        impl<S: Simd> $trait<f32> for Floats<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                self.$method(Self::splat(self.simd, other))
            }
        }
    };
}
operator!(Add, add, add_f32s);
operator!(Sub, sub, sub_f32s);
operator!(Mul, mul, mul_f32s);
operator!(Div, div, div_f32s);

impl<S: Simd> Floats<S> {
    #[inline(always)]
    fn with_lanes(self, lanes: S::f32s) -> Self {
        Self { lanes, ..self }
    }

    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        Self { simd, lanes: simd.splat_f32s(value) }
    }

    /// Loads the first of `values`, as many as there are lanes.
    #[inline(always)]
    pub fn load(simd: S, values: &[f32; MAX_LANES]) -> Self {
        Self { simd, lanes: S::as_simd_f32s(values).0[0] }
    }

    /// The lanes, followed by zeros.
    #[inline(always)]
    pub fn to_array(self) -> [f32; MAX_LANES] {
        let mut values = [0.0; MAX_LANES];
        S::as_mut_simd_f32s(&mut values).0[0] = self.lanes;
        values
    }

    /// `self * factor + addend`, fused where the CPU can.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        self.with_lanes(self.simd.mul_add_e_f32s(self.lanes, factor.lanes, addend.lanes))
    }

    /// `self * factor + addend`, with the same factor and addend in every lane.
    #[inline(always)]
    pub fn affine(self, factor: f32, addend: f32) -> Self {
        self.mul_add(Self::splat(self.simd, factor), Self::splat(self.simd, addend))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        self.with_lanes(self.simd.sqrt_f32s(self.lanes))
    }

    /// `1 / sqrt(self)` to a part in a million, and several times faster than a root and a division.
    /// A guess from the bits takes two of Newton's steps, the first with Kadlec's tuned coefficients.
    #[inline(always)]
    pub fn inverse_sqrt(self) -> Self {
        let simd = self.simd;
        let halved = simd.wrapping_dyn_shr_u32s(simd.transmute_u32s_f32s(self.lanes), simd.splat_u32s(1));
        let guess = self.with_lanes(simd.transmute_f32s_u32s(simd.sub_u32s(simd.splat_u32s(0x5f1f_fff9), halved)));
        let refined = guess * (self * guess * guess).affine(-0.703_952_25, 1.681_914);
        refined * (self * refined * refined).affine(-0.5, 1.5)
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.with_lanes(self.simd.max_f32s(self.lanes, other.lanes))
    }

    /// `self` in the lanes where `test` is above zero, and zero in the others.
    #[inline(always)]
    pub fn where_positive(self, test: Self) -> Self {
        let zero = self.simd.splat_f32s(0.0);
        self.with_lanes(self.simd.select_f32s(self.simd.greater_than_f32s(test.lanes, zero), self.lanes, zero))
    }

    /// `self` in the lanes whose bits are set in `mask`, and zero in the others.
    #[inline(always)]
    pub fn in_lanes(self, mask: u32) -> Self {
        let simd = self.simd;
        let bits = simd.and_u32s(simd.splat_u32s(mask), S::as_simd_u32s(&LANE_BITS).0[0]);
        let is_clear = simd.equal_u32s(bits, simd.splat_u32s(0));
        self.with_lanes(simd.select_f32s(is_clear, simd.splat_f32s(0.0), self.lanes))
    }

    /// A mask with a bit for each lane that is above zero.
    #[inline(always)]
    pub fn positive_lanes(self) -> u32 {
        let bits = Self::load(self.simd, &LANE_BITS.map(|bit| bit as f32));
        self.simd.reduce_sum_f32s(bits.where_positive(self).lanes) as u32
    }

    /// Whether any lane is above zero.
    #[inline(always)]
    pub fn any_positive(self) -> bool {
        let positive = self.simd.greater_than_f32s(self.lanes, self.simd.splat_f32s(0.0));
        self.simd.first_true_m32s(positive) < S::F32_LANES
    }

    #[inline(always)]
    pub fn at_least(self, floor: f32) -> Self {
        self.with_lanes(self.simd.max_f32s(self.lanes, self.simd.splat_f32s(floor)))
    }

    #[inline(always)]
    pub fn at_most(self, ceiling: f32) -> Self {
        self.with_lanes(self.simd.min_f32s(self.lanes, self.simd.splat_f32s(ceiling)))
    }
}

/// One 3D vector in each lane.
#[derive(Clone, Copy)]
pub struct Vectors<S: Simd>(pub [Floats<S>; 3]);

impl<S: Simd> Vectors<S> {
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self([Floats::splat(simd, 0.0); 3])
    }

    #[inline(always)]
    pub fn load(simd: S, [x, y, z]: &[[f32; MAX_LANES]; 3]) -> Self {
        Self([Floats::load(simd, x), Floats::load(simd, y), Floats::load(simd, z)])
    }

    #[inline(always)]
    pub fn to_arrays(self) -> [[f32; MAX_LANES]; 3] {
        let [x, y, z] = self.0;
        [x.to_array(), y.to_array(), z.to_array()]
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Floats<S> {
        let [x, y, z] = self.0;
        let [other_x, other_y, other_z] = other.0;
        x.mul_add(other_x, y.mul_add(other_y, z * other_z))
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        let [x, y, z] = self.0;
        let [other_x, other_y, other_z] = other.0;
        Self([y * other_z - z * other_y, z * other_x - x * other_z, x * other_y - y * other_x])
    }

    /// The dot product of each lane's vector with `other`.
    #[inline(always)]
    pub fn dot_splat(self, other: Vec3) -> Floats<S> {
        let simd = self.0[0].simd;
        self.dot(Self([Floats::splat(simd, other.x), Floats::splat(simd, other.y), Floats::splat(simd, other.z)]))
    }

    /// `self * factor + addend`.
    #[inline(always)]
    pub fn mul_add(self, factor: Floats<S>, addend: Self) -> Self {
        let [x, y, z] = self.0;
        let [add_x, add_y, add_z] = addend.0;
        Self([x.mul_add(factor, add_x), y.mul_add(factor, add_y), z.mul_add(factor, add_z)])
    }

    /// `self * factor + addend`, axis by axis.
    #[inline(always)]
    pub fn affine(self, factor: Vec3, addend: Vec3) -> Self {
        let [x, y, z] = self.0;
        Self([x.affine(factor.x, addend.x), y.affine(factor.y, addend.y), z.affine(factor.z, addend.z)])
    }
}

impl<S: Simd> Add for Vectors<S> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self([self.0[0] + other.0[0], self.0[1] + other.0[1], self.0[2] + other.0[2]])
    }
}

impl<S: Simd> Sub<Vec3> for Vectors<S> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Vec3) -> Self {
        Self([self.0[0] - other.x, self.0[1] - other.y, self.0[2] - other.z])
    }
}
