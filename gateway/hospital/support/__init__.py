"""The hospital's end of support from afar. Start reading at `ordering.py`."""
