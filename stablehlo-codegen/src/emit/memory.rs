//! Reads and writes the elements of arrays, of any width and any size.

use stablehlo_ir::ElementType;

use super::index::Index;
use crate::Target;
use crate::kernel::{Access, Address, Binding, Builder, Expression, Statement, Type, Word};
use crate::scalar::Element;
use crate::schedule::Array;

/// An array in the device's memory, laid out as in the host's.
#[derive(Clone, Copy)]
pub(crate) struct Stored {
    pub(crate) array: Array,
    pub(crate) element: ElementType,
    pub(crate) count: usize,
}

impl Stored {
    pub(crate) fn bytes(self) -> usize {
        self.count * self.element.byte_width()
    }

    pub(super) fn packing(self, target: &Target) -> usize {
        target.packing(self.element, self.bytes())
    }

    pub(super) fn load<'k>(self, builder: &'k Builder<'k>, index: &Index) -> Element<'k> {
        self.load_as(Access::Read, builder, index)
    }

    /// For an array that the kernel also writes.
    pub(super) fn load_current<'k>(self, builder: &'k Builder<'k>, index: &Index) -> Element<'k> {
        self.load_as(Access::Write, builder, index)
    }

    fn load_as<'k>(self, access: Access, builder: &'k Builder<'k>, index: &Index) -> Element<'k> {
        let read = |width, index: Index| {
            let value = match builder.target.bindings_for(self.bytes()) {
                1 => builder.load(self.address(builder, access, width, 0, &index)),
                _ => {
                    let word = builder.variable(builder.word(0).value);
                    self.at(builder, access, width, &index, &|address| {
                        builder.assign(word, builder.load(address))
                    });
                    builder.read(word)
                }
            };
            Word { builder, value }
        };
        match self.packing(builder.target) {
            1 => Element::from_words(
                self.element,
                &mut self.parts(index).map(|(width, at)| read(width, at)),
            ),
            _ => {
                let (word, shift) = self.within_word(builder, index);
                self.extract(read(4, word), shift)
            }
        }
    }

    /// Other invocations may store other elements of the same word, or the same value here.
    pub(super) fn store<'k>(self, index: &Index, element: Element<'k>) {
        let builder = element.bits.low.builder;
        if self.packing(builder.target) == 1 {
            for ((width, at), word) in self.parts(index).zip(element.words()) {
                self.at(builder, Access::Write, width, &at, &|to| {
                    builder.push(Statement::Store(to, word.value))
                });
            }
            return;
        }
        let (word, shift) = self.within_word(builder, index);
        self.at(builder, Access::Atomic, 4, &word, &|to| {
            builder.push(Statement::AtomicAnd(to, self.others(shift).value));
            builder.push(Statement::AtomicOr(to, (element.bits.low << shift).value));
        });
    }

    /// Writes all the elements of a packed word.
    pub(super) fn store_word(self, index: &Index, word: Word) {
        let builder = word.builder;
        self.at(builder, Access::Write, 4, index, &|to| {
            builder.push(Statement::Store(to, word.value))
        });
    }

    /// Changes an element of at most a word, which other invocations may change at the same time.
    pub(super) fn update_atomically<'k>(
        self,
        builder: &'k Builder<'k>,
        index: &Index,
        change: &dyn Fn(Element<'k>) -> Element<'k>,
    ) {
        let (word, shift) = self.within_word(builder, index);
        self.at(builder, Access::Atomic, 4, &word, &|address| {
            builder.until(|| {
                let old = Word { builder, value: builder.load(address) };
                let new = (old & self.others(shift))
                    | (change(self.extract(old, shift)).bits.low << shift);
                builder
                    .impure(Type::Bool, Expression::CompareExchange(address, old.value, new.value))
            });
        });
    }

    /// The width and the position of each access that makes an element which has whole ones.
    fn parts(self, index: &Index) -> impl Iterator<Item = (u8, Index)> {
        let (bytes, words) =
            (self.element.byte_width(), self.element.byte_width().div_ceil(4) as i64);
        (0..words).map(move |word| (bytes.min(4) as u8, index.clone() * words + word))
    }

    /// The word that has an element, and the element's first bit there.
    pub(super) fn within_word<'k>(
        self,
        builder: &'k Builder<'k>,
        index: &Index,
    ) -> (Index, Word<'k>) {
        let width = self.element.byte_width();
        let [word, place] = index.split([self.bytes().div_ceil(4), 4 / width]);
        (word, (place * (8 * width) as i64).to_word(builder))
    }

    fn mask(self) -> u32 {
        u32::MAX >> (32 - 8 * self.element.byte_width())
    }

    fn extract<'k>(self, word: Word<'k>, shift: Word<'k>) -> Element<'k> {
        Element { ty: self.element, bits: ((word >> shift) & self.mask()).into() }
    }

    /// The bits of a word that are not the element's.
    fn others(self, shift: Word<'_>) -> Word<'_> {
        (shift.builder.word(self.mask()) << shift) ^ u32::MAX
    }

    /// Calls `act` with the address of `index`, in whichever binding has it.
    fn at<'k>(
        self,
        builder: &'k Builder<'k>,
        access: Access,
        width: u8,
        index: &Index,
        act: &dyn Fn(Address),
    ) {
        let parts = builder.target.bindings_for(self.bytes());
        if parts == 1 {
            return act(self.address(builder, access, width, 0, index));
        }
        let [part, within] = index.split([parts, builder.target.part_bytes() / 4]);
        for candidate in 0..parts {
            let act = || act(self.address(builder, access, width, candidate, &within));
            part.to_word(builder).equals(candidate as u32).then(act);
        }
    }

    fn address<'k>(
        self,
        builder: &'k Builder<'k>,
        access: Access,
        width: u8,
        part: usize,
        index: &Index,
    ) -> Address {
        let (target, whole) = (builder.target, self.bytes().next_multiple_of(4));
        let offset = part * target.part_bytes();
        let size = if target.bindings_for(self.bytes()) == 1 {
            whole
        } else {
            (whole - offset).min(target.part_bytes())
        };
        let memory = builder.bind(Binding { argument: self.array.index(), offset, size, access });
        let (base, offset) = index.to_base_and_offset(builder);
        Address { memory, width, index: base.value, offset }
    }
}
