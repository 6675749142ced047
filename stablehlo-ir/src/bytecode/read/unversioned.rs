//! Bytecode in the StableHLO, CHLO and func dialects themselves, rather than in VHLO.
//!
//! JAX 0.4.26 sends it, and every JAX answers with it when asked to partition a custom call. It
//! has no version, so where its form has grown, the number of fields tells which one this is.

use super::cursor::{Cursor, corrupt};
use super::decoder::{Decoder, unknown_code};
use crate::attribute::Attribute;
use crate::bytecode::codes::dialect::STABLEHLO;
use crate::bytecode::codes::{stablehlo_attribute as code, structure};
use crate::enum_case::EnumCase;
use crate::error::{Error, Result};
use crate::op::generic::{self, RESULT_ACCURACY};
use crate::op::{OpInfo, Revision};

/// The names of an op's properties in the order in which they are stored, and whether each may be
/// absent.
pub type Properties = Vec<(&'static str, bool)>;

/// The properties of the op `name`, of which `stored` has one number for each.
pub fn properties(name: &str, mut stored: Cursor) -> Result<Properties> {
    let mut numbers = Vec::new();
    while !stored.is_empty() {
        numbers.push(stored.varint()?);
    }
    // Each list is a later form of the one before. A `?` marks what may be absent.
    let forms: &[&'static str] = match name {
        structure::UNVERSIONED_FUNCTION => &[
            "arg_attrs? function_type res_attrs? sym_name sym_visibility?",
            "arg_attrs? function_type no_inline? res_attrs? sym_name sym_visibility?",
        ],
        "func.call" => &["callee", "callee no_inline?", "arg_attrs? callee no_inline? res_attrs?"],
        "chlo.constant" | "chlo.constant_like" => &["value"],
        "chlo.top_k" => &["k", "is_stable? k"],
        _ if name.starts_with("chlo.broadcast_") => &["broadcast_dimensions?"],
        _ => &[],
    };
    let marked = |word: &'static str| (word.trim_end_matches('?'), word.ends_with('?'));
    let listed = forms.iter().map(|form| form.split(' ').map(marked).collect());
    let info = OpInfo::find(name).into_iter();
    let derived =
        info.flat_map(|info| info.revisions.iter().map(|revision| of_revision(info, revision)));
    // A newer form may end with properties that are absent here.
    let fits = |form: &Properties| {
        numbers.get(form.len()..).is_some_and(|rest| rest.iter().all(|&x| x == 0))
    };
    listed.chain(derived).filter(fits).max_by_key(Vec::len).ok_or_else(|| {
        Error::unsupported(format!(
            "{name} has attributes in a form that is not known; send VHLO or text"
        ))
    })
}

fn of_revision(info: &OpInfo, revision: &Revision) -> Properties {
    let fields = info.fields.iter().filter(|field| !revision.lacks.contains(&field.name));
    let properties = fields.map(|field| match (field.record, info.name, field.name) {
        (Some(_), "stablehlo.recv" | "stablehlo.send", _) => ("channel_handle", false),
        (Some(record), ..) => (record.attribute, record.is_optional),
        (None, _, "slice_sizes") => (field.name, false),
        (None, ..) => (field.name, field.is_optional),
    });
    let mut properties: Properties =
        properties.chain(revision.has_accuracy.then_some((RESULT_ACCURACY, true))).collect();
    properties.sort_unstable();
    properties.dedup();
    properties
}

/// The fields of a record. Brackets mark a list, and a `+` one that older versions lack.
fn record_fields(code: u64) -> Option<(&'static str, &'static str)> {
    Some(match code {
        code::CHANNEL => ("channel_handle", "handle type"),
        code::CONVOLUTION => (
            "conv",
            "input_batch_dimension input_feature_dimension input_spatial_dimensions[] \
             kernel_input_feature_dimension kernel_output_feature_dimension \
             kernel_spatial_dimensions[] output_batch_dimension output_feature_dimension \
             output_spatial_dimensions[]",
        ),
        code::DOT => (
            "dot",
            "lhs_batching_dimensions[] rhs_batching_dimensions[] lhs_contracting_dimensions[] \
             rhs_contracting_dimensions[]",
        ),
        code::GATHER => (
            "gather",
            "offset_dims[] collapsed_slice_dims[] +operand_batching_dims[] \
             +start_indices_batching_dims[] start_index_map[] index_vector_dim",
        ),
        code::SCATTER => (
            "scatter",
            "update_window_dims[] inserted_window_dims[] +input_batching_dims[] \
             +scatter_indices_batching_dims[] scatter_dims_to_operand_dims[] index_vector_dim",
        ),
        code::ALIAS => {
            ("output_operand_alias", "output_tuple_indices[] operand_index operand_tuple_indices[]")
        }
        _ => return None,
    })
}

fn record<'f>(
    name: &str,
    fields: impl Iterator<Item = &'f str>,
    mut data: Cursor,
) -> Result<Attribute> {
    let mut values = Vec::new();
    for field in fields {
        values.push(match field.trim_start_matches('+').strip_suffix("[]") {
            Some(list) => (list, Attribute::array(data.list(Cursor::signed)?)),
            None => (field, data.signed()?.into()),
        });
    }
    if !data.is_empty() {
        return Err(corrupt(format_args!("#stablehlo.{name} has too many fields")));
    }
    Ok(Attribute::record(&format!("stablehlo.{name}"), values))
}

impl Decoder<'_, '_> {
    pub(super) fn stablehlo_attribute(
        &mut self,
        code: u64,
        data: &mut Cursor,
    ) -> Result<Attribute> {
        if let Some((name, fields)) = record_fields(code) {
            let older = fields.split(' ').filter(|field| !field.starts_with('+'));
            return record(name, fields.split(' '), *data).or_else(|_| record(name, older, *data));
        }
        let kind = match code {
            code::DIRECTION => "comparison_direction",
            code::COMPARISON => "comparison_type",
            code::FFT => "fft_type",
            code::PRECISION => "precision",
            code::GENERATOR => "rng_algorithm",
            code::DISTRIBUTION => "rng_distribution",
            code::TRANSPOSE => "transpose",
            code::ACCURACY_MODE => "result_accuracy_mode",
            code::MESH_AXES => {
                return Ok(Attribute::MeshAxes(self.stablehlo_mesh_axes(data)?.into()));
            }
            code::ALGORITHM => return self.dot_algorithm(data),
            code::ACCURACY => {
                let [atol, rtol] =
                    [data.signed()?, data.signed()?].map(|x| f64::from_bits(x as u64));
                return Ok(generic::accuracy(
                    atol,
                    rtol,
                    data.signed()?,
                    self.next_attribute(data)?,
                ));
            }
            _ => return Err(unknown_code("attribute", STABLEHLO, code)),
        };
        let number = data.varint()?;
        let case = EnumCase::all().find(|case| case.kind() == kind && case.codes().1 == number);
        case.map(Attribute::Enum).ok_or_else(|| unknown_code("enum case", STABLEHLO, number))
    }

    fn dot_algorithm(&mut self, data: &mut Cursor) -> Result<Attribute> {
        let fields = [
            ("lhs_precision_type", self.next_type(data)?.into()),
            ("rhs_precision_type", self.next_type(data)?.into()),
            ("accumulation_type", self.next_type(data)?.into()),
            ("lhs_component_count", data.signed()?.into()),
            ("rhs_component_count", data.signed()?.into()),
            ("num_primitive_operations", data.signed()?.into()),
            ("allow_imprecise_accumulation", (data.byte()? != 0).into()),
        ];
        Ok(Attribute::record("stablehlo.dot_algorithm", fields))
    }
}
