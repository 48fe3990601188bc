"""Putting MJCF documents together, by the rules that robosuite applies to LIBERO's files."""

import posixpath
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from manipgym.assets.blob import Blob
from manipgym.assets.settings import DataError

Locate = Callable[[str], Blob]
"""Gives a file by its path under some asset folder."""

_SECTIONS = ("asset", "worldbody", "actuator", "sensor", "tendon", "equality", "contact")
_NAMING_ATTRIBUTES = {
    *("name", "objname", "material", "texture", "mesh", "hfield", "site", "target", "tendon"),
    *("body", "body1", "body2", "geom", "geom1", "geom2", "joint", "joint1", "joint2"),
}


def numbers(values: Iterable[float]) -> str:
    """As an attribute's text, with every digit kept."""
    return " ".join(repr(float(value)) for value in values)


def parse_numbers(text: str) -> list[float]:
    return [float(token) for token in text.split()]


@dataclass
class Document:
    """MJCF whose `file` attributes are keys of `files`, so that it depends on no folder."""

    root: Element
    files: dict[str, Blob] = field(default_factory=dict)
    source: str = "the scene"

    @classmethod
    def parse(cls, text: str | bytes, source: str) -> "Document":
        try:
            root = ElementTree.fromstring(text)
        except ElementTree.ParseError as error:
            raise DataError(f"{source} is not valid XML: {error}") from error
        if root.find(".//include") is not None:
            raise DataError(f"{source} includes other files, which is not supported.")
        _inline_default_classes(root)
        return cls(root, source=source)

    def find(self, tag: str, name: str) -> Element:
        for element in self.root.iter(tag):
            if element.get("name") == name:
                return element
        raise DataError(f"{self.source} has no {tag} named {name}.")

    def section(self, tag: str) -> Element:
        found = self.root.find(tag)
        return SubElement(self.root, tag) if found is None else found

    def file_paths(self) -> dict[Element, str]:
        """The assets that still name a file relative to `source`, with its path from the root."""
        folder = posixpath.dirname(self.source)
        return {
            asset: posixpath.normpath(posixpath.join(folder, path))
            for asset in self.root.iterfind("asset/*")
            if (path := asset.get("file")) and path not in self.files
        }

    def locate_files(self, locate: Locate) -> "Document":
        for asset, path in self.file_paths().items():
            if asset.get("type") != "skybox":  # MuJoCo names unnamed assets after their files
                asset.attrib.setdefault("name", posixpath.splitext(posixpath.basename(path))[0])
            self.set_file(asset, locate(path))
        return self

    def set_file(self, asset: Element, blob: Blob) -> None:
        asset.set("file", blob.file_name)
        self.files[blob.file_name] = blob

    def prefix_names(self, prefix: str) -> "Document":
        for element in self.root.iter():
            for attribute in _NAMING_ATTRIBUTES.intersection(element.attrib):
                element.set(attribute, prefix + element.attrib[attribute])
        return self

    def merge(self, other: "Document", parent: Element | None = None) -> None:
        """Take over `other`'s content, with its bodies under `parent`, but not its settings."""
        self.files |= other.files
        assets = {(asset.tag, asset.get("name")) for asset in self.section("asset")}
        for tag in _SECTIONS:
            target = parent if tag == "worldbody" and parent is not None else self.section(tag)
            for element in other.section(tag):
                if tag == "asset":
                    if (element.tag, element.get("name")) in assets:
                        continue
                    assets.add((element.tag, element.get("name")))
                target.append(element)


def load(path: str, locate: Locate) -> Document:
    """A document whose files have yet to be located."""
    return Document.parse(locate(path).read(), path)


def _inline_default_classes(root: Element) -> None:
    """One level of classes, and nothing else of `<default>`, applies."""
    defaults = {
        (group.get("class"), element.tag): element.attrib
        for group in root.iterfind("default/default")
        for element in group
    }
    for section in root.findall("default"):
        root.remove(section)
    for element in root.iter():
        if "class" in element.attrib:
            inherited = defaults.get((element.attrib.pop("class"), element.tag), {})
            element.attrib = inherited | element.attrib
