//! Runs libFuzzer on the target named by `FUZZ_TARGET`, after adding its seeds to `FUZZ_CORPUS`.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use pjrt_fuzz::{TARGETS, Target, mutate};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").unwrap_or_default();
    let names: Vec<_> = TARGETS.iter().map(|target| target.name).collect();
    let target = TARGETS.iter().find(|target| target.name == name);
    target.unwrap_or_else(|| panic!("FUZZ_TARGET must be one of {names:?}"))
});

fn write_seeds() {
    let Some(corpus) = env::var_os("FUZZ_CORPUS") else { return };
    for (number, seed) in (TARGET.seeds)().iter().enumerate() {
        let path = Path::new(&corpus).join(format!("seed-{number}"));
        if !path.exists() {
            fs::write(path, seed).expect("the corpus is a writable folder");
        }
    }
}

fuzz_target!(init: write_seeds(), |input: &[u8]| {
    (TARGET.check)(input);
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let random = &mut fastrand::Rng::with_seed(seed.into());
    if size == 0 || random.u8(..4) == 0 {
        return fuzzer_mutate(data, size, max_size);
    }
    let mutant = mutate(&data[..size], random);
    let size = mutant.len().min(max_size);
    data[..size].copy_from_slice(&mutant[..size]);
    size
});
