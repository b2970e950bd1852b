"""The use cases. Front ends reach them through `library.Library` and `live.Live`."""
