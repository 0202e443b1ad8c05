"""The classes that pickles of format 1 name. They only carry their fields to the migration."""
