include!("../plugins/parts.rs");

struct MyFence;

impl Event for MyFence {
    fn on_ready(&self, _: Promise) {}
}

struct MyBuffer;

impl Buffer for MyBuffer {
    fn download(&self, _: HostDestination) -> Result<Completion> {
        Ok(Completion::ready())
    }
}

client!(Right, MyBuffer, Right, MyFence);

fn main() {}
