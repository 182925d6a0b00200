//! What the front end and the viewer hear of.
//!
//! A command that runs a tick late moves every place a little. So only the fields that are marked
//! `#[identity]` say whether an event that runs again is the same one, and no sound plays twice.

use instep::prelude::*;

#[instep::event("fired", sentence = "{by} fired shot {shot}")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fired {
    #[identity]
    pub shot: Id,
    pub by: Id,
    pub at: Vec2,
}

#[instep::event("dashed", sentence = "{fighter} dashed")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dashed {
    #[identity]
    pub fighter: Id,
    pub at: Vec2,
}

/// A shot has ended on a fighter, or on a wall. It is cancelled if the fighter turns out to have dodged.
#[instep::event("hit", sentence = Hit::sentence, attack(by, fighter))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hit {
    #[identity]
    pub shot: Id,
    #[identity]
    pub fighter: Option<Id>,
    pub by: Id,
    pub at: Vec2,
}

impl Hit {
    fn sentence(&self) -> String {
        match self.fighter {
            Some(fighter) => format!("{} hit {fighter} with shot {}", self.by, self.shot),
            None => format!("shot {} of {} hit a wall", self.shot, self.by),
        }
    }
}

/// An announcer cannot take a call back, so this is never predicted.
#[instep::event(
    "downed",
    confirmed,
    sentence = "{fighter} was downed by {by}",
    attack(by, fighter)
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Downed {
    pub fighter: Id,
    pub by: Id,
}
