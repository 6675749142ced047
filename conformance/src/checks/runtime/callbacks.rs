//! Programs that exchange values with the host.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use crate::array::Array;
use crate::checks::fixtures::{
    bytes_match, carries_planted, double_sample, doubles, eventually, holds, scaled,
};
use crate::context::Context;
use crate::failure::Failure;
use crate::host::{self, Buffer, Callbacks, Launch, Status, Stream};
use crate::outcome::{Outcome, require, same};
use crate::suite::Suite;

fn ramp() -> Array {
    Array::ramp(&[256], 1.0)
}

const SEND: &str = r#"func.func @main(%x: tensor<256xf32>) -> tensor<256xf32> {
  %y = stablehlo.add %x, %x : tensor<256xf32>
  %start = stablehlo.create_token : !stablehlo.token
  %sent = "stablehlo.send"(%y, %start) {
    channel_handle = #stablehlo.channel_handle<handle = 1, type = 2>, is_host_transfer = true
  } : (tensor<256xf32>, !stablehlo.token) -> !stablehlo.token
  return %y : tensor<256xf32>
}"#;

const RECEIVE: &str = r#"func.func @main(%x: tensor<256xf32>) -> tensor<256xf32> {
  %start = stablehlo.create_token : !stablehlo.token
  %received:2 = "stablehlo.recv"(%start) {
    channel_handle = #stablehlo.channel_handle<handle = 2, type = 3>, is_host_transfer = true
  } : (!stablehlo.token) -> (tensor<256xf32>, !stablehlo.token)
  %y = stablehlo.add %x, %received#0 : tensor<256xf32>
  return %y : tensor<256xf32>
}"#;

/// Runs `program` on [`ramp`]. The outer result is that of compiling.
fn run_with(
    cx: &Context,
    program: &str,
    callbacks: Callbacks,
) -> Outcome<host::Result<Buffer<'static>>> {
    let (loaded, input) = (cx.compile(program)?, cx.device()?.upload(&ramp())?);
    let launch = Launch { callbacks: Some(callbacks.leak()), ..Launch::default() };
    let launched = loaded.launch(&[vec![&input]], &launch).and_then(|launched| launched.single());
    Ok(launched.and_then(|(output, done)| done.wait().map(|()| output)))
}

/// Feeds ten times [`ramp`] in two chunks, whatever else goes wrong.
fn feed(stream: Stream, freed: &'static AtomicUsize) -> Outcome {
    let bytes = scaled(&ramp(), 10.0).bytes;
    let (total, granule, at_first) =
        (stream.total_bytes(), stream.granule_size(), stream.current_bytes());
    let first = stream.add_chunk(&bytes[..512], freed);
    let halfway = stream.current_bytes();
    stream.add_chunk(&bytes[512..], freed).and(first)?;
    same("(total, bytes at first, after a chunk)", (total?, at_first?, halfway?), (1024, 0, 512))?;
    let granule = granule?;
    require!(granule > 0, "the granule size is {granule}");
    Ok(())
}

pub fn register(suite: &mut Suite) {
    suite.jax("send", "A send hands its value to its channel's callback.").optional().run(|cx| {
        let (sender, chunks) = mpsc::channel();
        let on_send = move |chunk| {
            _ = sender.send(chunk);
            Ok(())
        };
        let callbacks =
            Callbacks { api: cx.api, on_send: Some(Box::new(on_send)), on_receive: None };
        let output = run_with(cx, SEND, callbacks)??;
        let sent = chunks.try_iter().collect::<host::Result<Vec<_>>>()?.concat();
        bytes_match("what was sent", sent, &scaled(&ramp(), 2.0))?;
        holds(&output, &scaled(&ramp(), 2.0))
    });
    suite.jax("send_error", "A callback's error fails the execution alone.").optional().run(|cx| {
        let on_send = Box::new(|_| Err(Status::planted()));
        let callbacks = Callbacks { api: cx.api, on_send: Some(on_send), on_receive: None };
        carries_planted("the execution", run_with(cx, SEND, callbacks)?)?;
        doubles(&double_sample(cx)?, cx.device()?)
    });
    suite
        .jax("recv", "A recv reads a stream, which counts bytes and frees each chunk once.")
        .covers(&[
            "CopyToDeviceStream_TotalBytes",
            "CopyToDeviceStream_GranuleSize",
            "CopyToDeviceStream_CurrentBytes",
            "CopyToDeviceStream_AddChunk",
            "CopyToDeviceStream_Destroy",
        ])
        .optional()
        .run(|cx| {
            let ((sender, fed), freed) =
                (mpsc::channel(), &*Box::leak(Box::new(AtomicUsize::new(0))));
            let on_receive = Box::new(move |stream| _ = sender.send(feed(stream, freed)));
            let callbacks = Callbacks { api: cx.api, on_send: None, on_receive: Some(on_receive) };
            holds(&run_with(cx, RECEIVE, callbacks)??, &scaled(&ramp(), 11.0))?;
            fed.recv().map_err(Failure::new)??;
            eventually(|| Ok(freed.load(Ordering::SeqCst) >= 2))?;
            same("the number of chunks freed", freed.load(Ordering::SeqCst), 2)
        });
}
