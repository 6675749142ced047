//! Attributes and constants.

use std::fmt::{self, Display, Formatter};

use crate::attribute::{Attribute, Attributes};
use crate::display::{joined, quoted, symbol};
use crate::element_type::{ElementKind, ElementType};
use crate::literal::Literal;
use crate::narrow_float::NarrowFloat;
use crate::sdy::{AxisRef, MeshAxes, MeshRef};
use crate::text::parse::number_bits;
use crate::text::syntax::{CONVOLUTION_LAYOUTS, ConvolutionLayout, is_word_byte};
use crate::types::Type;

/// A constant with more elements than this is written as a string of hexadecimal bytes.
const LONGEST_LIST: usize = 100;

/// The fields of records, where MLIR insists on an order.
const FIELD_ORDER: &[&str] = &[
    "lhs_precision_type",
    "rhs_precision_type",
    "accumulation_type",
    "lhs_component_count",
    "rhs_component_count",
    "num_primitive_operations",
    "allow_imprecise_accumulation",
    "output_tuple_indices",
    "operand_index",
    "operand_tuple_indices",
    "atol",
    "rtol",
    "ulps",
    "mode",
];

/// As it is written in StableHLO text.
impl Display for Attribute {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unit => f.write_str("unit"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Integer(value, ty @ Type::Scalar(ElementType::U64)) => {
                write!(f, "{} : {ty}", *value as u64)
            }
            Self::Integer(value, ty) => write!(f, "{value} : {ty}"),
            Self::Float(bits, element) => write!(f, "{} : {element}", real(*bits, *element)),
            Self::String(text) => write!(f, "{}", quoted(&**text)),
            Self::Bytes(bytes) => write!(f, "{}", quoted(bytes)),
            Self::Symbol(name) => write!(f, "{}", symbol(name)),
            Self::Type(ty) => write!(f, "{ty}"),
            Self::Array(items) => write!(f, "[{}]", joined(items.iter(), ", ")),
            Self::Dictionary(entries) => write!(f, "{}", dictionary(entries)),
            Self::Literal(literal) => write!(f, "{literal}"),
            Self::DenseArray(literal) => {
                let ty = literal.ty().element();
                let items = literal.elements().map(|bytes| element(bytes, ty));
                let colon = if items.len() == 0 { "" } else { ": " };
                write!(f, "array<{ty}{colon}{}>", joined(items, ", "))
            }
            Self::Enum(case) if case.kind() == "result_accuracy_mode" => {
                write!(f, "#stablehlo.{}<{}>", case.kind(), case.name())
            }
            Self::Enum(case) => write!(f, "#stablehlo<{} {}>", case.kind(), case.name()),
            Self::Record(name, entries) => match (&**name, convolution_dimensions(entries)) {
                ("stablehlo.conv", Some(layouts)) => write!(f, "#{name}<{layouts}>"),
                ("stablehlo.conv", None) => write!(f, "#{name}<raw {}>", fields(entries)),
                _ => write!(f, "#{name}<{}>", fields(entries)),
            },
            Self::MeshAxes(axes) => write_mesh_axes(f, axes),
            Self::Sdy(attribute) => write!(f, "{attribute}"),
            Self::Opaque(text) => f.write_str(text),
        }
    }
}

/// As it is written in StableHLO text: `dense<[1, 2]> : tensor<2xi32>`.
impl Display for Literal {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let ty = self.ty();
        f.write_str("dense<")?;
        if self.is_splat() {
            write!(f, "{}", element(self.bytes(), ty.element()))?;
        } else if ty.element_count() > LONGEST_LIST && ty.element().bit_width() >= 8 {
            f.write_str("\"0x")?;
            self.bytes().iter().try_for_each(|byte| write!(f, "{byte:02X}"))?;
            f.write_str("\"")?;
        } else {
            write_nested(f, self)?;
        }
        write!(f, "> : {}", self.written_type())
    }
}

fn write_nested(f: &mut Formatter<'_>, literal: &Literal) -> fmt::Result {
    let ty = literal.ty();
    // The number of lists that start at this element, which is also how many end before it.
    let lists_at = |index: usize| {
        let sizes = ty.dims().iter().rev().scan(1, |size, dim| {
            *size *= dim;
            Some(*size)
        });
        sizes.take_while(|&size| index.is_multiple_of(size)).count()
    };
    for (index, bytes) in literal.elements().enumerate() {
        let (open, close) = ("[".repeat(lists_at(index)), "]".repeat(lists_at(index + 1)));
        let comma = if index == 0 { "" } else { ", " };
        write!(f, "{comma}{open}{}{close}", element(bytes, ty.element()))?;
    }
    Ok(())
}

fn element(bytes: &[u8], ty: ElementType) -> impl Display {
    let part = move |bytes: &[u8]| {
        real(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)), ty.real())
    };
    fmt::from_fn(move |f| match ty.kind() {
        ElementKind::Complex => {
            let (re, im) = bytes.split_at(bytes.len() / 2);
            write!(f, "({},{})", part(re), part(im))
        }
        _ => f.write_str(&part(bytes)),
    })
}

fn real(bits: u64, ty: ElementType) -> String {
    match ty.kind() {
        ElementKind::Bool => (bits != 0).to_string(),
        ElementKind::Signed => {
            let spare_bits = 64 - ty.bit_width();
            ((bits as i64) << spare_bits >> spare_bits).to_string()
        }
        ElementKind::Unsigned => bits.to_string(),
        ElementKind::Float | ElementKind::Complex => {
            decimal(bits, ty).unwrap_or_else(|| format!("0x{bits:00$X}", 2 * ty.byte_width()))
        }
    }
}

/// A short decimal that reads back as these bits. MLIR needs it to have a point.
fn decimal(bits: u64, ty: ElementType) -> Option<String> {
    let mut text = match NarrowFloat::of(ty) {
        Some(format) => format!("{:?}", format.decode(bits as u16) as f32),
        None if ty == ElementType::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        None => format!("{:?}", f64::from_bits(bits)),
    };
    if !text.contains('.') {
        // Infinities and NaNs have no exponent either.
        text.insert_str(text.find('e')?, ".0");
    }
    (number_bits(&text, ty) == Some(bits)).then_some(text)
}

fn key(name: &str) -> String {
    let is_bare = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.bytes().all(is_word_byte);
    if is_bare { name.to_owned() } else { quoted(name).to_string() }
}

/// `{name = value, flag}`.
pub(super) fn dictionary(entries: &Attributes) -> impl Display {
    let entries = entries.iter().map(|(name, value)| {
        fmt::from_fn(move |f| match value {
            Attribute::Unit => f.write_str(&key(name)),
            _ => write!(f, "{} = {value}", key(name)),
        })
    });
    fmt::from_fn(move |f| write!(f, "{{{}}}", joined(entries.clone(), ", ")))
}

/// The inside of a record.
pub(super) fn fields(entries: &Attributes) -> String {
    let mut entries: Vec<_> = entries.iter().collect();
    entries.sort_by_key(|(name, _)| FIELD_ORDER.iter().position(|field| field == name));
    let fields = entries.iter().map(|(name, value)| format!("{} = {}", key(name), untyped(value)));
    joined(fields, ", ").to_string()
}

/// An attribute where its type is implied.
pub(super) fn untyped(attribute: &Attribute) -> String {
    match (attribute, attribute.to_integers()) {
        (Attribute::Integer(value, _), _) => value.to_string(),
        (Attribute::Float(bits, element), _) => real(*bits, *element),
        (Attribute::Array(_) | Attribute::DenseArray(_), Some(values)) => format!("{values:?}"),
        _ => attribute.to_string(),
    }
}

/// `[b, 0, f]x[0, i, o]->[b, 0, f]`, if each tensor's dimensions are named once each.
fn convolution_dimensions(fields: &Attributes) -> Option<String> {
    let labels = |layout: &ConvolutionLayout| {
        let spatial =
            fields.get(layout.spatial).map_or(Some(Vec::new()), Attribute::to_integers)?;
        let mut labels: Vec<_> =
            spatial.into_iter().zip((0..).map(|n: usize| n.to_string())).collect();
        for (letter, field) in layout.lettered {
            labels.push((fields.get(field)?.as_i64()?, letter.to_owned()));
        }
        labels.sort();
        let is_permutation = labels.iter().zip(0..).all(|((dim, _), position)| *dim == position);
        let labels = joined(labels.iter().map(|(_, label)| label), ", ");
        is_permutation.then(|| format!("{}[{labels}]", layout.prefix))
    };
    CONVOLUTION_LAYOUTS.iter().map(labels).collect()
}

fn write_mesh_axes(f: &mut Formatter<'_>, MeshAxes { mesh, axes }: &MeshAxes) -> fmt::Result {
    let axis = |axis: &AxisRef| {
        let part = axis.sub_axis.map(|(outer, size)| format!(", sub_axis_info = ({outer}){size}"));
        format!("#stablehlo.axis_ref<name = {}{}>", quoted(&*axis.name), part.unwrap_or_default())
    };
    let prefix = if matches!(mesh, MeshRef::Inline(_)) { "#sdy." } else { "" };
    let axes = joined(axes.iter().map(axis), ", ");
    write!(f, "#stablehlo.replica_group_mesh_axes<mesh = {prefix}{mesh}, axes = [{axes}]>")
}
