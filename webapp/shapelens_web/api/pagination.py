from rest_framework.pagination import CursorPagination


class NewestFirst(CursorPagination):
    """A cursor needs no count, and skips nothing when rows are added between pages."""

    ordering = "-created_at"
    page_size = 20
    page_size_query_param = "limit"
    max_page_size = 200
