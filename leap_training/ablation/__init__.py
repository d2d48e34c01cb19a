"""PrimitiveVLA's Tables 4 and 6: what disassembly and masks each add to the point policy."""
