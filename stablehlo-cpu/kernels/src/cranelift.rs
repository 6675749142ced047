//! What the generators of vector code and of scalar code both need from Cranelift.

use cranelift_codegen::Context;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{Function, InstBuilder, Value};
use cranelift_codegen::isa::{OwnedTargetIsa, TargetFrontendConfig};
pub use cranelift_codegen::settings::OptLevel;
use cranelift_codegen::settings::{self, Configurable};

use crate::elementwise::Primitive::{self, *};
use crate::elementwise::Rounding;

/// Compiles functions for this CPU.
pub struct Compiler(OwnedTargetIsa);

impl Compiler {
    /// `None` if Cranelift does not know this CPU.
    pub fn new(level: OptLevel) -> Option<Self> {
        let mut flags = settings::builder();
        flags.set("opt_level", &level.to_string()).ok()?;
        flags.set("enable_verifier", &cfg!(debug_assertions).to_string()).ok()?;
        flags.enable("enable_probestack").ok()?;
        flags.set("probestack_strategy", "inline").ok()?;
        cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok().map(Self)
    }

    /// Its type of pointers and its calling convention.
    pub fn target(&self) -> TargetFrontendConfig {
        self.0.frontend_config()
    }

    /// `None` if the code needs library calls, as an old CPU does for some ops: nothing links them.
    pub fn compile(&self, function: Function) -> Option<Vec<u8>> {
        let mut context = Context::for_function(function);
        let compiled = context.compile(&*self.0, &mut Default::default());
        debug_assert!(compiled.is_ok(), "{compiled:?}");
        Some(compiled.ok().filter(|code| code.buffer.relocs().is_empty())?.code_buffer().to_vec())
    }
}

/// Adds a primitive that is the same one instruction on scalars and on vectors, if it is one.
pub fn lone_instruction<'f>(
    ins: impl InstBuilder<'f>,
    primitive: Primitive,
    x: &[Value],
) -> Option<Value> {
    let (a, b) = (x[0], x[x.len() - 1]);
    Some(match primitive {
        And => ins.band(a, b),
        Or => ins.bor(a, b),
        Xor => ins.bxor(a, b),

        Add => ins.iadd(a, b),
        Subtract => ins.isub(a, b),
        Multiply => ins.imul(a, b),
        Equals => ins.icmp(IntCC::Equal, a, b),
        Less(true) => ins.icmp(IntCC::SignedLessThan, a, b),
        Less(false) => ins.icmp(IntCC::UnsignedLessThan, a, b),
        Minimum(true) => ins.smin(a, b),
        Minimum(false) => ins.umin(a, b),
        Maximum(true) => ins.smax(a, b),
        Maximum(false) => ins.umax(a, b),

        FloatAdd => ins.fadd(a, b),
        FloatSubtract => ins.fsub(a, b),
        FloatMultiply => ins.fmul(a, b),
        FloatDivide => ins.fdiv(a, b),
        Fused => ins.fma(a, x[1], b),
        Root => ins.sqrt(a),
        Rounded(Rounding::NearestEven) => ins.nearest(a),
        Rounded(Rounding::Down) => ins.floor(a),
        Rounded(Rounding::Up) => ins.ceil(a),
        Rounded(Rounding::TowardZero) => ins.trunc(a),
        FloatEquals => ins.fcmp(FloatCC::Equal, a, b),
        FloatLess => ins.fcmp(FloatCC::LessThan, a, b),
        FloatAtMost => ins.fcmp(FloatCC::LessThanOrEqual, a, b),
        _ => return None,
    })
}
