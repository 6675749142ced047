//! Rust code that lists every size, offset and constant of our declarations and of upstream's.
//!
//! Both lists come from the declarations themselves, so the test cannot miss a new field.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use syn::{Field, ImplItem, Item, Type};

const UPSTREAM_INCLUDE: &str = "PJRT_UPSTREAM_INCLUDE";

pub fn generate() -> String {
    println!("cargo::rerun-if-env-changed={UPSTREAM_INCLUDE}");
    let ours: Vec<Item> = files_under(Path::new("abi"))
        .iter()
        .filter(|path| !path.starts_with("abi/build") && !path.starts_with("abi/tests"))
        // Not PJRT's. Handlers that are built against jaxlib's header test it.
        .filter(|path| !path.ends_with("xla_ffi.rs"))
        .flat_map(|path| parse(&std::fs::read_to_string(path).expect("abi/ is readable")))
        .collect();
    let upstream = std::env::var_os(UPSTREAM_INCLUDE)
        .map(|folder| bind_upstream(Path::new(&folder)))
        .unwrap_or_default();
    format!(
        "#[allow(warnings, clippy::all, clippy::restriction)] mod upstream {{ {upstream} }}\n\
         #[allow(clippy::all)] fn our_facts() -> Facts {{ {} }}\n\
         #[allow(clippy::all)] fn upstream_facts() -> Facts {{ {} }}\n",
        list_facts(&ours, "pjrt_abi"),
        list_facts(&parse(&upstream), "upstream"),
    )
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder)
        .unwrap_or_else(|error| panic!("cannot list {}: {error}", folder.display()));
    let mut paths: Vec<_> = entries.map(|entry| entry.expect("a folder entry").path()).collect();
    paths.sort();
    paths
        .into_iter()
        .flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] })
        .collect()
}

fn bind_upstream(folder: &Path) -> String {
    const HEADERS: [&str; 5] = [
        "pjrt_c_api.h",
        "pjrt_c_api_layouts_extension.h",
        "pjrt_c_api_memory_descriptions_extension.h",
        "pjrt_c_api_profiler_extension.h",
        "pjrt_c_api_shardings_extension.h",
    ];
    // A bare libclang has no `stddef.h`; borrow the C compiler's.
    let builtin = Command::new("cc").arg("-print-file-name=include").output().expect("cc runs");
    let builtin = String::from_utf8_lossy(&builtin.stdout);
    let headers: Vec<_> = files_under(folder)
        .into_iter()
        .filter(|path| HEADERS.iter().any(|name| path.ends_with(name)))
        .map(|path| path.display().to_string())
        .collect();
    assert!(!headers.is_empty(), "{UPSTREAM_INCLUDE}: no pjrt_c_api.h in {}", folder.display());
    bindgen::builder()
        .headers(headers)
        .clang_args(["-isystem", builtin.trim(), "-I", &folder.display().to_string()])
        .allowlist_item("(PJRT|PLUGIN)_.*")
        .prepend_enum_name(false)
        .layout_tests(false)
        .generate_comments(false)
        .generate()
        .expect("libclang reads the upstream headers")
        .to_string()
}

fn parse(source: &str) -> Vec<Item> {
    syn::parse_file(source).expect("the declarations parse").items
}

/// The body of a function that returns the facts of `items`, which are in `module`.
fn list_facts(items: &[Item], module: &str) -> String {
    let unions: HashMap<String, Vec<&Field>> = items
        .iter()
        .filter_map(|item| match item {
            Item::Union(item) => Some((item.ident.to_string(), item.fields.named.iter().collect())),
            _ => None,
        })
        .collect();

    let mut facts = String::new();
    let mut add = |key: String, value: String| {
        writeln!(facts, "({key:?}, ({value}) as usize),").expect("a string grows");
    };
    for item in items {
        match item {
            Item::Struct(item) => {
                let (name, path) = (&item.ident, format!("{module}::{}", item.ident));
                for (c_name, access) in item.fields.iter().flat_map(|f| members(f, &unions)) {
                    add(format!("{name}.{c_name} offset"), format!("offset_of!({path}, {access})"));
                    add(
                        format!("{name}.{c_name} size"),
                        format!("size_of_member!({path}, {access})"),
                    );
                }
            }
            Item::Const(item) if !item.ident.to_string().starts_with('_') => {
                add(item.ident.to_string(), format!("{module}::{}", item.ident));
            }
            Item::Impl(item) if item.trait_.is_none() => {
                let name = type_name(&item.self_ty).expect("an impl of a named type");
                // The one enum whose constants do not start with its whole name.
                let prefix = name.replace("PJRT_NamedValue_Type", "PJRT_NamedValue");
                for member in &item.items {
                    if let ImplItem::Const(constant) = member {
                        let constant = &constant.ident;
                        add(
                            format!("{prefix}_{constant}"),
                            format!("{module}::{name}::{constant}.0"),
                        );
                    }
                }
            }
            Item::Macro(item) if item.mac.path.segments.iter().any(|s| s.ident == "declare") => {
                for entry in item.mac.tokens.to_string().split_terminator(',') {
                    let name = entry.split_whitespace().next().expect("`Struct => last_field`");
                    add(format!("{name}_STRUCT_SIZE"), format!("{module}::{name}::STRUCT_SIZE"));
                }
            }
            _ => {}
        }
    }
    format!("collect_facts(&[{facts}])")
}

/// The C name and the Rust path of a field, or of each member if the field is a union.
fn members(field: &Field, unions: &HashMap<String, Vec<&Field>>) -> Vec<(String, String)> {
    let (Some(ident), syn::Visibility::Public(_)) = (&field.ident, &field.vis) else {
        return Vec::new();
    };
    let c_name = |rust: &str| rust.trim_start_matches("r#").trim_end_matches('_').to_owned();
    match type_name(&field.ty).and_then(|name| unions.get(&name)) {
        None => vec![(c_name(&ident.to_string()), ident.to_string())],
        Some(fields) => fields
            .iter()
            .filter_map(|member| member.ident.as_ref())
            .map(|member| (c_name(&member.to_string()), format!("{ident}.{member}")))
            .collect(),
    }
}

fn type_name(ty: &Type) -> Option<String> {
    match ty {
        Type::Path(ty) => ty.path.get_ident().map(ToString::to_string),
        _ => None,
    }
}
