"""Fails if any Rust files of a crate import each other in a circle."""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

Module = tuple[str, ...]

NOISE = re.compile(r'//.*|r#"(?s:.*?)"#|\'"\'|"(?:\\(?s:.)|[^"\\])*"')
TESTS = re.compile(r"#\[cfg\((?:all\()?test\b.*\n(?:pub )?mod \w+ \{(?s:.*)")
ITEM = r"(?<![\w'*])(?:struct|enum|trait|type|fn|const|static|macro_rules!)"
USE = re.compile(r"\buse ([^;]+);")
PATH = re.compile(r"(?<![\w:$])\w+(?:::\w+)+")


def paths_in(tree: str) -> Iterator[tuple[str, Module]]:
    """Each name that a `use` brings in, with its path."""
    stack: list[Module] = [()]
    path: Module = ()
    alias = None
    for token in re.findall(r"\bas \w+|[\w*]+|[{},]", tree + ","):
        if token == "{":
            stack.append(stack[-1] + path)
            path = ()
        elif token in ",}":
            if path:
                whole = stack[-1] + (() if path == ("self",) else path)
                yield alias or whole[-1], whole
            path, alias = (), None
            if token == "}":
                stack.pop()
        elif token.startswith("as "):
            alias = token[3:]
        else:
            path += (token,)


class Crate:
    def __init__(self, folder: Path) -> None:
        self.files: dict[Module, Path] = {}
        for file in folder.rglob("*.rs"):
            parts = file.relative_to(folder).with_suffix("").parts
            self.files[parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts] = file
        self.code = {module: TESTS.sub("", NOISE.sub("", file.read_text())) for module, file in self.files.items()}
        self.uses = {
            module: [use for tree in USE.findall(code) for use in paths_in(tree)] for module, code in self.code.items()
        }

    def own_module(self, module: Module, path: Module) -> Module | None:
        for name in path:
            module = {"crate": (), "super": module[:-1], "self": module}.get(name, (*module, name))
        return module if module in self.files else None

    def home(self, module: Module, path: Module) -> Module | None:
        """The file that defines what `path` names in `module`, if it is this crate's."""
        first, rest = path[0], path[1:]
        inner = self.own_module(module, (first,))
        if inner is not None:
            return self.home(inner, rest) if rest else inner
        defines = rf"{ITEM} {re.escape(first)}\b"
        if first == "*" or re.search(defines, self.code[module]):
            return module
        for name, used in self.uses[module]:
            if name == first and used[0] != first:
                return self.home(module, used + rest)
        for name, used in self.uses[module]:
            inner = self.own_module(module, used[:-1]) if name == "*" else None
            if inner is not None and re.search(defines, self.code[inner]):
                return inner
        return None

    def imports(self, module: Module) -> set[Path]:
        """A name that is only passed on is no import, and a module is imported by its items."""
        body = USE.sub("", self.code[module])
        paths = [tuple(path.split("::")) for path in PATH.findall(body)]
        words = set(re.findall(r"\b\w+\b(?!::)", re.sub(r"\bmod \w+;", "", body)))
        paths += [path for name, path in self.uses[module] if name in words]
        homes = {self.home(module, path) for path in paths}
        return {self.files[home] for home in homes if home is not None and home != module}


def main() -> int:
    circles = 0
    for folder in sorted(Path(__file__).parent.parent.glob("*/src")):
        crate = Crate(folder)
        graph = {file: crate.imports(module) for module, file in crate.files.items()}
        while True:
            try:
                TopologicalSorter(graph).prepare()
                break
            except CycleError as error:
                circle: list[Path] = error.args[1][::-1]
                names = (str(file.relative_to(folder)) for file in circle)
                print(f"{folder.parent.name}:", " -> ".join(names))
                graph[circle[0]].discard(circle[1])
                circles += 1
    return 1 if circles else 0


if __name__ == "__main__":
    sys.exit(main())
