//! A driver that claims ops for its library.

use std::sync::Arc;

use parking_lot::Mutex;
use pjrt_kernel_backend::codegen::Target;
use pjrt_kernel_backend::codegen::kernel::Kernel;
use pjrt_kernel_backend::codegen::render::{Dialect, OPENCL_C};
use pjrt_kernel_backend::codegen::schedule::LibraryCall;
use pjrt_kernel_backend::{Driver, Plugin};
use pjrt_plugin_sdk::ir::{Module, Op, Operation};
use pjrt_plugin_sdk::{
    Argument, Buffer, Client, CreateOptions, ElementType, Error, Executable, HostArray,
    HostDestination, Launch, LaunchContext, MemoryKind, NamedValues, Placement, Program, Result,
    TensorType,
};

/// It can build no kernel, so a right result comes from its library.
struct LibraryOnly;

impl Driver for LibraryOnly {
    type Memory = Mutex<Vec<u8>>;
    type Program = ();
    type Fence = ();

    const PLATFORM: &str = "library";
    const DIALECT: Dialect = OPENCL_C;

    fn open(_: &CreateOptions) -> Result<Vec<Self>> {
        Ok(vec![Self])
    }

    fn name(&self) -> String {
        "library only".into()
    }

    fn target(&self) -> Target {
        Target::default()
    }

    fn allocate(&self, bytes: usize) -> Result<Self::Memory> {
        Ok(vec![0xff; bytes].into())
    }

    fn upload(&self, from: &[u8], to: &Self::Memory) -> Result<()> {
        to.lock()[..from.len()].copy_from_slice(from);
        Ok(())
    }

    fn download(&self, from: &Self::Memory, mut to: HostDestination) -> Result<()> {
        let bytes = to.tensor_type().byte_size();
        to.write(&from.lock()[..bytes])
    }

    fn copy(&self, from: &Self::Memory, to: &Self::Memory, bytes: usize) -> Result<()> {
        self.upload(&from.lock()[..bytes], to)
    }

    fn build(&self, _: &Kernel, _: &str) -> Result<()> {
        Err(Error::internal("there is no compiler"))
    }

    fn launch(&self, (): &(), _: &Kernel, _: &[&Self::Memory]) -> Result<()> {
        unreachable!("no kernel was built")
    }

    fn fence(&self) -> Result<()> {
        Ok(())
    }

    fn wait(&self, (): &()) -> Result<()> {
        Ok(())
    }

    fn claims(&self, _: &Module, operation: &Operation) -> bool {
        match operation.op() {
            Op::CustomCall(call) => call.call_target_name == "vendor.reverse",
            op => matches!(op, Op::DotGeneral(_)),
        }
    }

    fn call(
        &self,
        call: &LibraryCall,
        inputs: &[&Self::Memory],
        outputs: &[&Self::Memory],
    ) -> Result<()> {
        let length = call.operand_types[0].as_tensor().unwrap().element_count();
        let inputs: Vec<_> = inputs.iter().map(|input| input.lock()[..length].to_vec()).collect();
        let result: Vec<u8> = match call.op {
            Op::DotGeneral(_) => vec![inputs[0].iter().zip(&inputs[1]).map(|(x, y)| x * y).sum()],
            _ => inputs[0].iter().rev().copied().collect(),
        };
        self.upload(&result, outputs[0])
    }
}

/// Runs the body of a function from the bytes 1, 2 and 3 to one byte, with no fallback.
fn run(body: &str) -> Result<u8> {
    let options = CreateOptions::new(NamedValues::new().with("fallback_strict", true));
    let client = Plugin::<LibraryOnly>::create(&options)?;
    let text = format!("func.func @main(%x: V) -> tensor<ui8> {{ {body} }}");
    let executable = client.compile(&Program::new(text.replace('V', "tensor<3xui8>"), &[])?)?;
    executable.load(&client, 0)?;

    let input = HostArray::new(TensorType::new(ElementType::U8, [3]), vec![1, 2, 3])?;
    let (input, _) = client.upload(input, Placement::new(0, MemoryKind::Device))?.into_parts();
    let (arguments, ty) =
        ([Argument::Shared(Arc::new(input))], TensorType::scalar(ElementType::U8));
    let mut launch = Launch::new(LaunchContext::alone(0), arguments, vec![ty.clone()]);
    let (results, done) = executable.launch(&client, &mut launch)?.into_parts();
    done.wait()?;
    let (destination, staged) = HostDestination::staged(ty)?;
    Ok(staged.wait(results[0].download(destination)?)?[0])
}

const PRODUCT: &str = "
    %1 = stablehlo.dot_general %x, %0, contracting_dims = [0] x [0] : (V, V) -> tensor<ui8>
    return %1 : tensor<ui8>";

#[test]
fn claimed_ops_and_custom_calls_go_to_the_library() {
    let reversed = "%0 = stablehlo.custom_call @vendor.reverse(%x) : (V) -> V";
    assert_eq!(run(&[reversed, PRODUCT].concat()).unwrap(), 3 + 4 + 3);
}

#[test]
fn an_op_that_is_not_claimed_needs_a_kernel() {
    let error = run(&["%0 = stablehlo.not %x : V", PRODUCT].concat()).unwrap_err();
    assert!(error.message().contains("there is no compiler"), "{error}");
}
