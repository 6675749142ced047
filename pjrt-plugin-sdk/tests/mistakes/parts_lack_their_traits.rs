include!("../plugins/parts.rs");

struct MyDevice;
struct MyBuffer;
struct MyExecutable;
struct MyFence;

client!(MyDevice, MyBuffer, MyExecutable, MyFence);

fn main() {}
