//! Where the kernels of one group go.

use rustc_hash::FxHashMap;
use stablehlo_ir::{ElementType, Literal, Module, Result, Value};

use super::elements::Elements;
use super::index::Index;
use super::memory::Stored;
use crate::Target;
use crate::kernel::Builder;
use crate::scalar::Element;
use crate::schedule::Recorder;

pub(crate) struct Launcher<'a> {
    pub(crate) module: &'a Module,
    pub(crate) target: &'a Target,
    pub(crate) inputs: FxHashMap<Value, Stored>,
    pub(crate) recorder: &'a mut Recorder,
    /// The group's source location and main op.
    pub(crate) label: String,
}

/// The values of a group that go to memory.
#[derive(Clone, Copy)]
pub(super) struct Outputs<'a>(pub(super) &'a [(Value, Stored)]);

impl Launcher<'_> {
    pub(super) fn launch(&mut self, write: impl for<'k> FnOnce(&Elements<'k>)) -> Result<()> {
        let builder = Builder::new(self.target);
        write(&Elements::new(&builder, self.module, &self.inputs));
        self.recorder.launch(builder.finish()?, &self.label);
        Ok(())
    }

    pub(super) fn temporary(&mut self, element: ElementType, count: usize) -> Stored {
        Stored { array: self.recorder.allocate(count * element.byte_width()), element, count }
    }

    /// Numbers in memory, through which launches that differ only in them share a kernel.
    pub(super) fn parameters(&mut self, numbers: &[u32]) -> Stored {
        let array = self.recorder.constant(Literal::vector(numbers));
        Stored { array, element: ElementType::U32, count: numbers.len() }
    }
}

impl Outputs<'_> {
    /// Stores every output at `index`, given the results of the main op there.
    pub(super) fn store<'k>(
        self,
        elements: &Elements<'k>,
        index: &Index,
        results: impl IntoIterator<Item = (Value, Element<'k>)>,
    ) {
        results.into_iter().for_each(|(value, element)| elements.set(value, index, element));
        self.0.iter().for_each(|&(value, stored)| stored.store(index, elements.get(value, index)));
    }
}
