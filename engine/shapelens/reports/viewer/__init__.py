"""What a worker prepares for the browser. `frontend/src/viewer/document/types.ts` describes the document."""

from shapelens.reports.viewer.answers import answer
from shapelens.reports.viewer.document import write_diff_document, write_document

__all__ = ["answer", "write_diff_document", "write_document"]
