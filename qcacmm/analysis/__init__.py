"""What can be told of a layout without simulating it."""
