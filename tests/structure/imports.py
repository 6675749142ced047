"""Which source file of a Rust crate names items of which other.

A path or a macro call counts against the file that defines its item, however many re-exports and
globs lie between. A `mod` line or a re-export is no import. Types are not inferred, so a method
call counts for nothing. Run it on a crate's root file to see the circles.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import networkx
import tree_sitter_rust
from tree_sitter import Language, Node, Parser

Segments = tuple[str, ...]
PARSER = Parser(Language(tree_sitter_rust.language()))
NAMES = {"identifier", "type_identifier", "metavariable", "crate", "self", "super"}
WITHOUT_PATHS = {"visibility_modifier", "line_comment", "block_comment"}
PATH_ATTRIBUTE = re.compile(r'#\[path\s*=\s*"(.+)"\]')


@dataclass(eq=False)
class Module:
    """A file, or a `mod` block within one."""

    file: Path
    parent: "Module | None"
    children: dict[str, "Module"] = field(default_factory=dict)
    items: set[str] = field(default_factory=set)
    macros: set[str] = field(default_factory=set)
    aliases: dict[str, list[Segments]] = field(default_factory=dict)
    globs: list[Segments] = field(default_factory=list)
    used_paths: set[Segments] = field(default_factory=set)
    called_macros: set[str] = field(default_factory=set)

    @property
    def root(self) -> "Module":
        return self.parent.root if self.parent else self

    def walk(self) -> Iterator["Module"]:
        yield self
        for child in self.children.values():
            yield from child.walk()


class Target(NamedTuple):
    """What a path names: an item of a module, or without `item` the module itself."""

    module: Module
    item: str | None = None


def text(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def segments(node: Node | None) -> Segments:
    return tuple(part.strip() for part in text(node).split("::")) if node else ()


def imported_names(tree: Node, prefix: Segments = ()) -> Iterator[tuple[str, Segments]]:
    """Each name that a `use` tree brings in, with its path. A glob's name is `*`."""
    path = prefix + segments(tree.child_by_field_name("path"))
    if tree.type in ("use_list", "scoped_use_list"):
        for item in (tree.child_by_field_name("list") or tree).named_children:
            yield from imported_names(item, path)
    elif tree.type == "use_as_clause":
        yield text(tree.child_by_field_name("alias")), path
    else:
        *start, name = prefix + segments(tree)
        if name in ("*", "self"):
            yield start[-1] if name == "self" else name, tuple(start)
        else:
            yield name, (*start, name)


def tokens(node: Node) -> Iterator[Node]:
    """The leaves of a tree, with each `use` declaration as one."""
    if node.child_count == 0 or node.type == "use_declaration":
        yield node
    elif node.type not in WITHOUT_PATHS:
        for child in node.children:
            yield from tokens(child)


def read_use(module: Module, declaration: Node) -> None:
    is_re_export = declaration.children[0].type == "visibility_modifier"
    for tree in declaration.children_by_field_name("argument"):
        for name, path in imported_names(tree):
            if name == "*":
                module.globs.append(path)
            else:
                module.aliases.setdefault(name, []).append(path)
                module.used_paths.update([] if is_re_export else [path])


def read_uses(module: Module, item: Node) -> None:
    """Finds paths among the tokens, so that those within macros count too."""
    path: Segments = ()
    previous = ""
    for token in tokens(item):
        if token.type == "use_declaration":
            read_use(module, token)
        elif token.type in NAMES and previous == "::":
            path = path and (*path, text(token))
        elif token.type != "::":
            if token.type == "!" and len(path) == 1:
                module.called_macros.add(path[0])
            # A lone name before a colon is that of a field or a parameter.
            if len(path) > 1 or token.type != ":":
                module.used_paths.add(path)
            starts_path = token.type in NAMES and previous != "."
            path = (text(token).replace("$crate", "crate"),) if starts_path else ()
        previous = token.type
    module.used_paths.add(path)


def stated_path(declaration: Node) -> str | None:
    """The file that a `#[path]` attribute gives a module."""
    node = declaration.prev_named_sibling
    while node and node.type in ("attribute_item", "line_comment"):
        if match := PATH_ATTRIBUTE.fullmatch(text(node)):
            return match[1]
        node = node.prev_named_sibling
    return None


def read_child(parent: Module, folder: Path, declaration: Node, name: str) -> Module:
    if block := declaration.child_by_field_name("body"):
        return read_module(parent.file, folder / name, parent, block)
    if path := stated_path(declaration):
        file = (parent.file.parent / path).resolve()
        return read_module(file, file.parent, parent)
    file = folder / f"{name}.rs"
    return read_module(file if file.exists() else folder / name / "mod.rs", folder / name, parent)


def read_module(
    file: Path, folder: Path, parent: Module | None = None, block: Node | None = None
) -> Module:
    """`folder` is where the files of the module's children are."""
    module = Module(file, parent)
    for item in (block or PARSER.parse(file.read_bytes()).root_node).named_children:
        name = text(item.child_by_field_name("name"))
        if item.type == "mod_item":
            module.children[name] = read_child(module, folder, item, name.removeprefix("r#"))
        else:
            (module.macros if item.type == "macro_definition" else module.items).add(name)
            read_uses(module, item)
    return module


Lookups = frozenset[tuple[Module, str]]


def look_up(module: Module, name: str, pending: Lookups) -> set[Target]:
    """What a name means in a module. It can be several things, such as a module and a function."""
    if name in ("crate", "self", "super"):
        named = {"crate": module.root, "self": module, "super": module.parent}[name]
        return {Target(named)} if named else set()
    found = {Target(module, name)} if name in module.items else set()
    if name in module.children:
        found.add(Target(module.children[name]))
    # Globs may import each other.
    if (module, name) not in pending:
        pending |= {(module, name)}
        for path in module.aliases.get(name, []):
            if path == (name,) and name in module.macros:
                found.add(Target(module, name))
            found |= resolve(module, path, pending)
        for glob in [] if found or name in module.aliases else module.globs:
            for source in resolve(module, glob, pending):
                found |= set() if source.item else look_up(source.module, name, pending)
    return found


def resolve(module: Module, path: Segments, pending: Lookups = frozenset()) -> set[Target]:
    """What a path names. It is nothing if the path leaves the crate."""
    found = look_up(module, path[0], pending) if path else set()
    for name in path[1:]:
        modules = [target.module for target in found if not target.item]
        if modules:
            # A name that the module does not seem to have is one that a macro defines in it.
            inner = look_up(modules[0], name, pending)
            found = inner or (set() if name in modules[0].aliases else {Target(modules[0], name)})
    return found


def macro_targets(module: Module, name: str) -> set[Target]:
    """Where a macro may come from that is called without an import, as `#[macro_use]` allows."""
    if name in module.aliases or name in module.macros:
        return set()
    definers = [other for other in module.root.walk() if name in other.macros]
    if any(other.file == module.file for other in definers):
        return set()
    return {Target(other, name) for other in definers}


def import_graph(root: Path) -> "networkx.DiGraph[Path]":
    """The files of the crate whose root file is `root`. Each edge has the `names` that it uses."""
    graph: networkx.DiGraph[Path] = networkx.DiGraph()
    for module in read_module(root, root.parent).walk():
        graph.add_node(module.file)
        targets = [resolve(module, path) for path in module.used_paths]
        targets += [macro_targets(module, name) for name in module.called_macros]
        for source, item in set().union(*targets):
            if item and source.file != module.file:
                graph.add_edge(module.file, source.file)
                graph[module.file][source.file].setdefault("names", set()).add(item)
    return graph


def describe(graph: "networkx.DiGraph[Path]", folder: Path) -> list[str]:
    """A line for each edge, with its files named from `folder`."""
    lines = (
        f"{user} -> {source}: {', '.join(sorted(edge['names']))}"
        for user, source, edge in graph.edges(data=True)
    )
    return sorted(line.replace(f"{folder}/", "") for line in lines)


def circles(root: Path) -> list[list[str]]:
    """The imports within each set of files that import each other."""
    graph = import_graph(root)
    sets = networkx.strongly_connected_components(graph)
    return sorted(describe(graph.subgraph(files), root.parent) for files in sets if len(files) > 1)


def imports_into(root: Path, folder: Path, allowed: set[Path]) -> list[str]:
    """The imports from the files under `folder`, by files that are neither there nor allowed."""
    graph = import_graph(root)
    inside = {file for file in graph if file.is_relative_to(folder)}
    if not inside:
        raise ValueError(f"no file of the crate is under {folder}")
    edges = networkx.edge_boundary(graph, set(graph) - inside - allowed, inside)
    return describe(graph.edge_subgraph(edges), root.parent)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        for circle in circles(Path(argument).resolve()):
            print(f"A circle in {argument}:", *circle, sep="\n  ")
