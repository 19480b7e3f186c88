"""Checks the imports of the library, the utility and the bindings against docs/architecture.md.

A layer may import only from the layers below it, and no files may import each other in a circle,
apart from a module and its own children. A re-export counts as an import of the item's own file.
"""

import graphlib
import re
import sys
from pathlib import Path

Module = tuple[str, ...]

LAYERS_BELOW = {
    "layout": set[str](),
    "reference": {"layout"},
    "cpu": {"layout"},
    "gpu": {"layout"},
    "file": {"cpu", "layout"},
    "array": {"file", "cpu", "gpu", "layout"},
}


def expand(tree: str) -> list[tuple[Module, str]]:
    """The path and the local name of each item in the tree of a `use`."""
    group = re.search(r"([\w:]*)\{([^{}]*)\}", tree)
    if group:
        members = [group[1] + member.strip() for member in group[2].split(",") if member.strip()]
        return expand(tree[: group.start()] + ",".join(members) + tree[group.end() :])
    items = []
    for item in filter(None, map(str.strip, tree.split(","))):
        text, _, alias = item.partition(" as ")
        path = tuple(text.removesuffix("::self").split("::"))
        items.append((path, alias or path[-1]))
    return items


class Crate:
    def __init__(self, root: Path) -> None:
        self.uses: dict[Module, list[tuple[Module, str]]] = {}
        self.inline_paths: dict[Module, list[Module]] = {}
        for file in root.rglob("*.rs"):
            module = file.relative_to(root).with_suffix("").parts
            if module[0] == "bin":
                continue
            module = module[:-1] if module[-1] in ("mod", "lib", "main") else module
            code = re.sub(r"//.*", "", file.read_text()).split("#[cfg(test)]\nmod tests")[0]
            trees = re.findall(r"\buse ([^;]*);", code)
            self.uses[module] = [item for tree in trees for item in expand(tree)]
            paths = re.findall(r"(?<![:\w])\w+(?:::\w+)+", re.sub(r"\buse [^;]*;", "", code))
            self.inline_paths[module] = [tuple(path.split("::")) for path in paths]

    def defining_module(self, module: Module, path: Module) -> Module | None:
        """The module that defines what `path` names in `module`, if it is in this crate."""
        if path[0] == "crate":
            module, path = (), path[1:]
        elif path[0] == "super":
            while path and path[0] == "super":
                module, path = module[:-1], path[1:]
        elif module + path[:1] not in self.uses:
            return None
        while path and module + path[:1] in self.uses:
            module, path = module + path[:1], path[1:]
        for source, name in self.uses[module]:
            if path and name == path[0]:
                return self.defining_module(module, source + path[1:])
        return module

    def imports(self, module: Module) -> set[Module]:
        """The modules that `module` uses, other than itself and its children."""
        paths = [path for path, _ in self.uses[module]] + self.inline_paths[module]
        found = (self.defining_module(module, path) for path in paths)
        return {other for other in found if other and module not in (other, other[:-1])}


def faults(root: Path, layers_below: dict[str, set[str]]) -> list[str]:
    crate = Crate(root)
    graph = {module: crate.imports(module) for module in crate.uses}
    found = [
        f"{'/'.join(module)} imports {'/'.join(other)}, which is not below it"
        for module, others in graph.items()
        for other in others
        if module
        and module[0] in layers_below
        and other[0] in layers_below.keys() - layers_below[module[0]] - {module[0]}
    ]
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        found.append("a circle of imports: " + " <- ".join(map("/".join, error.args[1])))
    return [f"{root}: {fault}" for fault in found]


if __name__ == "__main__":
    root = Path(__file__).parent.parent
    found = faults(root / "src", LAYERS_BELOW)
    for crate in [root / "src/bin/warpbits", *root.glob("bindings/*/src")]:
        found += faults(crate, {})
    sys.exit("\n".join(found) or None)
