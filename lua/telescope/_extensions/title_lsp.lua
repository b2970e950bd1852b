---`:Telescope title_lsp`
return require("telescope").register_extension({
  exports = {
    title_lsp = function(options)
      options = options or {}
      require("title-lsp").pick({
        picker = "telescope",
        scope = options.scope,
        query = options.default_text,
        options = options,
      })
    end,
  },
})
