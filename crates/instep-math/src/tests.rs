use std::f64::consts::TAU;

use proptest::prelude::{ProptestConfig, Strategy, any, prop_assert, prop_assert_eq, proptest};
use proptest::test_runner::RngSeed;

use crate::{Angle, Draws, Fx, Random, Vec2, Vec3, fx, root};

/// Numbers of every magnitude, the ends included.
fn number() -> impl Strategy<Value = Fx> {
    (any::<i64>(), 0..68u32).prop_map(|(bits, shift)| match shift {
        0..64 => Fx::from_bits(bits >> shift),
        _ => Fx::MAX * bits.signum() as i32,
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn arithmetic_is_mirror_symmetric(a in number(), b in number()) {
        prop_assert_eq!((-a) * b, -(a * b));
        prop_assert_eq!((-a) + (-b), -(a + b));
        prop_assert_eq!((-a).round(), -a.round());
        prop_assert_eq!(Vec2::new(-a, b).with_length(fx!(3)).x, -Vec2::new(a, b).with_length(fx!(3)).x);
        if b != Fx::ZERO {
            prop_assert_eq!((-a) / b, -(a / b));
        }
    }

    #[test]
    fn checked_forms_fail_only_where_operators_saturate(a in number(), b in number()) {
        for (checked, plain) in [(a.checked_add(b), a + b), (a.checked_sub(b), a - b), (a.checked_mul(b), a * b)] {
            prop_assert!(checked.map_or(plain.abs() == Fx::MAX, |exact| exact == plain));
        }
    }

    #[test]
    fn roots_are_exact(a in number(), b in number()) {
        let (a, b) = (a.abs(), b.abs());
        prop_assert_eq!(a.sqrt().to_bits() as u128, ((a.to_bits() as u128) << 32).isqrt());
        prop_assert_eq!(root::narrow(a.to_bits() as u64), (a.to_bits() as u64).isqrt());
        let key = Vec2::new(a, b).length_key();
        prop_assert_eq!(u128::from(root::wide(key)), key.isqrt());
        // Just under a square is where a float's guess is one too high.
        let under = (a.wide() * a.wide()).max(1) as u128 - 1;
        prop_assert_eq!(u128::from(root::wide(under)), under.isqrt());
    }

    #[test]
    fn text_round_trips(a in number()) {
        prop_assert_eq!(a.to_string().parse(), Ok(a));
    }

    #[test]
    fn text_is_as_another_library_writes_it(a in number(), coarse in 0..33u32, places in 0..40usize) {
        // Few bits make the ties.
        for a in [a, Fx::from_bits(a.to_bits() >> coarse << coarse)] {
            let other = fixed::types::I32F32::from_bits(a.to_bits());
            prop_assert_eq!(format!("{a} {a:+09.places$} {a:<30}|"), format!("{other} {other:+09.places$} {other:<30}|"));
        }
    }

    #[test]
    fn sine_and_cosine_are_within_one_step(steps: u32) {
        let (angle, radians) = (Angle::from_bits(steps), f64::from(steps) / 2f64.powi(32) * TAU);
        prop_assert!((angle.sin().to_f64() - radians.sin()).abs() <= Fx::DELTA.to_f64());
        prop_assert!((angle.cos().to_f64() - radians.cos()).abs() <= Fx::DELTA.to_f64());
        prop_assert_eq!((-angle).sin(), -angle.sin());
        prop_assert_eq!((-angle).cos(), angle.cos());
    }

    #[test]
    fn atan2_is_within_one_step(x in number(), y in number()) {
        let truth = (y.to_f64().atan2(x.to_f64()) / TAU * 2f64.powi(32)).round() as i64;
        let error = Angle::atan2(y, x) - Angle::from_bits(truth as u32);
        prop_assert!((error.to_bits() as i32).abs() <= 1);
    }

    #[test]
    fn with_length_gives_that_length(x in number(), y in number(), z in number()) {
        let vector = Vec3::new(x, y, z);
        let wanted = if vector == Vec3::ZERO { Fx::ZERO } else { fx!(5) };
        prop_assert!((vector.with_length(fx!(5)).length() - wanted).abs() <= fx!(5) / (1 << 28));
    }

    #[test]
    fn at_most_is_within_its_limit_and_hardly_short_of_it(x in number(), y in number(), z in number(), limit in number()) {
        let (vector, limit) = (Vec3::new(x, y, z), limit.abs());
        let shortened = vector.at_most(limit);
        prop_assert!(Vec3::ZERO.is_within(shortened, limit));
        prop_assert!(shortened == vector || limit - shortened.length() <= limit / (1 << 27) + Fx::DELTA * 3);
    }

    #[test]
    fn between_stays_in_its_range(a in number(), b in number(), seed: u64) {
        let drawn = Draws::seeded(seed).between(a, b);
        prop_assert!(a.min(b) <= drawn && (drawn < a.max(b) || a == b));
    }
}

#[test]
fn the_ends_saturate_and_never_reach_min() {
    assert_eq!(-Fx::MAX - Fx::ONE, -Fx::MAX);
    assert_eq!(Fx::MAX * fx!(-2), -Fx::MAX);
    assert_eq!(Fx::from_int(i32::MIN), -Fx::MAX);
    assert_eq!(Fx::MAX / Fx::DELTA, Fx::MAX);
    assert_eq!(Fx::ONE.checked_div(Fx::ZERO), None);
    assert_eq!([Fx::MAX, Fx::MAX, -Fx::MAX].into_iter().sum::<Fx>(), Fx::MAX);
    assert_eq!((Fx::MAX.ceil(), fx!(-1.5).ceil(), fx!(-1.5).floor()), (i32::MAX, -1, -2));
    assert!("-2147483648".parse::<Fx>().is_err());
}

#[test]
#[should_panic = "division by zero"]
fn dividing_by_zero_panics() {
    let _ = Fx::ONE / Fx::ZERO;
}

#[test]
fn the_axes_are_exact() {
    assert_eq!(Angle::from_degrees(fx!(90)).direction(), Vec2::from_ints(0, 1));
    assert_eq!(Angle::from_degrees(fx!(-180)).direction(), Vec2::from_ints(-1, 0));
    assert_eq!(Vec2::from_ints(-3, -3).angle().to_degrees(), fx!(-135));
    assert_eq!(Vec2::from_ints(2, 1).rotated(Angle::QUARTER_TURN), Vec2::from_ints(-1, 2));
    assert_eq!(Vec2::from_ints(0, -7).with_length(fx!(0.3)), Vec2::new(Fx::ZERO, fx!(-0.3)));
    assert_eq!(Vec3::from_ints(1, 0, 0).cross(Vec3::from_ints(0, 1, 0)), Vec3::from_ints(0, 0, 1));
}

#[test]
fn neighbouring_keys_draw_evenly_and_apart() {
    let mut seen = std::collections::BTreeSet::new();
    let mut faces = [0; 6];
    for (tick, id) in (0..200).flat_map(|tick| (0..300).map(move |id| (tick, id))) {
        let mut draws = Draws::seeded(1).keyed(tick).keyed(id).purpose("die");
        faces[draws.clone().below(6) as usize] += 1;
        assert!(seen.insert(draws.bits()));
    }
    assert!(faces.iter().all(|count| (9_600..10_400).contains(count)), "{faces:?}");
}

#[test]
fn a_stream_is_splitmix64_from_its_key() {
    // The first output of SplitMix64 from the state 0. This seed's key is 0.
    let mut draws = Draws::seeded(0u64.wrapping_sub(0x9E37_79B9_7F4A_7C15));
    assert_eq!(draws.bits(), 0xE220_A839_7B1D_CDAF);
}

#[test]
fn decimals_are_read_to_the_nearest_and_from_halfway_to_the_even_one() {
    for (text, bits, shown) in [
        ("0.1", 429_496_730, "0.1"),
        ("-2.5e-1", -(1 << 30), "-0.25"),
        ("0.000000000116415321826934814453125", 0, "0"),
        ("0.000000000116415321826934814453126", 1, "0.0000000002"),
        ("0.000000000349245965480804443359375", 2, "0.0000000005"),
        ("2147483647.9999999998", i64::MAX, "2147483647.9999999998"),
    ] {
        let number: Fx = text.parse().unwrap();
        assert_eq!((number.to_bits(), number.to_string().as_str()), (bits, shown), "{text}");
    }
    for text in [".5", "+5.e-1", "50E-2"] {
        assert_eq!(text.parse(), Ok(Fx::HALF), "{text}");
    }
    for text in ["", ".", "1@2", "1e", "e1", "1_0", "0x1", "--1", "1.2.3", " 1", "١"] {
        assert!(text.parse::<Fx>().is_err(), "{text}");
    }
}

#[test]
fn one_direction_is_one_angle_however_many_turns_are_added() {
    for degrees in 0..360 {
        let [angle, before, after] =
            [0, -360, 720].map(|turns| Angle::from_degrees(Fx::from_int(degrees + turns)));
        assert_eq!([before, after], [angle; 2], "{degrees}");
    }
}
