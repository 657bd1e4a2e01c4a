//! The cases that a kernel is run on: extents, density, scalar arguments and overlaps.

use fastrand::Rng;
use itertools::Itertools;

use crate::dice::Dice;
use crate::signature::{Array, Element, Parameter, Partners, Role, Signature, Storage};

pub struct Case {
    pub seed: u64,
    /// How often conditions hold.
    pub density: f64,
    /// Whether values may span their whole type. That often overflows, so it is the exception.
    pub extreme: bool,
    pub extents: [i64; 3],
    /// Whether strides and rows may be of the kind that a fast path must turn down.
    pub irregular: bool,
    /// Whether optional arrays are null.
    pub omits_optional: bool,
    pub scalars: Vec<i64>,
    pub overlap: Option<Overlap>,
}

/// The array `guest` starts `shift` bytes into the array `host`.
#[derive(Clone, Copy)]
pub struct Overlap {
    pub host: usize,
    pub guest: usize,
    pub shift: isize,
}

/// How many cases to make, the bound on one extent, and the bound on the others.
fn size_classes(depth: usize) -> &'static [(usize, i64, i64)] {
    match depth {
        1 => &[(5, 4, 1), (20, 40, 1), (25, 140, 1), (12, 300, 1), (4, 1100, 1), (1, 6000, 1)],
        2 => &[(5, 4, 4), (14, 20, 20), (12, 80, 20), (6, 300, 12), (6, 80, 80), (1, 150, 150)],
        _ => &[(4, 4, 4), (10, 12, 12), (12, 80, 11), (3, 200, 8), (3, 40, 40)],
    }
}

/// Small cases come first, so that a failure is shown on little data.
pub fn cases(signature: &Signature) -> Vec<Case> {
    let classes = size_classes(signature.depth).iter();
    let bounds = classes.flat_map(|&(count, long, short)| std::iter::repeat_n((long, short), count));
    let case = |(number, (long, short))| {
        let mut rng = Rng::stream(signature.seed, number);
        let mut extents = [(); 3].map(|()| rng.i64(0..short).max(rng.i64(0..short)));
        extents[rng.usize(..signature.depth)] = rng.i64(long / 8..long);
        let density = rng.pick(&[0.0, 0.02, 0.02, 0.15, 0.5, 0.5, 0.5, 0.85, 0.98, 0.98, 1.0]);
        let irregular = rng.chance(25);
        let argument = |parameter| argument(parameter, extents, density, irregular, &mut rng);
        let scalars = signature.parameters.iter().map(argument).collect();
        let overlap = match rng.choice(&signature.partners) {
            Some(&Partners { host, guest }) if rng.chance(45) => Some(Overlap { host, guest, shift: 0 }),
            _ if rng.chance(25) => overlap(signature, extents, &mut rng),
            _ => None,
        };
        let extreme = rng.chance(15);
        Case {
            seed: rng.u64(..),
            density,
            extreme,
            extents,
            irregular,
            omits_optional: rng.chance(35),
            scalars,
            overlap,
        }
    };
    bounds.enumerate().map(case).collect()
}

fn argument(parameter: &Parameter, extents: [i64; 3], density: f64, irregular: bool, rng: &mut Rng) -> i64 {
    let unsigned = parameter.ty.is_unsigned();
    let value = match parameter.role {
        Role::Extent(axis) => extents[axis],
        Role::Leading(axis) if irregular && rng.bool() => {
            let extent = extents[axis];
            rng.pick(&[0, 1, 3, extent / 2, extent - 1, extent - 2, -extent, -extent - 3, 1 - extent])
        }
        Role::Leading(axis) => extents[axis] + rng.pick(&[0, 0, 1, 5]),
        Role::Stride if irregular => rng.pick(&[1, 2, 3, 0, -1, -2]),
        Role::Stride => 1,
        Role::Distance => rng.i64(-4..=9),
        Role::Threshold => (100.0 - 200.0 * density) as i64 + if unsigned { 100 } else { 0 },
        Role::Small => rng.pick(&[0, 1, 1, 2, 3, 5, 11, 40]),
        Role::Step if rng.bool() => rng.i64(1..=4),
        Role::Step => rng.i64(1..=17),
        Role::Lag => rng.pick(&[1, 2, 3, 3, 4, 4, 6, 8, 15, 16, 33, 64, 64]),
        Role::Channel => rng.i64(-2..=2),
        Role::NearLimit(axis) => {
            let highest = parameter.ty.limits().1;
            rng.pick(&[highest, highest / 2]) - extents[axis] + rng.i64(0..=3)
        }
    };
    if unsigned { value.abs() } else { value }
}

fn may_overlap(a: &Array, b: &Array) -> bool {
    match (a.element, b.element) {
        _ if a.pointee().is_some() || b.pointee().is_some() => a.pointee() == b.pointee(),
        (Element::Scalar, Element::Scalar) => a.ty.may_alias(b.ty),
        // A record may share memory only with its own kind, or with the type of all its fields.
        (Element::Scalar, Element::Struct(_)) | (Element::Struct(_), Element::Scalar) => a.ty == b.ty,
        _ => a.ty == b.ty && a.element == b.element,
    }
}

fn overlap(signature: &Signature, extents: [i64; 3], rng: &mut Rng) -> Option<Overlap> {
    let open = signature.arrays.iter().enumerate().filter(|(_, array)| array.storage == Storage::Argument);
    let pairs = open.array_combinations().filter(|[(_, a), (_, b)]| may_overlap(a, b));
    let [(first, a), (second, b)] = rng.choice(pairs.collect_vec())?;
    let (host, guest) = if a.ty.bytes() >= b.ty.bytes() { (first, second) } else { (second, first) };
    let (n, m) = (extents[0] as isize, extents[1] as isize);
    let elements = rng.pick(&[0, 0, 0, 1, 1, 2, 3, 7, 8, 15, 31, 33, 64, 100, n / 2, n - 1, n, m, m + 1, n * m - 1]);
    let step = if a.ty == b.ty { a.element_bytes().max(b.element_bytes()) } else { signature.arrays[guest].ty.bytes() };
    Some(Overlap { host, guest, shift: elements * step as isize * rng.pick(&[1, -1]) })
}
