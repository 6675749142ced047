//! The custom calls that test programs may use. Each gives back its one operand.

use std::sync::Arc;

use pjrt_cpu_backend::{CustomCall, CustomCalls};
use pjrt_plugin_sdk::{Code, Error};

use crate::Probe;

pub(crate) fn for_tests(probe: Arc<Probe>) -> CustomCalls {
    CustomCalls::new()
        .with("test_hold", move |call| {
            probe.wait_for_release();
            pass_on(call);
            Ok(())
        })
        .with("test_fail", |call| {
            pass_on(call);
            // Its operand says whether to fail, so that one program can fail on one device.
            match call.results[0].bytes().iter().any(|&byte| byte != 0) {
                true => Err(Error::new(Code::DataLoss, "a planted failure")),
                false => Ok(()),
            }
        })
        .with("test_scale", |call| {
            let factor = call.attribute("factor").and_then(|factor| factor.as_f64());
            let factor = factor.ok_or_else(|| Error::invalid_argument("no `factor` was given"))?;
            pass_on(call);
            for number in call.results[0].bytes_mut()?.as_chunks_mut().0 {
                *number = (f32::from_le_bytes(*number) * factor as f32).to_le_bytes();
            }
            Ok(())
        })
}

fn pass_on(call: &mut CustomCall) {
    call.results = std::mem::take(&mut call.operands);
}
