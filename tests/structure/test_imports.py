"""What the checker finds in small crates."""

import imports
import pytest


@pytest.fixture
def crate(tmp_path):
    def write(files):
        for name, source in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(source)
        return tmp_path / "lib.rs"

    return write


def with_b_importing_a(source_of_a):
    return {
        "lib.rs": "mod a; #[macro_use] mod b; pub use b::*; pub use b::B as Renamed;",
        "a.rs": f"pub struct A; {source_of_a}",
        "b.rs": """
            pub struct B(crate::a::A);
            pub fn a() {}
            pub fn helper() {}
            macro_rules! define { ($name:ident) => { pub struct $name; } }
            define!(Generated);
        """,
    }


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("use crate::b::B;", "B"),
        ("use super::{b::{B as Other}};", "B"),
        ("use crate::Renamed;", "B"),
        ("use crate::B;", "B"),
        ("use crate::*; fn f(_: B) {}", "B"),
        ("use crate::b::{self}; fn f() { b::helper() }", "helper"),
        ("fn f() { use crate::b::{B}; }", "B"),
        ("fn f() { assert!(crate::b::B::new()) }", "B"),
        ("macro_rules! m { () => { $crate::b::helper() } }", "helper"),
        ("impl super::b::B {}", "B"),
        ("pub use crate::b::B; type C = B;", "B"),
        ("mod tests { use super::super::b::B; }", "B"),
        ("use crate::b::a;", "a"),
        ("use crate::b::Generated;", "Generated"),
        ("define!(Mine);", "define"),
    ],
)
def test_each_way_to_import_closes_a_circle(crate, source, name):
    found = imports.circles(crate(with_b_importing_a(source)))
    assert found == [[f"a.rs -> b.rs: {name}", "b.rs -> a.rs: A"]]


@pytest.mark.parametrize(
    "source",
    [
        "pub use crate::b::B;",
        '/// See [`crate::b::B`].\nconst TEXT: &str = "crate::b::B";',
        "use other_crate::b::B;",
        "use crate::*; struct B; fn f(_: B) {}",
        "use crate::*; fn f(helper: A) { assert!(x.helper()) }",
        "pub(in crate::b) fn f() {}",
    ],
)
def test_what_is_no_import_closes_none(crate, source):
    assert imports.circles(crate(with_b_importing_a(source))) == []


def test_a_circle_is_followed_through_each_layout_of_files(crate):
    files = {
        "lib.rs": 'mod a; mod outside; #[path = "elsewhere/file.rs"] #[cfg(unix)] mod c;',
        "a/mod.rs": "pub mod b; pub struct A(b::B);",
        "a/b.rs": "pub struct B(crate::c::C);",
        "elsewhere/file.rs": "pub struct C(crate::a::A);",
        "outside.rs": "use crate::a::A;",
    }
    assert imports.circles(crate(files)) == [
        [
            "a/b.rs -> elsewhere/file.rs: C",
            "a/mod.rs -> a/b.rs: B",
            "elsewhere/file.rs -> a/mod.rs: A",
        ]
    ]


def test_an_import_from_a_closed_folder_is_found(crate):
    root = crate(
        {
            "lib.rs": "mod export; mod runtime; pub use export::Table; fn f(_: Table) {}",
            "export/mod.rs": "mod table; pub use table::Table; fn f(_: Table) {}",
            "export/table.rs": "pub struct Table;",
            "runtime.rs": "use crate::Table;",
        }
    )
    found = imports.imports_into(root, root.parent / "export", allowed={root})
    assert found == ["runtime.rs -> export/table.rs: Table"]


def test_a_closed_folder_must_hold_part_of_the_crate(crate):
    root = crate({"lib.rs": ""})
    with pytest.raises(ValueError, match="no file"):
        imports.imports_into(root, root.parent / "renamed", allowed=set())
