"""PDFium serves one thread at a time, even for different documents. Close its objects before letting go."""

import threading

PDFIUM_LOCK = threading.RLock()
