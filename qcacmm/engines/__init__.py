"""The simulation engines. They read only the cells of a layout, never its description."""
