"""Files to chunks of text, and chunks to counted or numbered words."""
