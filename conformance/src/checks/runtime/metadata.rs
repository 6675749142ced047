//! What an executable says about itself.

use prost::Message;

use crate::array::{ElementType, Shape};
use crate::checks::fixtures::{
    double_sample, doubles, doubling, is_text, replica_psum, sample, well_named,
};
use crate::context::{Context, options_for};
use crate::failure::Failure;
use crate::host::{self, CompileOptions, Device, DeviceAssignment, HloWithConfig, Loaded};
use crate::outcome::{Outcome, require, same};
use crate::suite::Suite;

/// Two parameters, and three results that differ in type and rank.
pub const MIXED: &str = "module @mixed {
  func.func @main(%x: tensor<3x5xf32>, %n: tensor<i32>)
      -> (tensor<5x3xf32>, tensor<i32>, tensor<2xi1>) {
    %t = stablehlo.transpose %x, dims = [1, 0] : (tensor<3x5xf32>) -> tensor<5x3xf32>
    %m = stablehlo.negate %n : tensor<i32>
    %p = stablehlo.constant dense<[true, false]> : tensor<2xi1>
    return %t, %m, %p : tensor<5x3xf32>, tensor<i32>, tensor<2xi1>
  }
}";

/// A program with a replica on each device, assigned in reverse.
pub fn reversed_replicas(cx: &Context) -> Outcome<(Loaded<'static>, Vec<Device<'static>>)> {
    let mut devices = cx.client()?.devices()?;
    devices.reverse();
    Ok((cx.compile_on(&replica_psum(devices.len()), &devices, 1)?, devices))
}

fn decode<M: Message + Default>(bytes: &[u8]) -> host::Result<M> {
    Ok(M::decode(bytes)?)
}

pub fn register(suite: &mut Suite) {
    signature(suite);
    placement(suite);
    introspection(suite);
    lifetime(suite);
}

fn signature(suite: &mut Suite) {
    suite
        .jax("name", "An executable has a name.")
        .covers(&["Executable_Name"])
        .run(|cx| is_text("the name", &double_sample(cx)?.executable()?.name()?));
    suite
        .header("output_count", "The number of outputs is the number of the program's results.")
        .covers(&["Executable_NumOutputs"])
        .run(|cx| same("the number", cx.compile(MIXED)?.executable()?.output_count()?, 3));
    suite
        .header("output_shapes", "The output types and dimensions are those of the results.")
        .covers(&["Executable_OutputElementTypes", "Executable_OutputDimensions"])
        .run(|cx| {
            use ElementType::{F32, I1, I32};
            let shapes = [Shape::new(F32, &[5, 3]), Shape::new(I32, &[]), Shape::new(I1, &[2])];
            same("the list of shapes", cx.compile(MIXED)?.executable()?.output_shapes()?, shapes)
        });
    suite
        .header("output_memory_kinds", "Unmarked outputs are in the default kind of memory.")
        .covers(&["Executable_OutputMemoryKinds"])
        .optional()
        .run(|cx| {
            let kinds = cx.compile(MIXED)?.executable()?.output_memory_kinds()?;
            same("the list of kinds", kinds, vec![cx.device()?.default_memory()?.kind()?; 3])
        });
    suite
        .header("parameter_memory_kinds", "Unmarked parameters are in the default kind of memory.")
        .covers(&["Executable_ParameterMemoryKinds"])
        .optional()
        .run(|cx| {
            let kinds = cx.compile(MIXED)?.executable()?.parameter_memory_kinds()?;
            same("the list of kinds", kinds, vec![cx.device()?.default_memory()?.kind()?; 2])
        });
}

fn placement(suite: &mut Suite) {
    suite
        .header("replicas", "The numbers of replicas and partitions are those of the options.")
        .covers(&["Executable_NumReplicas", "Executable_NumPartitions"])
        .run(|cx| {
            let (replicated, devices) = reversed_replicas(cx)?;
            let partitioned = cx.compile_on(&doubling(&sample().shape), &devices, devices.len())?;
            for (loaded, expected) in
                [(replicated, (devices.len(), 1)), (partitioned, (1, devices.len()))]
            {
                let executable = loaded.executable()?;
                same(
                    "(replicas, partitions)",
                    (executable.replicas()?, executable.partitions()?),
                    expected,
                )?;
            }
            Ok(())
        });
    suite
        .header("devices", "An executable's devices are those of its assignment, in that order.")
        .covers(&["LoadedExecutable_AddressableDevices"])
        .run(|cx| {
            let (loaded, devices) = reversed_replicas(cx)?;
            same("the list of devices", &loaded.devices()?, &devices)?;
            let alone = cx.compile_on(&doubling(&sample().shape), &devices[..1], 1)?;
            same("the list of devices", alone.devices()?, &devices[..1])
        });
    suite
        .jax("logical_ids", "Each device's logical id is its place in the assignment.")
        .covers(&["LoadedExecutable_AddressableDeviceLogicalIds"])
        .run(|cx| {
            cx.since(96)?;
            let (loaded, devices) = reversed_replicas(cx)?;
            let expected: Vec<_> = (0..devices.len() as i32).map(|replica| (replica, 0)).collect();
            same("the list of (replica, partition)", loaded.logical_ids()?, expected)
        });
    suite
        .jax("device_assignment", "The serialized device assignment is the one that was given.")
        .covers(&["LoadedExecutable_GetDeviceAssignment"])
        .run(|cx| {
            cx.since(79)?;
            let (loaded, devices) = reversed_replicas(cx)?;
            let assignment: DeviceAssignment = decode(&loaded.device_assignment()?)?;
            same("the assignment", Some(assignment), options_for(&devices, 1)?.build.assignment)
        });
    suite
        .header("compile_options", "The options come back with their replicas and assignment.")
        .covers(&["Executable_GetCompileOptions"])
        .optional()
        .run(|cx| {
            let (loaded, devices) = reversed_replicas(cx)?;
            let CompileOptions { build, .. } = decode(&loaded.executable()?.compile_options()?)?;
            same("the number of replicas", build.replicas, devices.len() as i64)?;
            same("the assignment", build.assignment, options_for(&devices, 1)?.build.assignment)
        });
}

fn introspection(suite: &mut Suite) {
    type Fingerprint = fn(&Loaded) -> host::Result<Vec<std::ffi::c_char>>;
    let fingerprints: [(_, &[&str], Fingerprint); 2] = [
        ("fingerprint", &["Executable_Fingerprint"], |loaded| loaded.executable()?.fingerprint()),
        ("loaded_fingerprint", &["LoadedExecutable_Fingerprint"], |loaded| loaded.fingerprint()),
    ];
    for (name, covers, fingerprint) in fingerprints {
        let rule =
            "Executables have the same fingerprint exactly when their programs are the same.";
        suite.header(name, rule).covers(covers).optional().run(move |cx| {
            let first = fingerprint(&double_sample(cx)?)?;
            require!(fingerprint(&double_sample(cx)?)? == first, "one program has two");
            let squaring = doubling(&sample().shape).replace("add", "multiply");
            require!(fingerprint(&cx.compile(&squaring)?)? != first, "x + x and x * x have one");
            Ok(())
        });
    }
    suite
        .host("PyTorch/XLA", "optimized_program", "Hosts can parse the optimized program.")
        .covers(&["Executable_OptimizedProgram"])
        .run(|cx| {
            let (format, code) = double_sample(cx)?.executable()?.optimized_program()?;
            match format.as_str() {
                "hlo_with_config" => {
                    let HloWithConfig { module } = decode(&code)?;
                    require!(!module.computations.is_empty(), "the module has no computation");
                }
                "mlir" => match stablehlo_ir::read(&code).and_then(|module| module.main()) {
                    // It may be in a dialect or version that only the host knows.
                    Err(error) if error.kind() == stablehlo_ir::ErrorKind::Invalid => {
                        return Err(Failure::new(format!("the MLIR is malformed: {error}")).into());
                    }
                    _ => {}
                },
                _ => {
                    return Err(Failure::mismatch(
                        "hosts refuse its format",
                        "mlir or hlo_with_config",
                        format,
                    )
                    .into());
                }
            }
            Ok(())
        });
    suite
        .jax("code_size", "The size of the generated code is reported, or is -1 for unknown.")
        .covers(&["Executable_SizeOfGeneratedCodeInBytes"])
        .run(|cx| {
            let size = double_sample(cx)?.executable()?.code_size()?;
            require!(size >= -1, "it is {size}");
            Ok(())
        });
    suite
        .header("cost_analysis", "The cost analysis is a list of well-formed properties.")
        .covers(&["Executable_GetCostAnalysis"])
        .optional()
        .run(|cx| well_named(&double_sample(cx)?.executable()?.cost_analysis()?));
    suite
        .header("memory_stats", "The memory statistics count the bytes of arguments and outputs.")
        .covers(&["Executable_GetCompiledMemoryStats"])
        .optional()
        .run(|cx| {
            let sizes @ [arguments, outputs, temporaries] =
                double_sample(cx)?.executable()?.memory_stats()?;
            require!(
                arguments >= 60 && outputs >= 60 && temporaries >= 0,
                "for 60 bytes in and out, the arguments, outputs and temporaries take {sizes:?}"
            );
            Ok(())
        });
}

fn lifetime(suite: &mut Suite) {
    suite
        .header("destroy", "Destroying an executable does not affect its loaded form.")
        .covers(&[
            "LoadedExecutable_GetExecutable",
            "Executable_Destroy",
            "LoadedExecutable_Destroy",
        ])
        .run(|cx| {
            let loaded = double_sample(cx)?;
            loaded.executable()?.destroy()?;
            doubles(&loaded, cx.device()?)?;
            Ok(loaded.destroy()?)
        });
    suite.advice("outlives_loaded", "An executable outlives its loaded form.").run(|cx| {
        let executable = double_sample(cx)?.executable()?;
        let _other = cx.compile(MIXED)?;
        same("the number of outputs", executable.output_count()?, 1)
    });
    suite
        .header("delete", "An executable is deleted from PJRT_LoadedExecutable_Delete on.")
        .covers(&["LoadedExecutable_Delete", "LoadedExecutable_IsDeleted"])
        .optional()
        .run(|cx| {
            let loaded = double_sample(cx)?;
            same("PJRT_LoadedExecutable_IsDeleted at first", loaded.is_deleted()?, false)?;
            loaded.delete()?;
            same("PJRT_LoadedExecutable_IsDeleted after deleting", loaded.is_deleted()?, true)
        });
}
