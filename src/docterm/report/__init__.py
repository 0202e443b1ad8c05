"""An evaluation as one HTML page: these modules choose the figures, and templates word them."""
