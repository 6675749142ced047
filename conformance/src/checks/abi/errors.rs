//! Error objects, and null handles.

use crate::check::Check;
use crate::checks::fixtures::is_text;
use crate::host::{Api, Code, Status};
use crate::outcome::{refused, require, same};
use crate::suite::Suite;

pub fn register(checks: &mut Vec<Check>) {
    let suite = &mut Suite::new("abi.error", checks);
    suite
        .header("contents", "An error has a code from the header other than OK, and a message.")
        .covers(&["Error_Message", "Error_GetCode", "Error_Destroy"])
        .run(|cx| {
            let error = cx.client()?.provoke_error()?;
            let status = error.status()?;
            require!(
                status.code != Code::OK && Status::code_name(status.code).is_some(),
                "it is {status}"
            );
            is_text("the message", &status.message)?;
            same("a second reading", error.status()?, status)
        });
    suite.header("independent", "Each error is its own object, and outlives the others.").run(
        |cx| {
            let client = cx.client()?;
            let (first, second) = (client.provoke_error()?, client.provoke_error()?);
            require!(first.address() != second.address(), "two live errors have one address");
            let status = second.status()?;
            drop(first);
            refused("looking up an absent device", client.lookup_addressable_device(999_999))?;
            same("the remaining error", second.status()?, status)
        },
    );
    suite
        .jax("payloads", "PJRT_Error_ForEachPayload succeeds; JAX recurses for ever if it fails.")
        .covers(&["Error_ForEachPayload"])
        .run(|cx| {
            cx.since(99)?;
            let error = cx.client()?.provoke_error()?;
            same("a second visit", error.payloads()?, error.payloads()?)
        });
    suite.header("function_table", "An error's function table agrees with the slots.").run(|cx| {
        cx.since(114)?;
        let error = cx.client()?.provoke_error()?;
        same("the table's answer", error.status_by_table()?, error.status()?)
    });

    let suite = &mut Suite::new("abi.destroy_null", checks);
    for slot in Api::NULL_DESTROYS {
        let optional =
            ["Context", "Topology", "Stream", "Manager"].iter().any(|part| slot.contains(part));
        suite
            .header(slot, format!("PJRT_{slot} accepts a null handle."))
            .optional_if(optional)
            .run(move |cx| Ok(cx.api.call_with_zeros(&format!("PJRT_{slot}"))?));
    }
}
