//! Several threads make random calls on shared buffers, and each answer must be a model's.

use parking_lot::Mutex;
use pjrt_conformance::host::{Buffer, Code, Loaded, Result};

use crate::rig::{DONATED, DOUBLE, Rig, assert_fails, read, wait_until};

on_each_backend!(random_calls_from_four_threads_agree_with_a_model);

/// A buffer, and what the model says of it.
struct Slot<'a> {
    buffer: Buffer<'a>,
    device: usize,
    /// `None` once it is deleted or donated.
    value: Option<f32>,
}

fn fresh<'a>(rig: &'a Rig, random: &mut fastrand::Rng) -> Result<Slot<'a>> {
    let (device, value) = (random.usize(..2), random.u8(..).into());
    Ok(Slot { buffer: rig.upload(device, value)?, device, value: Some(value) })
}

/// `programs` are by device, and then by whether they donate.
fn one_call<'a>(
    rig: &'a Rig,
    programs: &[[Loaded<'a>; 2]],
    slots: &[Mutex<Slot<'a>>],
    random: &mut fastrand::Rng,
) -> Result<()> {
    let mut slot = slots[random.usize(..slots.len())].lock();
    let (device, value, donates) = (slot.device, slot.value, random.bool());
    let (program, choice) = (&programs[device][usize::from(donates)], random.usize(..8));
    assert_eq!(slot.buffer.is_deleted()?, value.is_none());
    let made = match (choice, value) {
        (0, _) => fresh(rig, random)?,
        (1, _) => {
            slot.value = None;
            return slot.buffer.delete();
        }
        (2, _) => {
            // The launch has to wait for its argument.
            let (late, fulfil) = rig.late(device, 3.0)?;
            let (buffer, _) = program.start(&[&late])?;
            fulfil().map(|()| Slot { buffer, device, value: Some(6.0) })?
        }
        (3, Some(value)) => {
            return read(&slot.buffer).map(|actual| assert_eq!(actual, f64::from(value)));
        }
        (4, Some(_)) => {
            let device = 1 - device;
            Slot {
                buffer: slot.buffer.copy_to_device(rig.client.devices()?[device])?,
                device,
                value,
            }
        }
        (_, Some(value)) => {
            slot.value.take_if(|_| donates);
            Slot { buffer: program.start(&[&slot.buffer])?.0, device, value: Some(2.0 * value) }
        }
        (_, None) => {
            let refused = if choice == 3 {
                read(&slot.buffer).map(drop)
            } else {
                program.run(&[&slot.buffer]).map(drop)
            };
            assert_fails(refused, Code::INVALID_ARGUMENT, "");
            fresh(rig, random)?
        }
    };
    drop(slot);
    // This destroys a buffer that queued work may still be reading or writing.
    *slots[random.usize(..slots.len())].lock() = made;
    Ok(())
}

fn random_calls_from_four_threads_agree_with_a_model(rig: Rig) -> Result<()> {
    let mut programs = Vec::new();
    for device in 0..2 {
        programs.push([
            rig.compile_for(&[device], "", DOUBLE)?,
            rig.compile_for(&[device], DONATED, DOUBLE)?,
        ]);
    }
    let slots = (0..6).map(|seed| fresh(&rig, &mut fastrand::Rng::with_seed(seed)).map(Mutex::new));
    let slots = slots.collect::<Result<Vec<_>>>()?;
    std::thread::scope(|scope| {
        for seed in 0..4 {
            let (rig, programs, slots) = (&rig, &programs, &slots);
            let mut random = fastrand::Rng::with_seed(seed);
            scope.spawn(move || {
                (0..2000).try_for_each(|_| one_call(rig, programs, slots, &mut random)).unwrap()
            });
        }
    });
    drop(slots);
    wait_until(|| rig.live_buffers() == 0);
    Ok(())
}
