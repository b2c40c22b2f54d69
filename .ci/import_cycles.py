#!/usr/bin/env python3
"""Fail if the `use` declarations of a crate's files form a cycle. A re-exported name counts as its definition's."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ModulePath = tuple[str, ...]

# The dialect's data structures are recursive: a type can hold an attribute, which can hold a type. An op has
# values, blocks and a definition, all of which lead back to ops.
RECURSIVE_IMPORTS = {
    ("dialect", ("types",), ("attr",)),
    ("dialect", ("location",), ("attr",)),
    ("dialect", ("ir", "op"), ("ir", "value")),
    ("dialect", ("ir", "op"), ("ir", "block")),
    ("dialect", ("ir", "op"), ("ops", "def")),
    ("dialect", ("ir", "value"), ("ir", "block")),
}


def expand_use_tree(tree: str) -> Iterator[ModulePath]:
    """Yield the paths of `a::{b, c::{d, e}}`."""
    prefixes: list[ModulePath] = [()]
    for names, delimiter in re.findall(r"([^{},]*)([{},]|$)", re.sub(r"\s+as \w+|\s", "", tree)):
        path = (*prefixes[-1], *filter(None, names.split("::")))
        if delimiter == "{":
            prefixes.append(path)
        elif names:
            yield path
        if delimiter == "}":
            prefixes.pop()


def resolve_path(path: ModulePath, module: ModulePath) -> ModulePath:
    """Return `path`, as written in `module`, relative to the crate's root."""
    if path[0] == "crate":
        return path[1:]
    while path[0] == "super":
        path, module = path[1:], module[:-1]
    return module + path


def read_imports(crate: Path) -> dict[ModulePath, set[ModulePath]]:
    paths: dict[ModulePath, list[ModulePath]] = {}
    reexports: dict[ModulePath, ModulePath] = {}
    for file in (crate / "src").rglob("*.rs"):
        parts = file.relative_to(crate / "src").with_suffix("").parts
        module = parts[:-1] if parts[-1] in ("mod", "lib") else parts
        paths[module] = []
        for visibility, tree in re.findall(r"^(pub(?:\([\w :]+\))? )?use ([^;]+);", file.read_text(), re.MULTILINE):
            for path in expand_use_tree(tree):
                if visibility and len(path) > 1:
                    reexports[(*module, path[-1])] = resolve_path(path, module)
                else:
                    paths[module].append(resolve_path(path, module))

    def find_module(path: ModulePath) -> ModulePath:
        return path if path in paths else find_module(reexports.get(path, path[:-1]))

    return {module: {find_module(path) for path in used} - {module} for module, used in paths.items()}


def main() -> None:
    for manifest in sorted(Path(__file__).resolve().parent.parent.glob("*/src/lib.rs")):
        crate = manifest.parent.parent
        graph = {
            module: {other for other in imports if (crate.name, module, other) not in RECURSIVE_IMPORTS}
            for module, imports in read_imports(crate).items()
        }
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            sys.exit(f"{crate.name} has an import cycle: {' -> '.join('::'.join(module) for module in reversed(error.args[1]))}")


if __name__ == "__main__":
    main()
