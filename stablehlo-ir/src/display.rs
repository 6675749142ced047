//! Helpers for `Display` implementations.

use std::fmt;

/// Displays the items with `separator` between them.
pub(crate) fn joined<I>(items: I, separator: &'static str) -> impl fmt::Display
where
    I: IntoIterator<Item: fmt::Display> + Clone,
{
    fmt::from_fn(move |f| {
        for (position, item) in items.clone().into_iter().enumerate() {
            write!(f, "{}{item}", if position == 0 { "" } else { separator })?;
        }
        Ok(())
    })
}

/// Displays bytes as an MLIR string literal.
pub(crate) fn quoted(text: &(impl AsRef<[u8]> + ?Sized)) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        f.write_str("\"")?;
        for &byte in text.as_ref() {
            match byte {
                b'\\' => f.write_str("\\\\")?,
                b' '..=b'~' if byte != b'"' => write!(f, "{}", char::from(byte))?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_str("\"")
    })
}

/// Displays a reference to a symbol: `@name`, quoted unless it is an identifier.
pub(crate) fn symbol(name: &str) -> impl fmt::Display {
    let is_bare = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_$.".contains(c));
    fmt::from_fn(
        move |f| if is_bare { write!(f, "@{name}") } else { write!(f, "@{}", quoted(name)) },
    )
}
