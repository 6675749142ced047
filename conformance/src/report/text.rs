//! A plugin's text, made safe to show.

/// A plugin's text with its control characters spelled out, which no terminal or parser acts on.
pub fn printable(text: &str) -> String {
    let is_plain = |c: char| {
        matches!(c, '\n' | '\t') || !(c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'))
    };
    let mut plain = String::new();
    text.chars()
        .for_each(|c| if is_plain(c) { plain.push(c) } else { plain.extend(c.escape_default()) });
    plain
}

/// The start and end of a plugin's text, made printable.
pub fn excerpt(text: &str) -> String {
    const END: usize = 1000;
    if text.len() <= 3 * END {
        return printable(text);
    }
    let (start, end) = (text.floor_char_boundary(END), text.ceil_char_boundary(text.len() - END));
    printable(&format!("{}\n[{} bytes left out]\n{}", &text[..start], end - start, &text[end..]))
}
