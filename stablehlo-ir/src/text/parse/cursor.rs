//! Tokens. The cursor always rests at the start of one, past blanks and comments.

use std::sync::Arc;

use super::state::Parser;
use crate::error::{Error, Result};
use crate::limits::MAX_NESTING;
use crate::location::Location;
use crate::text::syntax::is_word_byte;

impl<'t> Parser<'t> {
    pub(super) fn rest(&self) -> &'t str {
        &self.text[self.position..]
    }

    pub(super) fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.position).copied()
    }

    /// Consumes `length` bytes and whatever blanks and comments follow them.
    pub(super) fn advance(&mut self, length: usize) -> &'t str {
        let token = &self.rest()[..length];
        self.position += length;
        self.token_end = self.position;
        loop {
            match self.peek() {
                Some(byte) if byte.is_ascii_whitespace() => self.position += 1,
                Some(b'/') if self.at("//") => {
                    self.position += self.rest().find(['\n', '\r']).unwrap_or(self.rest().len());
                }
                _ => return token,
            }
        }
    }

    /// The length of the run of accepted bytes that starts `skip` bytes ahead.
    pub(super) fn run(&self, skip: usize, accepts: impl Fn(u8) -> bool) -> usize {
        self.rest().bytes().skip(skip).take_while(|&byte| accepts(byte)).count()
    }

    pub(super) fn at(&self, symbol: &str) -> bool {
        self.rest().starts_with(symbol)
    }

    pub(super) fn eat(&mut self, symbol: &str) -> bool {
        let found = self.at(symbol);
        if found {
            self.advance(symbol.len());
        }
        found
    }

    pub(super) fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    /// The identifier at the cursor, or nothing.
    pub(super) fn peek_word(&self) -> &'t str {
        let starts_word =
            self.peek().is_some_and(|byte| byte.is_ascii_alphabetic() || byte == b'_');
        &self.rest()[..if starts_word { self.run(0, is_word_byte) } else { 0 }]
    }

    pub(super) fn word(&mut self, what: &str) -> Result<&'t str> {
        match self.peek_word().len() {
            0 => Err(self.expected(what)),
            length => Ok(self.advance(length)),
        }
    }

    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word() == word && self.eat(word)
    }

    pub(super) fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    /// `key =`, if the key is next.
    pub(super) fn eat_key(&mut self, key: &str) -> Result<bool> {
        if self.eat_word(key) { self.expect("=").map(|()| true) } else { Ok(false) }
    }

    /// `key =`.
    pub(super) fn expect_key(&mut self, key: &str) -> Result<()> {
        self.expect_word(key)?;
        self.expect("=")
    }

    /// A name with its sigil, such as `%0`, `#loc1` or `!stablehlo.token`.
    pub(super) fn name(&mut self, sigil: &str, what: &str) -> Result<&'t str> {
        let length = self.run(1, |byte| is_word_byte(byte) || byte == b'-');
        if !self.at(sigil) || length == 0 {
            return Err(self.expected(what));
        }
        Ok(self.advance(1 + length))
    }

    /// `@name` or `@"name"`, without the `@`.
    pub(super) fn symbol(&mut self) -> Result<String> {
        if self.at("@\"") {
            self.advance(1);
            return self.string();
        }
        Ok(self.name("@", "a symbol such as `@main`")?[1..].to_owned())
    }

    /// A decimal integer that fits in a `T` and, as bytecode needs, in an `i64`.
    pub(super) fn integer<T: TryFrom<i64>>(&mut self) -> Result<T> {
        self.decimal(|digits| digits.parse::<i64>().ok()?.try_into().ok())
    }

    /// The bits of a decimal integer that fits in an `i64` or in a `u64`.
    pub(super) fn signless_integer(&mut self) -> Result<i64> {
        self.decimal(|digits| digits.parse().or_else(|_| digits.parse().map(u64::cast_signed)).ok())
    }

    fn decimal<T>(&mut self, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let sign = usize::from(self.at("-"));
        let length = sign + self.run(sign, |byte| byte.is_ascii_digit());
        let what = if length == sign { "an integer" } else { "an integer in range" };
        let value = parse(&self.rest()[..length]).ok_or_else(|| self.expected(what))?;
        self.advance(length);
        Ok(value)
    }

    /// The text of an integer, a float, or the bits of either in hexadecimal.
    pub(super) fn number(&mut self) -> Result<&'t str> {
        let digits = |skip| skip + self.run(skip, |byte| byte.is_ascii_digit());
        let (bytes, sign) = (self.rest().as_bytes(), usize::from(self.at("-")));
        let mut end = digits(sign);
        if end == sign {
            return Err(self.expected("a number"));
        }
        if bytes[sign..].starts_with(b"0x") {
            return Ok(self.advance(sign + 2 + self.run(sign + 2, |byte| byte.is_ascii_hexdigit())));
        }
        if bytes.get(end) == Some(&b'.') {
            end = digits(end + 1);
        }
        if matches!(bytes.get(end), Some(b'e' | b'E')) {
            end = digits(end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-'))));
        }
        Ok(self.advance(end))
    }

    /// A string literal as it is written, without its quotes.
    pub(super) fn raw_string(&mut self) -> Result<&'t str> {
        if !self.at("\"") {
            return Err(self.expected("a string"));
        }
        let (bytes, mut end) = (self.rest().as_bytes(), 1);
        loop {
            match bytes.get(end) {
                Some(b'"') => return Ok(&self.advance(end + 1)[1..end]),
                Some(b'\\') => end += 2,
                None | Some(b'\n') => return Err(self.error("this string is never closed")),
                Some(_) => end += 1,
            }
        }
    }

    pub(super) fn bytes(&mut self) -> Result<Vec<u8>> {
        let start = self.position;
        let (mut raw, mut bytes) = (self.raw_string()?.as_bytes(), Vec::new());
        loop {
            let (byte, rest) = match raw {
                [] => return Ok(bytes),
                [b'\\', b'n', rest @ ..] => (Some(b'\n'), rest),
                [b'\\', b't', rest @ ..] => (Some(b'\t'), rest),
                [b'\\', byte @ (b'\\' | b'"'), rest @ ..] => (Some(*byte), rest),
                [b'\\', high, low, rest @ ..] => (hex_byte(*high, *low), rest),
                [byte, rest @ ..] => (Some(*byte).filter(|&byte| byte != b'\\'), rest),
            };
            bytes.push(byte.ok_or_else(|| self.error_at(start, "unknown escape in this string"))?);
            raw = rest;
        }
    }

    pub(super) fn string(&mut self) -> Result<String> {
        let start = self.position;
        String::from_utf8(self.bytes()?).map_err(|_| self.error_at(start, "this name is not UTF-8"))
    }

    /// One or more items with commas between them.
    pub(super) fn separated<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items between a pair of brackets, such as `"[]"`.
    pub(super) fn list<T>(
        &mut self,
        brackets: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (open, close) = brackets.split_at(1);
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") && !self.at(close) {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    /// One thing between a pair of brackets.
    pub(super) fn within<T>(
        &mut self,
        brackets: &str,
        inner: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (open, close) = brackets.split_at(1);
        self.expect(open)?;
        let value = inner(self)?;
        self.expect(close).map(|()| value)
    }

    /// Skips from the opening bracket at the cursor to its partner.
    pub(super) fn skip_brackets(&mut self) -> Result<()> {
        let (start, mut depth) = (self.position, 0usize);
        loop {
            match self.peek() {
                None => return Err(self.error_at(start, "this bracket is never closed")),
                Some(b'"') => drop(self.raw_string()?),
                Some(b'-') if self.eat("->") => {}
                Some(byte) => {
                    depth += usize::from(b"([{<".contains(&byte));
                    depth = depth.saturating_sub(usize::from(b")]}>".contains(&byte)));
                    self.advance(1 + self.run(1, |byte| !byte.is_ascii()));
                }
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// The text from `start` to the cursor, and any `<...>` there.
    pub(super) fn opaque_text(&mut self, start: usize) -> Result<Arc<str>> {
        if self.at("<") {
            self.skip_brackets()?;
        }
        Ok(self.text[start..self.token_end].into())
    }

    /// Parses something elsewhere in the text, and comes back.
    pub(super) fn revisit<T>(
        &mut self,
        position: usize,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let resume = (std::mem::replace(&mut self.position, position), self.token_end);
        let parsed = parse(self);
        (self.position, self.token_end) = resume;
        parsed
    }

    /// Parses one level deeper. Every recursion goes through here, which bounds the stack.
    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.reach(self.depth + 1)?;
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    pub(super) fn reach(&mut self, depth: usize) -> Result<()> {
        self.deepest = self.deepest.max(depth);
        if depth > MAX_NESTING {
            return Err(self.error(format!("the text is nested more than {MAX_NESTING} deep")));
        }
        Ok(())
    }

    pub(super) fn location_at(&self, position: usize) -> Location {
        let line = self.line_starts.partition_point(|&start| start <= position);
        let column = position - self.line_starts[line - 1] + 1;
        let narrow = |number: usize| number.try_into().unwrap_or(u32::MAX);
        Location::position(self.file.clone(), narrow(line), narrow(column))
    }

    pub(super) fn error_at(&self, position: usize, message: impl Into<String>) -> Error {
        Error::invalid(message).at(&self.location_at(position))
    }

    pub(super) fn error(&self, message: impl Into<String>) -> Error {
        self.error_at(self.position, message)
    }

    pub(super) fn unsupported(&self, message: impl Into<String>) -> Error {
        Error::unsupported(message).at(&self.location_at(self.position))
    }

    pub(super) fn expected(&self, what: &str) -> Error {
        const LONGEST_QUOTE: usize = 40;
        let token = match self.rest().chars().next() {
            None => return self.error(format!("expected {what}, found the end of the text")),
            Some(first) if first.is_ascii_alphanumeric() || "%@#!^-_".contains(first) => {
                self.rest()[..1 + self.run(1, is_word_byte).min(LONGEST_QUOTE)].to_owned()
            }
            Some(first) if first.is_ascii_graphic() => first.to_string(),
            Some(first) => first.escape_unicode().to_string(),
        };
        self.error(format!("expected {what}, found `{token}`"))
    }
}

pub(super) fn hex_byte(high: u8, low: u8) -> Option<u8> {
    Some((char::from(high).to_digit(16)? << 4 | char::from(low).to_digit(16)?) as u8)
}
