//! Turns the raw ops of a function into regions of a module.

use super::cursor::corrupt;
use super::declarations::{Indices, Unknown};
use super::decoder::Decoder;
use super::tree::{RawOp, RawRegion};
use crate::attribute::Attributes;
use crate::builder::Builder;
use crate::bytecode::codes::structure;
use crate::bytecode::vhlo_ops;
use crate::error::{Error, Result};
use crate::location::Location;
use crate::module::{Module, RegionId, Value};
use crate::op::Op;

/// The values that one region has defined so far, which are numbered from `first`.
struct Frame {
    first: usize,
    reserved: usize,
    values: Vec<Value>,
}

pub struct BodyReader<'r, 'c, 'a> {
    decoder: &'r mut Decoder<'c, 'a>,
    module: &'r mut Module,
    /// The regions that are open, from the nearest isolated one inwards.
    frames: Vec<Frame>,
}

impl<'r, 'c, 'a> BodyReader<'r, 'c, 'a> {
    pub fn new(decoder: &'r mut Decoder<'c, 'a>, module: &'r mut Module) -> Self {
        Self { decoder, module, frames: Vec::new() }
    }

    pub fn region(&mut self, raw: &RawRegion) -> Result<RegionId> {
        let region = self.module.add_region(self.decoder.types(&raw.param_types)?);
        let first =
            self.frames.last().map_or(0, |outer| outer.first.saturating_add(outer.reserved));
        self.frames.push(Frame {
            first,
            reserved: raw.value_count,
            values: self.module[region].params().to_vec(),
        });
        let Some((last, ops)) = raw.ops.split_last().filter(|(last, _)| is_return(last)) else {
            return Err(Error::invalid("a region does not end with a return"));
        };
        for op in ops {
            let location = self.decoder.location(op.location)?;
            let name = vhlo_ops::find(&op.name.name)
                .map_or(op.name.name.as_str(), |encoded| encoded.info.name);
            let results = self
                .operation(region, op, &location)
                .map_err(|error| error.in_op(name).at(&location))?;
            self.frames.last_mut().expect("the region's frame is open").values.extend(results);
        }
        let (results, location) = (self.operands(last)?, self.decoder.location(last.location)?);
        let mut builder = Builder::new(self.module, region);
        builder.set_location(location);
        builder.finish(results);
        self.frames.pop();
        Ok(region)
    }

    fn operation(
        &mut self,
        region: RegionId,
        raw: &RawOp,
        location: &Location,
    ) -> Result<Vec<Value>> {
        let operands = self.operands(raw)?;
        if is_return(raw) {
            return Err(Error::invalid("a return is not last in its region"));
        }
        // Casts only convert between VHLO's and the builtin spelling of one type.
        if raw.name.name == structure::CAST && operands.len() == raw.result_types.len() {
            return Ok(operands);
        }
        let (op, attributes) = self.op(raw)?;
        let outer_frames = raw.is_isolated.then(|| std::mem::take(&mut self.frames));
        let regions: Vec<_> =
            raw.regions.iter().map(|body| self.region(body)).collect::<Result<_>>()?;
        if let Some(frames) = outer_frames {
            self.frames = frames;
        }
        let result_types = self.decoder.types(&raw.result_types)?;
        let mut builder = Builder::new(self.module, region);
        builder.set_location(location.clone());
        let id = builder.push(op, &operands, &regions, result_types);
        *self.module[id].attributes_mut() = attributes;
        Ok(self.module[id].results().to_vec())
    }

    fn op(&mut self, raw: &RawOp) -> Result<(Op, Attributes)> {
        let name = raw.name.name.as_str();
        if ["chlo.", "func.", "stablehlo."].iter().any(|dialect| name.starts_with(dialect)) {
            let indices = self.decoder.unversioned_indices(raw)?;
            let mut attributes = self.attributes(indices)?;
            return Ok((Op::from_attributes(name, &mut attributes)?, attributes));
        }
        let Some(encoded) = vhlo_ops::find(name) else {
            return Ok((Op::Opaque(raw.name.name.clone()), self.decoder.opaque_attributes(raw)?));
        };
        let indices = self.decoder.indices(raw, &encoded.properties)?;
        let mut attributes = self.attributes(indices)?;
        Ok((encoded.info.take_op(&mut attributes)?, attributes))
    }

    fn attributes(&mut self, indices: Indices) -> Result<Attributes> {
        match indices.as_slice() {
            // A large constant may be repeated any number of times.
            [(name, _)] if &**name == "value" => {
                self.decoder.shared(|decoder| decoder.decode_all(indices, Unknown::Refuse))
            }
            _ => self.decoder.decode_all(indices, Unknown::Refuse),
        }
    }

    fn operands(&self, raw: &RawOp) -> Result<Vec<Value>> {
        let value = |&number: &usize| {
            let frame = self.frames.iter().rev().find(|frame| frame.first <= number);
            let value = frame.and_then(|frame| frame.values.get(number - frame.first));
            value.copied().ok_or_else(|| corrupt("a value is used before it is defined"))
        };
        raw.operands.iter().map(value).collect()
    }
}

fn is_return(op: &RawOp) -> bool {
    matches!(
        op.name.name.as_str(),
        structure::RETURN | structure::SDY_RETURN | "func.return" | "stablehlo.return"
    )
}
