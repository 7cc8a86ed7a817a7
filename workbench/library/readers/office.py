"""What Word and Excel files share: XML parts in a zip, and their properties."""

import re
import zipfile

from workbench.library.readers.fields import doi_in
from workbench.library.readers.limits import MAX_EXPORT_BYTES, Allowance, admit, too_large
from workbench.library.readers.reading import Reading, iso_date
from workbench.library.readers.safe_xml import Element, parse_xml
from workbench.library.readers.titles import real_authors, real_title


class Package:
    def __init__(self, archive: zipfile.ZipFile, allowance: Allowance) -> None:
        self._archive = archive
        self._allowance = allowance
        self.names = archive.namelist()

    def read(self, name: str) -> bytes:
        member = self._archive.getinfo(name)
        admit(member, self._allowance)
        if member.file_size > MAX_EXPORT_BYTES:
            raise too_large(MAX_EXPORT_BYTES)
        with self._archive.open(member) as part:
            return part.read(member.file_size)

    def xml(self, name: str) -> Element:
        """A part that is missing is an empty one."""
        if name not in self.names:
            return parse_xml("<none/>")
        # The strict kind of these formats differs from the usual one by its namespaces.
        strict = rb"http://purl\.oclc\.org/ooxml/(wordprocessingml|officeDocument)/"
        return parse_xml(re.sub(strict, rb"http://schemas.openxmlformats.org/\1/2006/", self.read(name)))

    def about(self) -> Reading:
        core = self.xml("docProps/core.xml")
        title, creator, created, identifier = (
            core.findtext(f"{{*}}{name}") or "" for name in ("title", "creator", "created", "identifier")
        )
        meta = {"authors": real_authors(creator), "doi": doi_in(identifier)}
        return Reading("", real_title(title), iso_date(created), meta)
