include!("parts.rs");

client!(Right, Right, Right, Completion);
export_plugin!(MyClient);
