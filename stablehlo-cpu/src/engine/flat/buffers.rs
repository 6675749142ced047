//! Counts the references to each buffer while a loop is planned, as a run would have.

use rustc_hash::FxHashMap;

use super::program::{Buffer, Span};

#[derive(Default)]
pub(super) struct Buffers {
    pub(super) all: Vec<Buffer>,
    pub(super) references: Vec<usize>,
    by_size: FxHashMap<usize, Vec<usize>>,
}

impl Buffers {
    /// A new buffer, with one reference.
    pub(super) fn add(&mut self, buffer: Buffer) -> Span {
        let span = Span { buffer: self.all.len(), start: 0, bytes: buffer.bytes() };
        if buffer.is_own() {
            self.by_size.entry(span.bytes).or_default().push(span.buffer);
        }
        self.all.push(buffer);
        self.references.push(1);
        span
    }

    /// A buffer that is free, or else a new one.
    pub(super) fn allocate(&mut self, bytes: usize) -> Span {
        let mut alike = self.by_size.get(&bytes).into_iter().flatten();
        match alike.find(|&&buffer| self.references[buffer] == 0) {
            Some(&buffer) => self.share(Span { buffer, start: 0, bytes }),
            None => self.add(Buffer::Own(bytes)),
        }
    }

    pub(super) fn share(&mut self, span: Span) -> Span {
        self.references[span.buffer] += 1;
        span
    }

    pub(super) fn release<'a>(&mut self, spans: impl IntoIterator<Item = &'a Span>) {
        spans.into_iter().for_each(|span| self.references[span.buffer] -= 1);
    }

    /// Whether it is all of a buffer that may be written, and that nothing else refers to.
    pub(super) fn is_exclusive(&self, span: Span) -> bool {
        self.references[span.buffer] == 1
            && matches!(self.all[span.buffer], Buffer::Own(bytes) if bytes == span.bytes)
    }

    pub(super) fn own_bytes(&self) -> usize {
        self.by_size
            .iter()
            .map(|(bytes, buffers)| bytes.saturating_mul(buffers.len()))
            .fold(0, usize::saturating_add)
    }
}
