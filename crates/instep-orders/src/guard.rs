//! What a fighter remembers from one pursuit to the next.

use instep_core::{Fx, Id, Vec2, fx};
use instep_space::{Body, Cell, Mover};

/// One who walks this near to its post has come back to it.
const BACK: Fx = fx!(1.5);
/// One who is this much and two steps beyond its leash was not lured there, and needs a new post.
const MOVED_ON: Fx = fx!(4);

#[instep_core::state]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stance {
    /// It has no post: the next pursuit is measured from wherever it begins.
    #[default]
    Free,
    Posted,
    /// It has lost a target, and goes only for those that it can strike from within its leash.
    Wary,
    /// Firm bodies have barred its way, and it goes only for those to whom none is in the way.
    Barred,
}

/// Under version 1 it is always the default.
#[instep_core::state]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub(crate) struct Guard {
    /// The low bits of the last ordered task that it began, and where it did.
    order: u32,
    pub(crate) origin: Cell,
    /// Where the leash of a leaf's pursuit is tied, and its length.
    pub(crate) post: Cell,
    pub(crate) leash: u16,
    pub(crate) stance: Stance,
    /// Whether it will fight none of those that it saw at its last look.
    pub(crate) is_refusing: bool,
}

impl Guard {
    /// A new order lets go of the post. One that is resumed does not.
    #[inline]
    pub(crate) fn obey(&mut self, task: Id, body: &Body) {
        let order = task.get() as u32;
        if order != self.order {
            *self = Guard { order, origin: Cell::of(body.at()), ..Guard::default() };
        }
    }

    /// Gives the post for a pursuit that a leaf begins.
    #[inline]
    pub(crate) fn hold(&mut self, leash: u16, body: &Body, mover: &Mover) -> Cell {
        self.leash = leash;
        if self.stance == Stance::Free || self.has_moved_on(body, mover) {
            (self.post, self.stance) = (Cell::of(body.at()), Stance::Posted);
        }
        self.post
    }

    #[inline]
    pub(crate) fn see_nobody(&mut self) {
        (self.stance, self.is_refusing) = (self.stance.min(Stance::Wary), false);
    }

    fn has_moved_on(&self, body: &Body, mover: &Mover) -> bool {
        let farthest = Fx::from_int(self.leash.into()) + MOVED_ON + mover.speed * 2;
        !body.at().is_within(self.post.centre(), farthest)
    }

    /// While it walks somewhere of its own accord, its post keeps level with it, on the line that it
    /// would have walked.
    pub(crate) fn keep_up(&mut self, body: &Body, mover: &Mover) {
        let mut is_back = false;
        if let Some(goal) = mover.goal() {
            let post = self.post.centre();
            let (way, length): (Vec2, Fx) = (goal - post, goal.distance(post).max(Fx::ONE));
            let along = (way.dot(body.at() - post) / length).clamp(Fx::ZERO, length);
            self.post = Cell::of(post + way * (along / length));
            is_back = !self.is_refusing && body.at().is_within(self.post.centre(), BACK);
        }
        if is_back || self.has_moved_on(body, mover) {
            *self = Guard { order: self.order, origin: self.origin, ..Guard::default() };
        }
    }
}
