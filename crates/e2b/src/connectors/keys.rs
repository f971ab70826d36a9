//! Keys as people name them, turned into X's keysyms.

/// Each keysym with its names, which are in lower case and have no separators.
const NAMES: [(&str, &[&str]); 29] = [
    ("Control_L", &["ctrl", "control", "ctrlleft", "controlleft"]),
    ("Control_R", &["ctrlright", "controlright"]),
    ("Alt_L", &["alt", "altleft", "option"]),
    ("Alt_R", &["altright"]),
    ("Shift_L", &["shift", "shiftleft"]),
    ("Shift_R", &["shiftright"]),
    ("Super_L", &["super", "superleft", "cmd", "command", "win", "windows"]),
    ("Super_R", &["superright"]),
    ("Meta_L", &["meta"]),
    ("Return", &["enter", "return"]),
    ("Escape", &["esc", "escape"]),
    ("Tab", &["tab"]),
    ("space", &["space", "spacebar"]),
    ("BackSpace", &["backspace"]),
    ("Delete", &["del", "delete"]),
    ("Insert", &["ins", "insert"]),
    ("Home", &["home"]),
    ("End", &["end"]),
    ("Page_Up", &["pageup", "pgup"]),
    ("Page_Down", &["pagedown", "pgdn"]),
    ("Up", &["up", "arrowup"]),
    ("Down", &["down", "arrowdown"]),
    ("Left", &["left", "arrowleft"]),
    ("Right", &["right", "arrowright"]),
    ("Caps_Lock", &["capslock"]),
    ("Num_Lock", &["numlock"]),
    ("Scroll_Lock", &["scrolllock"]),
    ("Print", &["print", "printscreen"]),
    ("Pause", &["pause", "break"]),
];

/// `Ctrl + Shift + T` gives `Control_L+Shift_L+t`. `None` if a part can be no key's name.
pub fn chord(text: &str) -> Option<String> {
    let text = if text == " " { "space" } else { text.trim() };
    let mut keys: Vec<_> = text.split('+').map(str::trim).collect();
    // The key `+` itself leaves two empty parts.
    if keys.ends_with(&["", ""]) {
        keys.splice(keys.len() - 2.., ["+"]);
    }
    let keysyms: Option<Vec<_>> = keys.iter().map(|key| keysym(key, keys.len() > 1)).collect();
    Some(keysyms?.join("+"))
}

fn keysym(key: &str, is_in_chord: bool) -> Option<String> {
    let mut characters = key.chars();
    match (characters.next()?, characters.next()) {
        // `Ctrl+C` is how a keyboard spells it, and means no shift.
        (letter, None) if letter.is_ascii_alphanumeric() && is_in_chord => return Some(key.to_ascii_lowercase()),
        (letter, None) if letter.is_ascii_alphanumeric() => return Some(key.into()),
        (sign, None) => return (!sign.is_control()).then(|| format!("U{:04X}", u32::from(sign))),
        _ => {}
    }
    let name = key.to_ascii_lowercase().replace(['_', '-', ' '], "");
    if let Some((keysym, _)) = NAMES.iter().find(|(_, names)| names.contains(&name.as_str())) {
        return Some((*keysym).into());
    }
    match name.strip_prefix('f').is_some_and(|number| number.parse::<u8>().is_ok()) {
        true => Some(name.to_ascii_uppercase()),
        false if name == "menu" => Some("Menu".into()),
        false => key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_').then(|| key.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::chord;

    #[test]
    fn keys_are_read_as_people_write_them() {
        for (text, keysyms) in [
            ("Ctrl + Shift + T", "Control_L+Shift_L+t"),
            ("ENTER", "Return"),
            ("page down", "Page_Down"),
            ("alt+f4", "Alt_L+F4"),
            ("ctrl++", "Control_L+U002B"),
            ("+", "U002B"),
            ("é", "U00E9"),
            ("A", "A"),
            (" ", "space"),
            ("KP_Enter", "KP_Enter"),
        ] {
            assert_eq!(chord(text).as_deref(), Some(keysyms));
        }
        for text in ["", "ctrl+", "a exec xterm", "--window", "$(id)"] {
            assert_eq!(chord(text), None, "{text}");
        }
    }
}
