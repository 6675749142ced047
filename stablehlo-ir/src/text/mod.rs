//! StableHLO as text: MLIR's usual and generic forms.
//!
//! ```
//! let module = stablehlo_ir::text::parse(
//!     r#"func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
//!          %y = "stablehlo.negate"(%x) : (tensor<2xf32>) -> tensor<2xf32>  // The generic form.
//!          return %y : tensor<2xf32>
//!        }"#,
//! )?;
//! assert!(module.to_string().contains("%0 = stablehlo.negate %arg0 : tensor<2xf32>"));
//! # Ok::<(), stablehlo_ir::Error>(())
//! ```

mod parse;
mod print;
mod syntax;

pub use parse::parse;
pub(crate) use parse::parse_attribute;
pub use print::print_with_locations;
