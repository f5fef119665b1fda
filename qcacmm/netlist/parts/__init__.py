"""Recognises the gates, inverters, crossings and loops of a netlist. `finding` joins the steps."""
