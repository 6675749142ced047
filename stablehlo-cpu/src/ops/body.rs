//! The region of a reduction, sort or scatter, as a function of single elements.

use crate::error::Result;
use crate::scalar::{Bits, Elementwise, ScalarProgram, read_bits, write_bits};
use crate::tensor::Tensor;

/// Runs a region that is not a [`ScalarProgram`], from arguments to results.
type General<'a> = Box<dyn FnMut(&[Bits], &mut [Bits]) -> Result<()> + 'a>;

enum Code<'a> {
    Scalar(&'a ScalarProgram),
    General(General<'a>),
}

/// A region with room for its arguments and results, so that calling it allocates nothing.
pub(crate) struct Body<'a> {
    code: Code<'a>,
    /// The arguments, followed by whatever else the code keeps.
    registers: Vec<Bits>,
    results: Vec<Bits>,
    /// The region's only op, if it applies one to its two arguments.
    lone_op: Option<&'a dyn Elementwise>,
}

impl<'a> Body<'a> {
    pub(crate) fn scalar(program: &'a ScalarProgram, captures: impl Iterator<Item = Bits>) -> Self {
        Self {
            code: Code::Scalar(program),
            registers: program.registers(captures),
            results: vec![0; program.results().len()],
            lone_op: program.lone_op(),
        }
    }

    pub(crate) fn general(arguments: usize, results: usize, run: General<'a>) -> Self {
        let (registers, results) = (vec![0; arguments], vec![0; results]);
        Self { code: Code::General(run), registers, results, lone_op: None }
    }

    pub(super) fn program(&self) -> Option<&'a ScalarProgram> {
        match self.code {
            Code::Scalar(program) => Some(program),
            Code::General(_) => None,
        }
    }

    /// The addition, if the region is nothing but a floating-point one.
    pub(super) fn float_sum(&self) -> Option<&'a dyn Elementwise> {
        self.lone_op.filter(|_| self.program().is_some_and(ScalarProgram::is_float_sum))
    }

    pub(super) fn lone_op(&self) -> Option<&'a dyn Elementwise> {
        self.lone_op
    }

    /// The arguments come first; a call leaves them as they are.
    pub(super) fn registers(&mut self) -> &mut [Bits] {
        &mut self.registers
    }

    pub(super) fn call(&mut self) -> Result<&[Bits]> {
        match &mut self.code {
            Code::Scalar(program) => {
                program.run(&mut self.registers);
                for (result, &register) in self.results.iter_mut().zip(program.results()) {
                    *result = self.registers[register];
                }
            }
            Code::General(run) => run(&self.registers, &mut self.results)?,
        }
        Ok(&self.results)
    }

    /// Calls a region that has two arguments and one result.
    pub(super) fn call_pair(&mut self, first: Bits, second: Bits) -> Result<Bits> {
        self.registers[..2].copy_from_slice(&[first, second]);
        Ok(self.call()?[0])
    }

    /// Sets the accumulators of a reduction, which are the first half of the arguments.
    #[inline]
    pub(super) fn start(&mut self, from: &Columns, index: usize) {
        from.read(index, &mut self.registers);
    }

    /// Folds one element of each input into the accumulators.
    #[inline]
    pub(super) fn accumulate(&mut self, from: &Columns, index: usize) -> Result<()> {
        if let Some(op) = self.lone_op {
            self.registers[0] = op.apply(&[self.registers[0], from.first(index), 0]);
            return Ok(());
        }
        let count = self.results.len();
        from.read(index, &mut self.registers[count..]);
        self.call()?;
        self.registers[..count].copy_from_slice(&self.results);
        Ok(())
    }
}

/// Tensors of one shape, read an element of each at a time.
pub(super) struct Columns<'a>(Vec<(&'a [u8], usize)>);

impl<'a> Columns<'a> {
    pub(super) fn new(tensors: &'a [Tensor]) -> Self {
        Self(tensors.iter().map(|t| (t.bytes(), t.element().byte_width())).collect())
    }

    #[inline]
    pub(super) fn first(&self, index: usize) -> Bits {
        read_bits(self.0[0].0, self.0[0].1, index)
    }

    #[inline]
    pub(super) fn at(&self, index: usize) -> impl Iterator<Item = Bits> {
        self.0.iter().map(move |&(bytes, width)| read_bits(bytes, width, index))
    }

    #[inline]
    pub(super) fn read(&self, index: usize, into: &mut [Bits]) {
        into.iter_mut().zip(self.at(index)).for_each(|(slot, bits)| *slot = bits);
    }
}

/// As [`Columns`], to write.
pub(super) struct ColumnsMut<'a>(Vec<(&'a mut [u8], usize)>);

impl<'a> ColumnsMut<'a> {
    pub(super) fn new(tensors: &'a mut [Tensor]) -> Result<Self> {
        let columns = tensors.iter_mut().map(|tensor| {
            let width = tensor.element().byte_width();
            Ok((tensor.bytes_mut()?, width))
        });
        Ok(Self(columns.collect::<Result<_>>()?))
    }

    #[inline]
    pub(super) fn read(&self, index: usize, into: &mut [Bits]) {
        for (slot, (bytes, width)) in into.iter_mut().zip(&self.0) {
            *slot = read_bits(bytes, *width, index);
        }
    }

    #[inline]
    pub(super) fn write(&mut self, index: usize, from: &[Bits]) {
        for (&bits, (bytes, width)) in from.iter().zip(&mut self.0) {
            write_bits(bytes, *width, index, bits);
        }
    }
}
