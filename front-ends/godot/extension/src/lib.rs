//! The siege's rules, as an extension for Godot. `../siege` is the project that draws them.

instep_godot::extension!(skirmish::Skirmish);
