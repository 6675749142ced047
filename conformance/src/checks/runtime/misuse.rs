//! Bad input. An error may come from the call or from its event, with any code.

use pjrt_abi::PJRT_Buffer_Type;
use prost::Message;

use crate::array::{Array, ElementType, Shape};
use crate::checks::fixtures::{double_sample, doubles, doubling, holds, sample, scaled};
use crate::context::{Context, options_for};
use crate::execution::upload_all;
use crate::host::{
    self, Buffer, Client, CompileOptions, HostMemory, Launch, Loaded, Upload, Value,
};
use crate::outcome::{Outcome, refused, require};
use crate::suite::{Draft, Suite};

/// The plugin's answer to a misuse, unless the steps before that failed.
type Answer<T = ()> = Outcome<host::Result<T>>;

impl Draft<'_> {
    /// Completes a check that `misuse` ends in an error, after which the client still works.
    fn must_fail<T>(self, misuse: impl Fn(&Context) -> Answer<T> + Send + Sync + 'static) {
        self.run(move |cx| {
            let status = refused("the call", misuse(cx)?)?;
            require!(!status.message.is_empty(), "the error has no message");
            doubles(&double_sample(cx)?, cx.device()?)
        });
    }

    /// Completes a check that running the sample in an odd way gives an error or the right answer.
    fn must_fail_or_double(
        self,
        run: fn(&Loaded<'static>, &Buffer) -> host::Result<Buffer<'static>>,
    ) {
        self.run(move |cx| match run(&double_sample(cx)?, &cx.device()?.upload(&sample())?) {
            Ok(output) => holds(&output, &scaled(&sample(), 2.0)),
            error => refused("the execution", error).map(drop),
        });
    }

    /// Completes a check that `misuse` returns, with or without an error.
    fn must_return<T>(self, misuse: impl Fn(&Context) -> Answer<T> + Send + Sync + 'static) {
        self.run(move |cx| match misuse(cx)? {
            Ok(_) => Ok(()),
            error => refused("the call", error).map(drop),
        });
    }
}

fn compile(cx: &Context, format: &str, code: &[u8]) -> Answer<Loaded<'static>> {
    Ok(cx.client()?.compile(format, code, &options_for(&[cx.device()?], 1)?.encode_to_vec()))
}

fn compile_with_options(cx: &Context, options: &[u8]) -> Answer<Loaded<'static>> {
    Ok(cx.client()?.compile("mlir", &valid_code(cx)?, options))
}

fn compile_and_run(cx: &Context, program: &str, argument: &Array) -> Answer {
    let (input, compiled) =
        (cx.device()?.upload(argument)?, compile(cx, "mlir", &cx.encode(program)?)?);
    Ok(compiled.and_then(|loaded| loaded.run(&[&input])?.ready_event()?.wait()))
}

fn valid_code(cx: &Context) -> Outcome<Vec<u8>> {
    cx.encode(&doubling(&sample().shape))
}

fn run_on_arrays(cx: &Context, arrays: &[Array]) -> Answer<Buffer<'static>> {
    let inputs = upload_all(cx.device()?, arrays)?;
    Ok(double_sample(cx)?.run(&inputs.iter().collect::<Vec<_>>()))
}

fn deleted_buffer(cx: &Context) -> Outcome<Buffer<'static>> {
    let buffer = cx.device()?.upload(&sample())?;
    buffer.delete()?;
    Ok(buffer)
}

pub fn register(suite: &mut Suite) {
    programs(suite);
    arguments(suite);
    buffers(suite);
    clients(suite);
}

fn programs(suite: &mut Suite) {
    suite
        .header("unknown_format", "A program in an unknown format is refused.")
        .must_fail(|cx| compile(cx, "fortran", &valid_code(cx)?));
    suite
        .header("garbage_program", "Bytes that are no program are refused.")
        .must_fail(|cx| compile(cx, "mlir", &Array::noise(ElementType::U8, &[300], 9).bytes));
    suite
        .header("empty_program", "An empty program is refused.")
        .must_fail(|cx| compile(cx, "mlir", b""));
    suite.header("truncated_program", "A truncated program is refused.").must_fail(|cx| {
        let code = valid_code(cx)?;
        compile(cx, "mlir", &code[..code.len() / 2])
    });
    suite.advice("ill_typed_program", "A program whose types disagree is refused.").must_fail(
        |cx| {
            let program =
                br#"func.func @main(%x: tensor<3xf32>, %y: tensor<4xf32>) -> tensor<3xf32> {
  %z = "stablehlo.add"(%x, %y) : (tensor<3xf32>, tensor<4xf32>) -> tensor<3xf32>
  return %z : tensor<3xf32>
}"#;
            compile(cx, "mlir", program)
        },
    );
    suite.advice("no_main", "A module with no function named main is refused.").must_fail(|cx| {
        let program = "func.func @one() { return } func.func @other() { return }";
        compile(cx, "mlir", &cx.encode(program)?)
    });
    suite
        .advice("garbage_hlo", "Bytes that are no HLO proto are refused.")
        .must_fail(|cx| compile(cx, "hlo", &[0xFF; 20]));
    suite.jax("unknown_custom_call", "An unregistered custom call is an error.").must_fail(|cx| {
        let program = "func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %y = stablehlo.custom_call @no_such_target(%x) : (tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}";
        compile_and_run(cx, program, &Array::ramp(&[], 1.0))
    });
    suite.jax("out_of_memory", "A result of a petabyte is an error, not an abort.").must_fail(
        |cx| {
            let ty = "tensor<16777216x16777216xf32>";
            let program = format!(
                "func.func @main(%x: tensor<f32>) -> {ty} {{
  %y = stablehlo.broadcast_in_dim %x, dims = [] : (tensor<f32>) -> {ty}
  return %y : {ty}
}}"
            );
            compile_and_run(cx, &program, &Array::ramp(&[], 1.0))
        },
    );
    suite
        .advice("garbage_options", "Compile options that do not parse are refused.")
        .must_fail(|cx| compile_with_options(cx, &[0xFF; 20]));
    suite
        .advice("absent_device", "An assignment to a device that does not exist is refused.")
        .must_fail(|cx| {
            compile_with_options(cx, &CompileOptions::new(&[999_999], 1).encode_to_vec())
        });
    suite.advice("too_many_replicas", "More replicas than devices are refused.").must_fail(|cx| {
        let mut options = CompileOptions::new(&[0], 1);
        options.build.replicas = cx.client()?.all_devices()?.len() as i64 + 1;
        options.build.assignment = None;
        compile_with_options(cx, &options.encode_to_vec())
    });
    suite
        .advice("empty_options", "Empty compile options give an executable or an error.")
        .must_return(|cx| compile_with_options(cx, &[]));
}

fn arguments(suite: &mut Suite) {
    for (name, fault, arrays) in [
        ("too_few_arguments", "too few arguments", vec![]),
        ("too_many_arguments", "too many arguments", vec![sample(), sample()]),
        ("wrong_size", "an argument of the wrong size", vec![Array::ramp(&[2], 0.0)]),
        ("wrong_shape", "an argument of the wrong shape", vec![Array::ramp(&[5, 3], 0.0)]),
        ("wrong_type", "an argument of the wrong type", vec![Array::i32(&[3, 5], 0..)]),
    ] {
        let rule = format!("An execution with {fault} is refused.");
        suite.advice(name, rule).must_fail(move |cx| run_on_arrays(cx, &arrays));
    }
    suite
        .advice("wrong_device", "An argument on the wrong device is refused.")
        .must_fail(|cx| Ok(double_sample(cx)?.run(&[&cx.devices(2)?[1].upload(&sample())?])));
    suite.advice("wrong_device_count", "More argument lists than devices are refused.").must_fail(
        |cx| {
            let input = cx.device()?.upload(&sample())?;
            let launched =
                double_sample(cx)?.launch(&[vec![&input], vec![&input]], &Launch::default());
            Ok(launched.and_then(|launched| launched.finish()))
        },
    );
    suite
        .jax("deleted_argument", "An execution on a deleted buffer is an error.")
        .must_fail(|cx| Ok(double_sample(cx)?.run(&[&deleted_buffer(cx)?])));
    suite
        .advice("deleted_executable", "A deleted executable gives an error or the result.")
        .must_fail_or_double(|loaded, input| loaded.delete().and_then(|()| loaded.run(&[input])));
    suite
        .advice("null_options", "Null PJRT_ExecuteOptions give an error or the result.")
        .must_fail_or_double(Loaded::run_without_options);
}

fn buffers(suite: &mut Suite) {
    suite.jax("deleted_download", "A download of a deleted buffer is an error.").must_fail(|cx| {
        let read = deleted_buffer(cx)?.start_download(&HostMemory::blank(60), Some(&[1, 0]));
        Ok(read.and_then(|done| done.wait()))
    });
    suite.advice("deleted_copy", "A copy of a deleted buffer is an error.").must_fail(|cx| {
        let copy = deleted_buffer(cx)?.copy_to_memory(cx.devices(2)?[1].default_memory()?);
        Ok(copy.and_then(|copy| copy.ready_event()?.wait()))
    });
    suite.jax("delete_twice", "Deleting a buffer twice does no harm.").run(|cx| {
        let buffer = deleted_buffer(cx)?;
        buffer.delete()?;
        Ok(buffer.destroy()?)
    });
    suite.advice("raw_copy_out_of_range", "A raw copy past the end is an error.").must_fail(|cx| {
        let buffer = cx.device()?.upload(&sample())?;
        Ok(buffer.copy_raw(1 << 20, &HostMemory::blank(64)).and_then(|done| done.wait()))
    });
    suite.advice("negative_dimension", "A negative dimension is refused.").must_fail(|cx| {
        let shape = Shape::new(ElementType::F32, &[3, -5]);
        Ok(Upload { shape, strides: vec![], ..Upload::new(&sample(), cx.device()?) }.finish())
    });
    suite.advice("huge_buffer", "A buffer of 4 PiB is an error, not an abort.").must_fail(|cx| {
        let shape = Shape::new(ElementType::F32, &[1 << 25, 1 << 25]);
        let buffer = cx.device()?.default_memory()?.uninitialized_buffer(&shape);
        Ok(buffer.and_then(|buffer| buffer.ready_event()?.wait()))
    });
    for (name, code) in [("invalid_type", 0), ("unknown_type", 999)] {
        suite.advice(name, format!("An array of element type {code} is refused.")).must_fail(
            move |cx| Ok(Upload::new(&sample(), cx.device()?).start_as(PJRT_Buffer_Type(code))),
        );
    }
}

fn clients(suite: &mut Suite) {
    suite.advice("small_assignment_array", "An assignment that cannot fit is refused.").must_fail(
        |cx| {
            cx.devices(2)?;
            Ok(cx.client()?.default_assignment(2, 1, 1))
        },
    );
    suite.advice("null_handle", "A null buffer, client or executable is refused.").run(|cx| {
        for slot in
            ["PJRT_Buffer_Dimensions", "PJRT_Client_Devices", "PJRT_LoadedExecutable_Execute"]
        {
            refused(&format!("{slot} with a null handle"), cx.api.call_with_zeros(slot))?;
        }
        Ok(())
    });
    suite
        .advice("null_struct", "A null pointer for a slot's arguments is refused.")
        .must_fail(|cx| Ok(cx.api.call_without_arguments()));
    suite
        .advice("zero_struct_size", "Arguments whose struct_size is 0 are refused.")
        .must_fail(|cx| Ok(cx.client()?.call_with_size_zero()));
    suite
        .advice("buffer_after_client", "A buffer may be destroyed after its client.")
        .own_process()
        .run(|cx| {
            Ok(cx
                .new_client()?
                .destroy_before(|client| client.first_device()?.upload(&sample()))?)
        });
    suite
        .advice("unknown_option", "An unknown option gives a client or an error.")
        .own_process()
        .must_return(|cx| {
            let mut options = cx.setup.options.clone();
            options.push(("no_such_option".into(), Value::List(vec![1, 2])));
            Ok(Client::create(cx.api, &options))
        });
}
