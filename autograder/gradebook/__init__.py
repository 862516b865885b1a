"""The only code that touches the gradebook. Reading never writes."""
