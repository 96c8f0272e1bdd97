"""The gateway's end of support from afar. Start reading at `agent.py`."""
