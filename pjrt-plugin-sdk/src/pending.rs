//! A value whose contents are still on their way.

use crate::Completion;

/// Buffers that exist now, and the event after which their contents are right.
#[derive(Debug)]
pub struct Pending<T, E = Completion> {
    value: T,
    event: E,
}

impl<T> Pending<T> {
    /// The result of work that is done already.
    pub fn ready(value: T) -> Self {
        Self::new(value, Completion::ready())
    }
}

impl<T, E> Pending<T, E> {
    /// The result of work that ends with `event`.
    pub fn new(value: T, event: E) -> Self {
        Self { value, event }
    }

    /// Another value, with the same event.
    pub fn map<U>(self, map: impl FnOnce(T) -> U) -> Pending<U, E> {
        Pending::new(map(self.value), self.event)
    }

    /// The value and the event.
    pub fn into_parts(self) -> (T, E) {
        (self.value, self.event)
    }
}
