//! A short, repeatable run of each target.

use std::path::Path;
use std::{fs, panic};

use fastrand::Rng;
use pjrt_fuzz::{TARGETS, Target, mutate};

const MUTANTS: u64 = 4000;

fn target(name: &str) -> &Target {
    TARGETS.iter().find(|target| target.name == name).unwrap()
}

fn mutants_are_refused_or_work(target: &Target) {
    let seeds = (target.seeds)();
    let accepted = (0..MUTANTS).filter(|&seed| {
        let random = &mut Rng::with_seed(seed);
        let original = random.choice(&seeds).unwrap().clone();
        let mutant = (0..random.u8(1..4)).fold(original, |input, _| mutate(&input, random));
        panic::catch_unwind(|| (target.check)(&mutant))
            .unwrap_or_else(|_| panic!("seed {seed}: {}", mutant.escape_ascii()))
    });
    // Otherwise the mutants would test only the first step, or no refusal.
    let accepted = accepted.count() as u64;
    assert!((MUTANTS / 30..MUTANTS).contains(&accepted), "{accepted} were accepted");
}

macro_rules! for_each_target {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            mutants_are_refused_or_work(target(stringify!($name)));
        }
    )*};
}

for_each_target!(bytecode text sharding options executable engine);

/// `findings/TARGET.txt` has inputs that once broke the target, between lines of `// -----`.
#[test]
fn past_findings_stay_mended() {
    for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("findings")).unwrap() {
        let path = file.unwrap().path();
        let target = target(path.file_stem().unwrap().to_str().unwrap());
        for input in fs::read_to_string(&path).unwrap().split("// -----\n") {
            let is_refused = input.starts_with("// Refused");
            assert_eq!((target.check)(input.as_bytes()), !is_refused, "{input}");
        }
    }
}
