"""PDF files. Each page's text ends with a form feed."""

import pypdfium2

from workbench.library.readers import PDFIUM_LOCK
from workbench.library.readers.content import Content
from workbench.library.readers.limits import MAX_PACKED_BYTES, read_whole
from workbench.library.readers.reading import Entry, Outcomes, Reading, Unreadable


def read_pdf(content: Content) -> Outcomes:
    data = read_whole(content.stream, MAX_PACKED_BYTES)
    with PDFIUM_LOCK:
        try:
            with pypdfium2.PdfDocument(data) as document:
                pages = [page.get_textpage().get_text_range().replace("\ufffe", "") for page in document]
        except pypdfium2.PdfiumError as error:
            if "password" in str(error):
                raise Unreadable("it is a PDF that needs a password; open it and save a copy without one") from None
            raise Unreadable("it is a PDF that is damaged or cut off; copy or download it again") from None
    if not "".join(pages).strip():
        raise Unreadable("it is a scan with no text in it")
    yield Entry("", Reading("\f\n\n".join(pages) + "\f", original=data))
