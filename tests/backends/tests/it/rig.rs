//! A client of a test backend, created through the C API, and programs to run on it.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pjrt_conformance::array::Array;
use pjrt_conformance::host::{
    Api, Buffer, Client, Code, CompileOptions, Error, Loaded, Result, Value,
};
use pjrt_plugin_sdk::abi::{PJRT_Api, PJRT_GetPjrtApi};
use pjrt_plugin_sdk::api_table;
use pjrt_test_backends::{Observed, Probe, StreamOrdered, Synchronous};
use prost::Message;

pub extern "C" fn synchronous() -> *const PJRT_Api {
    api_table!(Observed<Synchronous>)
}

pub extern "C" fn stream_ordered() -> *const PJRT_Api {
    api_table!(Observed<StreamOrdered>)
}

pub struct Rig {
    pub api: &'static Api,
    pub client: Client,
    pub probe: Arc<Probe>,
}

impl Rig {
    pub fn new(backend: PJRT_GetPjrtApi) -> Self {
        // SAFETY: both backends give a table of the SDK's.
        Self::with_options(unsafe { Api::from_entry(backend) }, &[])
    }

    pub fn with_options(api: &'static Api, options: &[(String, Value)]) -> Self {
        Self::try_new(api, options).unwrap()
    }

    pub fn try_new(api: &'static Api, options: &[(String, Value)]) -> Result<Self> {
        let (probe, id) = Probe::register();
        let options = [options, &[("probe".into(), Value::Int(id))]].concat();
        Ok(Self { api, client: Client::create(api, &options)?, probe })
    }

    /// A program from one `tensor<f32>`, `%x`, to another, `%y`, on device 0.
    pub fn compile(&self, body: &str) -> Result<Loaded<'_>> {
        self.compile_for(&[0], "", body)
    }

    /// The same, with one replica on each of `devices` and these attributes on `%x`.
    pub fn compile_for(&self, devices: &[i32], attributes: &str, body: &str) -> Result<Loaded<'_>> {
        let text = format!(
            "func.func @main(%x: tensor<f32> {{{attributes}}}) -> tensor<f32> {{
               {body}
               return %y : tensor<f32>
             }}"
        );
        self.client.compile(
            "mlir",
            text.as_bytes(),
            &CompileOptions::new(devices, 1).encode_to_vec(),
        )
    }

    pub fn upload(&self, device: usize, value: f32) -> Result<Buffer<'_>> {
        self.client.devices()?[device].upload(&scalar(value))
    }

    /// A buffer that gets `value` only when the function is called.
    pub fn late(
        &self,
        device: usize,
        value: f32,
    ) -> Result<(Buffer<'_>, impl FnOnce() -> Result<()>)> {
        let memory = self.client.devices()?[device].default_memory()?;
        let (buffer, fulfil) = memory.alias_buffer(&scalar(value).shape)?;
        Ok((buffer, move || fulfil(&self.upload(device, value)?)))
    }

    pub fn live_buffers(&self) -> usize {
        self.probe.live_buffers.load(SeqCst)
    }
}

pub const DOUBLE: &str = "%y = stablehlo.add %x, %x : tensor<f32>";
/// Gives back its argument once [`Probe::release`] is called.
pub const HOLD: &str = "%y = stablehlo.custom_call @test_hold(%x) : (tensor<f32>) -> tensor<f32>";
pub const DONATED: &str = "tf.aliasing_output = 0 : i32";

pub fn scalar(value: f32) -> Array {
    Array::f32(&[], [value])
}

pub fn read(buffer: &Buffer) -> Result<f64> {
    Ok(buffer.download()?.numbers()[0])
}

#[track_caller]
pub fn assert_fails<T>(outcome: Result<T>, code: Code, words: &str) {
    match outcome {
        Err(Error::Plugin { status, .. }) => {
            assert!(status.code == code && status.message.contains(words), "{status}");
        }
        Err(other) => panic!("{other}"),
        Ok(_) => panic!("it succeeded, but should have failed with `{words}`"),
    }
}

/// For what happens on an SDK thread, soon after an event. [`fail_on_hang`] bounds it.
pub fn wait_until(condition: impl Fn() -> bool) {
    while !condition() {
        std::thread::sleep(Duration::from_millis(1));
    }
}

pub fn fail_on_hang(test: impl FnOnce() -> Result<()> + Send + 'static) -> Result<()> {
    let (finished, outcome) = mpsc::channel();
    std::thread::spawn(move || finished.send(test()));
    match outcome.recv_timeout(Duration::from_secs(300)) {
        Ok(outcome) => outcome,
        Err(RecvTimeoutError::Timeout) => panic!("the test hangs"),
        Err(RecvTimeoutError::Disconnected) => panic!("the test panicked"),
    }
}

/// Gives the SDK's threads time to do what they must not. It can only miss a fault, never make one up.
pub fn let_threads_run() {
    std::thread::sleep(Duration::from_millis(100));
}
