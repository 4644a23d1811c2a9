"""What the routes of every feature share: field types, paging and error replies."""
