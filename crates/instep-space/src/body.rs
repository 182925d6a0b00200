//! The components of something that stands on the map.

use instep_core::{Fx, Id, Vec2, fx};

use crate::Cell;
use crate::clearance::Size;
use crate::point::{Point, SHIFT};

/// The largest radius of a body, in metres.
pub const MAX_RADIUS: Fx = fx!(1.5);

/// The farthest that an agent moves in one tick, in metres.
pub const MAX_SPEED: Fx = fx!(4);

/// The farthest that a [`Lookout`] sees, in metres.
pub const MAX_SIGHT: u8 = 8;

/// A [`Lookout`] looks once in this many ticks.
pub(crate) const LOOK_PERIOD: u32 = 8;

/// The crowd step counts in 1/128 m. This many of an `Fx`'s bits are finer than that.
pub(crate) const FINE_BITS: u32 = 25;

/// A disc on the map. Bodies push each other apart, and spatial queries find them.
#[instep_core::component("body")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Body {
    pub(crate) at: Point,
    /// Bodies of other teams are its rivals.
    pub team: u8,
    radius_128ths: u8,
    /// One bit, for the eighth of the compass that it is walking toward; none at rest.
    pub(crate) heading: u8,
}

impl Body {
    /// A body. Its place is kept in 1/65,536 m. Its radius is kept in 1/128 m, and is at most
    /// [`MAX_RADIUS`].
    ///
    /// Up to 0.5 m it passes a gap of one cell; a larger one needs three.
    pub fn new(at: Vec2, radius: Fx, team: u8) -> Body {
        let radius = radius.clamp(Fx::ONE / 128, MAX_RADIUS);
        Body {
            at: Point::of(at),
            team,
            radius_128ths: (radius.to_bits() >> FINE_BITS) as u8,
            heading: 0,
        }
    }

    /// Its centre.
    #[inline(always)]
    pub fn at(&self) -> Vec2 {
        self.at.to_vec2()
    }

    /// Puts it somewhere else at once. A place is rounded down to 1/65,536 m, and kept within
    /// 32,768 m of the origin along each axis.
    #[inline]
    pub fn set_at(&mut self, at: Vec2) {
        self.at = Point::of(at);
    }

    /// Its radius.
    #[inline]
    pub fn radius(&self) -> Fx {
        Fx::from_bits(i64::from(self.fine_radius()) << FINE_BITS)
    }

    #[inline]
    pub(crate) fn fine_radius(&self) -> u8 {
        self.radius_128ths.min((MAX_RADIUS.to_bits() >> FINE_BITS) as u8)
    }

    #[inline]
    pub(crate) fn size(&self) -> Size {
        Body::size_of(self.radius_128ths)
    }

    #[inline(always)]
    pub(crate) fn size_of(radius_128ths: u8) -> Size {
        if radius_128ths <= 64 { Size::Small } else { Size::Large }
    }
}

/// How an agent is getting to its goal.
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Going {
    Nowhere,
    Unsure,
    CutOff,
    Straight,
    /// Next to a goal that it cannot stand on.
    Beside,
    ByWaypoint,
}

/// Lets a [`Body`] walk, and be pushed. A body without one stands firm.
// Its fields are flat, with no payloads, so that loops over many movers need no branches.
#[instep_core::component("mover")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mover {
    /// Metres in a tick, up to [`MAX_SPEED`].
    pub speed: Fx,
    pub(crate) goal: Point,
    pub(crate) waypoint: Cell,
    pub(crate) going: Going,
    pub(crate) is_jostled: bool,
    /// Whether it is inside a wall, with no room anywhere near.
    pub(crate) is_trapped: bool,
    /// How much it holds back for the crowd ahead, from 0 to 255.
    pub(crate) restraint: u8,
}

impl Mover {
    /// A mover at rest.
    #[inline]
    pub fn new(speed: Fx) -> Mover {
        Mover {
            speed,
            going: Going::Nowhere,
            goal: Point::default(),
            waypoint: Cell::default(),
            is_jostled: false,
            is_trapped: false,
            restraint: 0,
        }
    }

    /// Sets off for a point, around whatever is in the way. It keeps making for it until told to
    /// stop. For a point that is blocked, it goes as near as it can.
    #[inline]
    pub fn go_to(&mut self, goal: Vec2) {
        let goal = Point::of(goal);
        if !self.has_goal() || self.goal.cell() != goal.cell() {
            self.going = Going::Unsure;
        }
        self.goal = goal;
    }

    /// Stops walking.
    #[inline]
    pub fn stop(&mut self) {
        *self = Mover::new(self.speed);
    }

    /// Where it is going.
    #[inline]
    pub fn goal(&self) -> Option<Vec2> {
        self.has_goal().then_some(self.goal.to_vec2())
    }

    /// Whether it is going anywhere.
    #[inline(always)]
    pub fn has_goal(&self) -> bool {
        self.going != Going::Nowhere
    }

    /// Whether it has a goal that is at most `distance` from a body's centre, along both axes.
    #[inline(always)]
    #[doc(hidden)]
    pub fn is_goal_near(&self, body: &Body, distance: Fx) -> bool {
        let gap = self.goal.x.0.abs_diff(body.at.x.0).max(self.goal.y.0.abs_diff(body.at.y.0));
        self.has_goal() & (i64::from(gap) <= distance.to_bits() >> SHIFT)
    }

    /// Whether nothing stood between it and its goal when it last looked.
    #[inline(always)]
    pub fn sees_goal(&self) -> bool {
        self.going == Going::Straight
    }

    /// Whether it has come as near as it can to a goal that is blocked, or too tight for it.
    #[inline(always)]
    pub fn is_beside_goal(&self) -> bool {
        self.going == Going::Beside
    }

    /// Whether it was touching other bodies when it last walked.
    #[inline(always)]
    #[doc(hidden)]
    pub fn is_jostled(&self) -> bool {
        self.is_jostled
    }

    /// Whether no route led to its goal when it last looked. It waits, and looks again.
    #[inline(always)]
    pub fn is_cut_off(&self) -> bool {
        self.going == Going::CutOff
    }
}

/// Makes a [`Body`] look for the nearest rival, once in 8 ticks.
///
/// It is far cheaper than a query, and a little rough: where more than eight bodies share half a
/// square metre, eight stand for all. If a wall hides the nearest rival, none is seen.
#[instep_core::component("lookout")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lookout {
    pub(crate) rival: Option<Id>,
    /// How far it sees, in metres, up to [`MAX_SIGHT`].
    pub range: u8,
    pub(crate) distance_16ths: u8,
}

impl Lookout {
    /// A lookout that has seen nobody yet.
    pub fn new(range: u8) -> Lookout {
        Lookout { range, rival: None, distance_16ths: 0 }
    }

    /// The rival that it last saw, which may since have gone.
    #[inline]
    pub fn rival(&self) -> Option<Id> {
        self.rival
    }

    /// Whether that rival was then within `metres`, centre to centre.
    #[inline]
    pub fn has_rival_within(&self, metres: Fx) -> bool {
        self.rival.is_some() & (Fx::from_bits(i64::from(self.distance_16ths) << 28) <= metres)
    }

    /// Forgets the rival until the next look.
    pub fn forget(&mut self) {
        *self = Lookout::new(self.range);
    }
}
