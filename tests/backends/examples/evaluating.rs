//! A plugin that runs each program on the evaluator, op by op. Tests take its results as right.

#![forbid(unsafe_code)]

use pjrt_plugin_sdk::{
    Buffer, Client, Completion, CreateOptions, Device, Error, Executable, HostArray,
    HostDestination, Launch, Pending, Placement, Program, Result,
};
use stablehlo_cpu::{Evaluator, LoneDevice, Options, Tensor};

pjrt_plugin_sdk::export_plugin!(Evaluating);

struct Evaluating;

impl Client for Evaluating {
    type Device = Self;
    type Buffer = Array;
    type Executable = Code;
    type Event = Completion;

    const PLATFORM: &str = "evaluator";

    fn create(_: &CreateOptions) -> Result<Self> {
        Ok(Self)
    }

    fn devices(&self) -> &[Self] {
        &[Self]
    }

    fn upload(&self, from: HostArray, _: Placement) -> Result<Pending<Array>> {
        let ty = from.tensor_type();
        let tensor = Tensor::from_bytes(ty.element(), ty.dims(), from.to_vec()?.into());
        Ok(Pending::ready(Array(tensor.map_err(Error::internal)?)))
    }

    fn compile(&self, program: &Program) -> Result<Code> {
        let evaluator = Evaluator::new(program.per_device()?.module(), &Options::default());
        evaluator.map(Code).map_err(Error::internal)
    }
}

impl Device for Evaluating {
    fn kind(&self) -> &str {
        "evaluator"
    }
}

struct Array(Tensor);

impl Buffer for Array {
    fn download(&self, mut to: HostDestination) -> Result<Completion> {
        to.write(self.0.bytes()).map(|()| Completion::ready())
    }
}

struct Code(Evaluator);

impl Executable<Evaluating> for Code {
    fn launch(&self, _: &Evaluating, launch: &mut Launch<Array>) -> Result<Pending<Vec<Array>>> {
        let arguments = launch.arguments().iter().map(|argument| argument.0.clone().into());
        let results = self.0.run(arguments.collect(), &LoneDevice).map_err(Error::internal)?;
        let arrays = results.into_iter().map(|value| value.into_tensor().map(Array));
        arrays.collect::<Result<_, _>>().map(Pending::ready).map_err(Error::internal)
    }
}
