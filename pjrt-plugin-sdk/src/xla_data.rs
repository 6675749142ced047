//! XLA's own encodings of element types, shapes and shardings, which some extensions use.

use prost::Message;
use stablehlo_ir::{ElementType, Sharding, TensorType};

use crate::{Error, Result};

pub(crate) const TOKEN_TYPE: i32 = 17;
const TUPLE_TYPE: i32 = 13;

/// The number of a `PrimitiveType`.
pub(crate) fn primitive_type(element: ElementType) -> Result<i32> {
    use ElementType::*;
    #[rustfmt::skip]
    let numbers = [
        (Bool, 1), (I8, 2), (I16, 3), (I32, 4), (I64, 5), (U8, 6), (U16, 7), (U32, 8), (U64, 9),
        (F16, 10), (F32, 11), (F64, 12), (C64, 15), (BF16, 16), (C128, 18), (F8E5M2, 19),
        (F8E4M3FN, 20), (I4, 21), (U4, 22), (F8E4M3B11FNUZ, 23), (F8E5M2FNUZ, 24),
        (F8E4M3FNUZ, 25), (I2, 26), (U2, 27), (F8E4M3, 28), (F8E3M4, 29), (F4E2M1FN, 32),
        (F8E8M0FNU, 33),
    ];
    let found = numbers.into_iter().find(|&(known, _)| known == element);
    let unknown = || Error::unimplemented(format_args!("XLA has no element type {element}"));
    found.map(|(_, number)| number).ok_or_else(unknown)
}

#[derive(Message)]
pub(crate) struct ShapeProto {
    #[prost(int32, tag = 2)]
    element_type: i32,
    #[prost(int64, repeated, tag = 3)]
    dimensions: Vec<i64>,
    #[prost(message, repeated, tag = 4)]
    tuple_shapes: Vec<ShapeProto>,
}

impl ShapeProto {
    pub(crate) fn of(ty: &TensorType) -> Result<Self> {
        let (element_type, dimensions) = (primitive_type(ty.element())?, numbers(ty.dims()));
        Ok(Self { element_type, dimensions, tuple_shapes: Vec::new() })
    }

    pub(crate) fn tuple(tuple_shapes: Vec<Self>) -> Self {
        Self { element_type: TUPLE_TYPE, dimensions: Vec::new(), tuple_shapes }
    }
}

const REPLICATED: i32 = 0;
const MAXIMAL: i32 = 1;
const TUPLE: i32 = 2;
const TILED: i32 = 3;
const UNREDUCED: i32 = 6;

#[derive(Message)]
pub(crate) struct OpSharding {
    #[prost(int32, tag = 1)]
    kind: i32,
    #[prost(int64, repeated, tag = 3)]
    tiles: Vec<i64>,
    #[prost(int64, repeated, tag = 4)]
    partitions: Vec<i64>,
    #[prost(message, repeated, tag = 5)]
    elements: Vec<OpSharding>,
    #[prost(bool, tag = 6)]
    last_dimension_replicates: bool,
    #[prost(int32, repeated, tag = 8)]
    last_dimensions: Vec<i32>,
    #[prost(int64, repeated, tag = 9)]
    iota_shape: Vec<i64>,
    #[prost(int32, repeated, tag = 10)]
    iota_permutation: Vec<i32>,
}

impl OpSharding {
    pub(crate) fn of(sharding: &Sharding) -> Self {
        let mut message = Self::default();
        match sharding {
            Sharding::Maximal(partition) => {
                (message.kind, message.tiles, message.partitions) =
                    (MAXIMAL, vec![1], numbers(&[*partition]));
            }
            Sharding::Tiled(tiling) => {
                message.kind = TILED;
                message.tiles = numbers(&tiling.assignment_dims());
                message.partitions = numbers(tiling.partitions());
                match (tiling.unreduced() > 1, tiling.replication() > 1) {
                    (false, replicates) => message.last_dimension_replicates = replicates,
                    (true, false) => message.last_dimensions = vec![UNREDUCED],
                    (true, true) => message.last_dimensions = vec![UNREDUCED, REPLICATED],
                }
            }
            _ => message.kind = REPLICATED,
        }
        message
    }

    pub(crate) fn tuple(elements: Vec<Self>) -> Self {
        Self { kind: TUPLE, elements, ..Self::default() }
    }

    /// The shardings in a serialized message: those of a tuple, or else one.
    pub(crate) fn parse(bytes: &[u8]) -> Result<Vec<Sharding>> {
        let message = Self::decode(bytes).map_err(Error::invalid_argument)?;
        let each = if message.kind == TUPLE { message.elements } else { vec![message] };
        each.iter().map(|one| Ok(one.text()?.parse()?)).collect()
    }

    /// In XLA's notation, whose parser checks it.
    fn text(&self) -> Result<String> {
        let devices = match (&self.iota_shape, &self.iota_permutation) {
            (shape, _) if shape.is_empty() => listed(&self.partitions),
            (shape, order) => format!("<={shape:?}T({})", listed(order)),
        };
        let subgroups = match self.last_dimensions[..] {
            [] if self.last_dimension_replicates => " last_tile_dim_replicate",
            [] => "",
            [REPLICATED] => " last_tile_dim_replicate",
            _ => return Err(Error::unimplemented("the sharding is partly manual or unreduced")),
        };
        match self.kind {
            REPLICATED => Ok("{replicated}".to_owned()),
            MAXIMAL => Ok(format!("{{maximal device={devices}}}")),
            TILED => Ok(format!("{{devices={:?}{devices}{subgroups}}}", self.tiles)),
            kind => Err(Error::unimplemented(format_args!("a sharding is of the kind {kind}"))),
        }
    }
}

fn numbers(list: &[usize]) -> Vec<i64> {
    list.iter().map(|&number| number as i64).collect()
}

fn listed(numbers: &[impl ToString]) -> String {
    numbers.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
}
