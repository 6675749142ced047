//! From the bytes that a host sends to a module that a backend can trust.

use crate::{Error, Module, Result, bytecode, text};

/// Reads bytecode or text, whichever the bytes are, without changing or checking the program.
pub fn read(bytes: &[u8]) -> Result<Module> {
    if bytecode::is_bytecode(bytes) {
        return bytecode::read(bytes);
    }
    let source = str::from_utf8(bytes).map_err(|error| {
        let is_utf16 = matches!(bytes, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]);
        let cause = if is_utf16 { "it is UTF-16".to_owned() } else { error.to_string() };
        Error::invalid(format!("the program is neither MLIR bytecode nor UTF-8 text: {cause}"))
    })?;
    text::parse(source)
}

/// Reads bytecode or text.
pub fn load(bytes: &[u8]) -> Result<Module> {
    read(bytes)
}
