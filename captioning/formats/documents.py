"""A file, decoded and parsed once however many formats look at it."""

import re
from functools import cached_property
from typing import Any, cast

from captioning.formats.errors import InputError
from captioning.formats.files import File, read_bytes
from captioning.formats.text import decode, json_values

WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how XLSX or ODS, and XLS begin
JSON = re.compile(r"""\s*(\{\s*["'}]|\[\s*([\[\]{"]|\d+\s*[,\]])|[\[{]\s*$)""")


class Document:
    def __init__(self, file: File) -> None:
        self.file, self.name = file, file.name
        data = read_bytes(file)
        self.workbook = data if data.startswith(WORKBOOKS) else b""
        self.text = "" if self.workbook else decode(data, self.name)
        if not self.workbook and (not self.text or self.text.isspace()):
            raise InputError(f"{self.name}: it is empty")

    @cached_property
    def values(self) -> list[tuple[int, Any]]:
        """JSON values with their lines; none if this is other text."""
        is_json = JSON.match(self.text) or self.name.lower().endswith((".json", ".jsonl"))
        return json_values(self.text, self.name) if is_json else []

    @property
    def json(self) -> Any:
        return self.values[0][1] if len(self.values) == 1 else None

    def beside(self, pattern: re.Pattern[str]) -> list[tuple[re.Match[str], File]]:
        """Files in the same folder whose names match."""
        files: list[File] = list(cast(File, self.file.parent).iterdir())
        files.sort(key=lambda file: file.name)
        return [(match, file) for file in files if (match := pattern.fullmatch(file.name))]
