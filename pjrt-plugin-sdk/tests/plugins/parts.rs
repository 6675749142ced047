// A correct plugin in parts, of which each mistake leaves one out or gets one wrong.

use pjrt_plugin_sdk::*;

struct MyClient;

#[allow(unused_macros)]
macro_rules! client {
    ($device:ty, $buffer:ty, $executable:ty, $event:ty) => {
        impl Client for MyClient {
            type Device = $device;
            type Buffer = $buffer;
            type Executable = $executable;
            type Event = $event;

            const PLATFORM: &str = "mine";

            fn create(_: &CreateOptions) -> Result<Self> {
                Ok(Self)
            }

            fn devices(&self) -> &[$device] {
                &[]
            }

            fn upload(&self, _: HostArray, _: Placement) -> Result<Pending<$buffer, $event>> {
                Err(Error::unimplemented("upload"))
            }

            fn compile(&self, _: &Program) -> Result<$executable> {
                Err(Error::unimplemented("compile"))
            }
        }
    };
}

struct Right;

impl Device for Right {
    fn kind(&self) -> &str {
        "right"
    }
}

impl<E> Buffer<E> for Right {
    fn download(&self, _: HostDestination) -> Result<E> {
        Err(Error::unimplemented("download"))
    }
}

impl<C: Client> Executable<C> for Right {
    fn launch(
        &self,
        _: &C,
        _: &mut Launch<C::Buffer, C::Event>,
    ) -> Result<Pending<Vec<C::Buffer>, C::Event>> {
        Err(Error::unimplemented("launch"))
    }
}
