include!("../plugins/parts.rs");

impl Client for MyClient {
    type Device = Right;
    type Buffer = Right;
    type Executable = Right;
    type Event = Completion;
}

fn main() {}
