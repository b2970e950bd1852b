from title_lsp.providers.answer import without_thoughts

__all__ = ["without_thoughts"]
