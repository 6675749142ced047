include!("../plugins/parts.rs");

struct MyBuffer(*mut u8);

impl Buffer for MyBuffer {
    fn download(&self, _: HostDestination) -> Result<Completion> {
        Ok(Completion::ready())
    }
}

fn main() {}
