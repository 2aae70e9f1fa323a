"""Tables as users save them: cells, dates, sheets and headings."""
