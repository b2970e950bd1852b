"""The agents' stores, each behind `source.Source`."""
