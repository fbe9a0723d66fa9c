"""JSON and XML, read as trees. A record is a node that holds text, at any depth, and inherits its ancestors' fields."""
