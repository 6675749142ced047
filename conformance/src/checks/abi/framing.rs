//! Every slot, called with the argument structs of newer and older headers.
//!
//! A valid call takes live objects, so each of these checks replays the check that covers its
//! slot, once as it is and once with that slot's structs changed.

use std::mem::offset_of;

use pjrt_abi::*;

use crate::check::{Body, Check, Isolation, Task};
use crate::context::Context;
use crate::failure::Failure;
use crate::host::{self, Code, Framing, Observation, SLOTS, Status};
use crate::outcome::{Outcome, Stop, require};
use crate::suite::Suite;

/// Structs that are passed inside the arguments of a slot.
const NESTED: [&str; 3] = ["PJRT_ExecuteOptions", "PJRT_Program", "PJRT_Buffer_MemoryLayout"];

type ViewArgs = PJRT_Client_CreateViewOfDeviceBuffer_Args;
type ErrorBufferArgs = PJRT_Client_CreateErrorBuffer_Args;

/// The sizes that structs have had, with a host that is known to send each.
const OLDER: &[(&str, usize, Option<&str>)] = &[
    ("PJRT_Plugin_Attributes", 24, Some("JAX 0.4.38 and 0.6.2")),
    ("PJRT_Client_Create", 72, Some("JAX 0.4.38")),
    ("PJRT_Device_MemoryStats", 185, Some("older JAX")),
    ("PJRT_Executable_GetCompiledMemoryStats", 64, None),
    ("PJRT_Executable_GetCompiledMemoryStats", 104, Some("older JAX")),
    ("PJRT_Executable_GetCompiledMemoryStats", 112, None),
    ("PJRT_Executable_GetCompiledMemoryStats", 120, None),
    ("PJRT_Executable_DeserializeAndLoad", 48, Some("older JAX")),
    ("PJRT_Executable_DeserializeAndLoad", 64, None),
    ("PJRT_ExecuteOptions", 72, Some("JAX 0.4.38")),
    ("PJRT_ExecuteOptions", 80, Some("JAX 0.6.2 and PyTorch/XLA 2.9")),
    ("PJRT_ExecuteOptions", 88, None),
    ("PJRT_ExecuteOptions", 112, None),
    ("PJRT_ExecuteOptions", 120, None),
    ("PJRT_ExecuteOptions", 144, Some("JAX 0.10.2")),
    ("PJRT_Client_CreateViewOfDeviceBuffer", offset_of!(ViewArgs, memory), None),
    ("PJRT_Client_CreateViewOfDeviceBuffer", offset_of!(ViewArgs, is_mutable), None),
    ("PJRT_Client_CreateErrorBuffer", offset_of!(ErrorBufferArgs, payload), None),
    ("PJRT_Client_CreateErrorBuffer", offset_of!(ErrorBufferArgs, device_layout), None),
    (
        "PJRT_Device_PoisonExecution",
        offset_of!(PJRT_Device_PoisonExecution_Args, poisoned) + 1,
        None,
    ),
];

/// The size of `struct_size` and `extension_start` alone.
const HEAD_SIZE: usize = 16;

/// Adds the checks for every slot that one of `checks` covers.
pub fn register(checks: &mut Vec<Check>) {
    let model = |name: &'static str| -> Option<(&'static str, Body, Isolation)> {
        let check = checks.iter().find(|check| check.covers.contains(&short(name)))?;
        let Task::Code(body) = &check.task else { return None };
        Some((name, body.clone(), check.isolation))
    };
    let models: Vec<_> = SLOTS.iter().copied().chain(NESTED).filter_map(model).collect();

    let suite = &mut Suite::new("abi.newer", checks);
    for (name, body, isolation) in models.clone() {
        let rule = format!(
            "{name} is unaffected by a longer struct or an unknown extension, writes its outputs, \
             and writes nothing behind them."
        );
        let check = move |cx: &Context| replay(cx, name, &body, &[Framing::Exact, Framing::Newer]);
        suite.header(short(name), rule).optional().isolation(isolation).run(check);
    }

    let suite = &mut Suite::new("abi.older", checks);
    for (name, body, isolation) in models {
        for &(_, size, host) in OLDER.iter().filter(|older| older.0 == name) {
            let id = format!("{}.{size}", short(name));
            let rule = format!("{name} works within the {size} bytes that its struct once had.");
            let draft = match host {
                Some(host) => suite.host(host, id, rule).optional(),
                None => suite.advice(id, rule),
            };
            let body = body.clone();
            draft
                .isolation(isolation)
                .run(move |cx| replay(cx, name, &body, &[Framing::Older(size)]));
        }
    }

    let suite = &mut Suite::new("abi.short", checks);
    // One of these two has no fields; old hosts make the other write past its declared size.
    for &slot in SLOTS.iter().filter(|slot| !slot.starts_with("PJRT_Plugin_")) {
        let rule = format!("{slot} stays within a struct that ends before its first field.");
        suite.advice(short(slot), rule).run(move |cx| {
            let framing = Some(Framing::Older(HEAD_SIZE));
            match cx.api.observe(slot, framing, || cx.api.call_with_zeros(slot)) {
                (Err(absent @ (host::Error::Missing(_) | host::Error::Avoided(_))), _) => {
                    Err(absent.into())
                }
                (_, seen) => no_faults(slot, &seen),
            }
        });
    }
}

fn short(name: &str) -> &str {
    name.trim_start_matches("PJRT_")
}

fn replay(cx: &Context, name: &'static str, body: &Body, framings: &[Framing]) -> Outcome {
    let (usual_outcome, usual) = cx.api.observe(name, None, || body(cx));
    if usual.answers.is_empty() {
        return match usual_outcome {
            Err(Stop::Failed(failure)) => {
                Err(Stop::Skipped(format!("the slot was not reached: {}", failure.message)))
            }
            Ok(()) => Err(Stop::Unsupported(format!("the plugin has no {name}"))),
            stop => stop,
        };
    }
    for &framing in framings {
        let (outcome, seen) = cx.api.observe(name, Some(framing), || body(cx));
        let with = match framing {
            Framing::Exact => "with uninitialised outputs".into(),
            Framing::Newer => "with a longer struct and an unknown extension".into(),
            Framing::Older(size) => format!("with struct_size {size}"),
        };
        no_faults(&format!("{name}, {with},"), &seen)?;
        match outcome {
            Err(Stop::Failed(failure)) if usual_outcome.is_ok() => {
                return Err(failure.about(with).into());
            }
            _ if seen.answers.first() != usual.answers.first() => {
                let message = format!("{name} answers differently {with}");
                return Err(
                    Failure::mismatch(message, first_answer(&usual), first_answer(&seen)).into()
                );
            }
            _ => {}
        }
    }
    Ok(())
}

fn no_faults(subject: &str, seen: &Observation) -> Outcome {
    require!(seen.faults.is_empty(), "{subject} {}", seen.faults[0]);
    Ok(())
}

fn first_answer(seen: &Observation) -> &'static str {
    let code = seen.answers.first().map(|answer| answer.unwrap_or(Code::OK));
    code.map_or("no answer", |code| Status::code_name(code).unwrap_or("an unknown code"))
}
