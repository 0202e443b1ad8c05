"""The same engine on Dask collections. Dask itself is imported only when one is passed."""
