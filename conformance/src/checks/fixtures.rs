//! Programs and steps that many checks share.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use once_cell::sync::OnceCell;

use crate::array::{Array, Shape, Tolerance};
use crate::context::Context;
use crate::execution::{execute, run_on};
use crate::failure::Failure;
use crate::host::{self, Buffer, Device, Event, Launch, Loaded, Status, Value};
use crate::outcome::{Outcome, require, same};

/// A small array whose dimensions and elements all differ.
pub fn sample() -> Array {
    Array::ramp(&[3, 5], 1.0)
}

pub fn transposed_sample() -> Array {
    Array::f32(&[5, 3], (0..15).map(|i| (i % 3 * 5 + i / 3 + 1) as f32))
}

/// `array`, an f32 one, with `factor` times each element.
pub fn scaled(array: &Array, factor: f32) -> Array {
    Array::f32(&array.shape.dims, array.numbers().into_iter().map(|x| x as f32 * factor))
}

/// A program that doubles its argument.
pub fn doubling(shape: &Shape) -> String {
    format!(
        "module @doubling {{
  func.func @main(%x: {shape}) -> {shape} {{
    %y = stablehlo.add %x, %x : {shape}
    return %y : {shape}
  }}
}}"
    )
}

/// [`doubling`] for [`sample`], on the first device.
pub fn double_sample(cx: &Context) -> Outcome<Loaded<'static>> {
    cx.compile(&doubling(&sample().shape))
}

/// Fails unless `loaded` doubles [`sample`] on `device`.
pub fn doubles(loaded: &Loaded, device: Device) -> Outcome {
    let output = loaded.run(&[&device.upload(&sample())?])?;
    same("the output's device", output.device()?, device)?;
    holds(&output, &scaled(&sample(), 2.0))
}

/// Fails unless `buffer` reads back as exactly `expected`.
pub fn holds(buffer: &Buffer, expected: &Array) -> Outcome {
    Ok(buffer.download()?.matches(expected, Tolerance::Bits)?)
}

/// Fails unless `bytes`, which `what` describes, are those of `expected`.
pub fn bytes_match(what: &str, bytes: Vec<u8>, expected: &Array) -> Outcome {
    same(&format!("the size of {what}"), bytes.len(), expected.bytes.len())?;
    let actual = Array { shape: expected.shape.clone(), bytes };
    Ok(actual.matches(expected, Tolerance::Bits).map_err(|failure| failure.about(what))?)
}

/// All the numbers in all the results of all devices.
pub fn all_numbers(results: &[Vec<Array>]) -> Vec<f64> {
    results.iter().flatten().flat_map(Array::numbers).collect()
}

/// All the numbers that `program` gives on the first device.
pub fn evaluate(cx: &Context, program: &str, arguments: Vec<Array>) -> Outcome<Vec<f64>> {
    Ok(all_numbers(&execute(cx, program, &[cx.device()?], 1, &[arguments])?))
}

/// A sum of one i32 over `count` replicas, added to each one's own.
pub fn replica_psum(count: usize) -> String {
    let all: Vec<_> = (0..count).collect();
    format!(
        r#"module @psum attributes {{mhlo.num_replicas = {count} : i32}} {{
  func.func @main(%x: tensor<1xi32>) -> tensor<1xi32> {{
    %sum = "stablehlo.all_reduce"(%x) ({{
    ^bb0(%a: tensor<i32>, %b: tensor<i32>):
      %c = stablehlo.add %a, %b : tensor<i32>
      stablehlo.return %c : tensor<i32>
    }}) {{replica_groups = dense<[{all:?}]> : tensor<1x{count}xi64>}}
      : (tensor<1xi32>) -> tensor<1xi32>
    %y = stablehlo.add %x, %sum : tensor<1xi32>
    return %y : tensor<1xi32>
  }}
}}"#
    )
}

/// Fails unless `loaded` adds to each device's number the sum of all; they count up from `first`.
pub fn sums(loaded: &Loaded, devices: &[Device], first: i32) -> Outcome {
    let numbers = first..first + devices.len() as i32;
    let total: i32 = numbers.clone().sum();
    let arguments: Vec<_> =
        numbers.clone().map(|number| vec![Array::i32(&[1], [number])]).collect();
    let expected: Vec<_> = numbers.map(|x| f64::from(x + total)).collect();
    same("x + psum(x) on each device", all_numbers(&run_on(loaded, devices, &arguments)?), expected)
}

/// A computation that lasts long enough for a check to act while it runs.
pub struct Slow {
    loaded: Loaded<'static>,
    steps: Buffer<'static>,
    step_count: u32,
}

impl Slow {
    /// The size of its argument and of its result.
    pub const BYTES: usize = 256;

    const PROGRAM: &str = "module @slow {
  func.func @main(%x: tensor<64xi32>, %steps: tensor<i32>) -> tensor<64xi32> {
    %zero = stablehlo.constant dense<0> : tensor<i32>
    %end:2 = stablehlo.while(%i = %zero, %v = %x) : tensor<i32>, tensor<64xi32>
    cond {
      %more = stablehlo.compare LT, %i, %steps, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %more : tensor<i1>
    } do {
      %one = stablehlo.constant dense<1> : tensor<i32>
      %three = stablehlo.constant dense<3> : tensor<64xi32>
      %next = stablehlo.add %i, %one : tensor<i32>
      %tripled = stablehlo.multiply %v, %three : tensor<64xi32>
      stablehlo.return %next, %tripled : tensor<i32>, tensor<64xi32>
    }
    return %end#1 : tensor<64xi32>
  }
}";

    pub fn new(cx: &Context) -> Outcome<Self> {
        static STEP_COUNT: OnceCell<u32> = OnceCell::new();
        let (device, loaded) = (cx.device()?, cx.compile(Self::PROGRAM)?);
        let upload_steps = |count: u32| device.upload(&Array::i32(&[], [count as i32]));
        let step_count = *STEP_COUNT.get_or_try_init(|| {
            let input = device.upload(&Self::input())?;
            let lasts = |count| {
                let (steps, started) = (upload_steps(count)?, Instant::now());
                loaded.run(&[&input, &steps])?.download()?;
                Ok::<_, host::Error>(started.elapsed() > Duration::from_millis(15))
            };
            let mut count = 64;
            // Twice, since one run may be slow by chance.
            while count < 1 << 24 && !(lasts(count)? && lasts(count)?) {
                count *= 2;
            }
            Ok::<_, host::Error>(count)
        })?;
        Ok(Self { steps: upload_steps(step_count)?, loaded, step_count })
    }

    pub fn input() -> Array {
        Array::i32(&[64], 1..)
    }

    /// What `runs` runs in a row make of [`Self::input`].
    pub fn result(&self, runs: u32) -> Array {
        let factor = 3i32.wrapping_pow(self.step_count * runs);
        Array::i32(&[64], (1..).map(|x: i32| x.wrapping_mul(factor)))
    }

    pub fn start_on(
        &self,
        input: &Buffer,
        launch: &Launch,
    ) -> host::Result<(Buffer<'static>, Event)> {
        self.loaded.launch(&[vec![input, &self.steps]], launch)?.single()
    }

    /// Starts a run on [`Self::input`].
    pub fn start(&self) -> host::Result<(Buffer<'static>, Event)> {
        self.start_on(&self.steps.device()?.upload(&Self::input())?, &Launch::default())
    }

    /// Starts `runs` runs in a row, and gives the last.
    pub fn start_chain(&self, runs: u32) -> host::Result<(Buffer<'static>, Event)> {
        (1..runs).try_fold(self.start()?, |(input, _), _| self.start_on(&input, &Launch::default()))
    }
}

/// Whether `condition` comes true within a few seconds.
pub fn eventually(mut condition: impl FnMut() -> host::Result<bool>) -> host::Result<bool> {
    let deadline = Instant::now() + Duration::from_secs(5);
    while !condition()? {
        if Instant::now() > deadline {
            return Ok(false);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(true)
}

/// Gives something that must not happen the time to happen.
pub fn linger() {
    std::thread::sleep(Duration::from_millis(50));
}

/// Runs `work` on `count` new threads at once, giving each its number.
pub fn in_parallel<T: Send>(
    count: usize,
    work: impl Fn(usize) -> Outcome<T> + Sync,
) -> Outcome<Vec<T>> {
    let barrier = std::sync::Barrier::new(count);
    std::thread::scope(|scope| {
        let (barrier, work) = (&barrier, &work);
        let spawn = |number| {
            scope.spawn(move || {
                barrier.wait();
                work(number)
            })
        };
        let threads: Vec<_> = (0..count).map(spawn).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().expect("a check's thread panicked"))
            .collect()
    })
}

pub fn all_distinct<T: Ord + std::fmt::Debug>(what: &str, items: &[T]) -> Outcome {
    require!(
        items.iter().collect::<BTreeSet<_>>().len() == items.len(),
        "{what} repeat: {items:?}"
    );
    Ok(())
}

pub fn is_text(what: &str, text: &str) -> Outcome {
    require!(!text.is_empty() && !text.contains('\0'), "{what} is {text:?}");
    Ok(())
}

pub fn well_named(values: &[(String, Value)]) -> Outcome {
    let names: Vec<_> = values.iter().map(|(name, _)| name).collect();
    names.iter().try_for_each(|name| is_text("a name", name))?;
    all_distinct("the names", &names)
}

/// Fails unless `what` ended with the error that the host planted.
pub fn carries_planted<T>(what: &str, result: host::Result<T>) -> Outcome {
    let planted = Status::planted();
    match result {
        Err(host::Error::Plugin { status, .. }) if status.message.contains(&planted.message) => {
            Ok(())
        }
        Err(error) if error.is_unsupported() || error.code().is_none() => Err(error.into()),
        Err(error) => {
            Err(Failure::mismatch(format!("{what} has another error"), planted, error).into())
        }
        Ok(_) => Err(Failure::mismatch(format!("{what} has no error"), planted, "success").into()),
    }
}
