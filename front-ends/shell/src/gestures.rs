//! Presses in the order that they came, each with the pointer's place and the keys held then.
//!
//! `ButtonInput` tells only how a frame ended. In a slow frame that loses where a drag began.

use bevy::input::keyboard::KeyboardInput;
use bevy::prelude::*;
use bevy::window::WindowEvent;

/// What the player did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Act {
    /// A button went down.
    Press(MouseButton),
    /// A button came up.
    Release(MouseButton),
    /// A key went down, other than Shift and Ctrl.
    Key(KeyCode),
}

/// The pointer, and the keys that change what it does.
#[derive(Resource, Clone, Copy, Debug, Default)]
pub struct Pointer {
    /// Its last known place, in logical pixels from the window's top left corner.
    pub at: Vec2,
    /// Whether it is over the window.
    pub is_inside: bool,
    /// Whether Shift is held.
    pub shift: bool,
    /// Whether Ctrl is held.
    pub ctrl: bool,
}

/// One press or release.
#[derive(Message, Clone, Copy, Debug)]
pub struct Gesture {
    /// Which.
    pub act: Act,
    /// The pointer at that moment.
    pub pointer: Pointer,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Pointer>().add_message::<Gesture>().add_systems(PreUpdate, read);
}

fn read(
    mut events: MessageReader<WindowEvent>,
    mut pointer: ResMut<Pointer>,
    mut gestures: MessageWriter<Gesture>,
) {
    for event in events.read() {
        let mut act = None;
        match event {
            WindowEvent::CursorMoved(moved) => {
                (pointer.at, pointer.is_inside) = (moved.position, true)
            }
            WindowEvent::CursorLeft(_) => pointer.is_inside = false,
            WindowEvent::KeyboardFocusLost(_) => (pointer.shift, pointer.ctrl) = (false, false),
            WindowEvent::MouseButtonInput(input) => {
                let way = if input.state.is_pressed() { Act::Press } else { Act::Release };
                act = Some(way(input.button));
            }
            &WindowEvent::KeyboardInput(KeyboardInput {
                key_code, state, repeat: false, ..
            }) => match key_code {
                KeyCode::ShiftLeft | KeyCode::ShiftRight => pointer.shift = state.is_pressed(),
                KeyCode::ControlLeft | KeyCode::ControlRight => pointer.ctrl = state.is_pressed(),
                _ => act = state.is_pressed().then_some(Act::Key(key_code)),
            },
            _ => {}
        }
        gestures.write_batch(act.map(|act| Gesture { act, pointer: *pointer }));
    }
}
