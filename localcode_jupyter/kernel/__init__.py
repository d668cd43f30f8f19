"""Everything that knows IPython: magics, running code, summaries and renderers."""
