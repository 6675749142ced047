include!("../plugins/parts.rs");

export_plugin!(MyClient);

fn main() {}
