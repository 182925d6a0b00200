//! The player's commands, held until each entity that they name has its final `Id`.

use std::collections::VecDeque;

use instep_core::engine::command_type;
use instep_core::{Error, Id, Input, MAX_COMMAND_BYTES, View};

use crate::aliases::{Aliases, unless_taken_back};
use crate::certainty::Certainty;
use crate::entities::Entities;

/// The most bytes of commands that can wait.
const MAX_WAITING_BYTES: usize = 16 << 20;

fn weight(input: &Input) -> usize {
    size_of::<Input>() + input.bytes().len()
}

/// The same command, in which each `Id` after `kept_ids` names nothing.
pub(crate) fn amend(view: &View, input: Input, kept_ids: u64) -> Input {
    command_type(view).rename(view, input, &mut |id| unless_taken_back(id, kept_ids))
}

#[derive(Default)]
pub(crate) struct Commands {
    /// Each with the names of the entities in it, in order.
    held: VecDeque<(Input, Vec<Id>)>,
    /// Each with the weight that it came with.
    ready: VecDeque<(Input, usize)>,
    bytes: usize,
}

impl Commands {
    pub(crate) fn held(&self) -> usize {
        self.held.len()
    }

    /// `name` gives the name of what the host sees under an `Id`.
    pub(crate) fn submit(
        &mut self,
        verified: &View,
        input: Input,
        name: impl Fn(Id) -> Id,
        entities: &Entities,
    ) -> Result<(), Error> {
        if input.bytes().len() > MAX_COMMAND_BYTES {
            return Err(Error::Invalid(format!("the command is past {MAX_COMMAND_BYTES} bytes")));
        }
        if self.bytes + weight(&input) > MAX_WAITING_BYTES {
            let refusal = format!("{MAX_WAITING_BYTES} bytes of commands are waiting to be sent");
            return Err(Error::Invalid(refusal));
        }
        let mut ids = Vec::new();
        command_type(verified).rename(verified, input.clone(), &mut |id| {
            ids.push(id);
            id
        });
        if let Some(id) = ids.iter().find(|&&id| entities.is_ambiguous(id)) {
            return Err(Error::Invalid(format!(
                "the command names {id}, which a rollback has taken from the entity that had it. Call \
                 `take_renames` after each `advance`, and apply the renames to the `Id`s that you keep"
            )));
        }
        self.bytes += weight(&input);
        self.held.push_back((input, ids.into_iter().map(name).collect()));
        Ok(())
    }

    /// Lets commands go, up to the first that must wait.
    pub(crate) fn release(&mut self, verified: &View, aliases: &Aliases, certainty: &Certainty) {
        let is_final =
            |&name: &Id| aliases.is_settled(name) && !certainty.doubts(aliases.id_of(name));
        while let Some((input, names)) =
            self.held.pop_front_if(|(_, names)| names.iter().all(is_final))
        {
            let (weight, mut ids) = (weight(&input), names.iter().map(|&name| aliases.id_of(name)));
            let input = match names.is_empty() {
                true => input,
                false => command_type(verified)
                    .rename(verified, input, &mut |id| ids.next().unwrap_or(id)),
            };
            self.ready.push_back((input, weight));
        }
    }

    pub(crate) fn poll(&mut self) -> Option<Input> {
        let (input, weight) = self.ready.pop_front()?;
        self.bytes -= weight;
        Some(input)
    }

    pub(crate) fn amend_ready(&mut self, view: &View, kept_ids: u64) {
        self.ready.iter_mut().for_each(|(input, _)| *input = amend(view, input.clone(), kept_ids));
    }

    pub(crate) fn rename(&mut self, rename: impl Fn(Id) -> Id) {
        let names = self.held.iter_mut().flat_map(|(_, names)| names);
        names.for_each(|name| *name = rename(*name));
    }
}
