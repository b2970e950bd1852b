---@param question string
---@param on_yes fun()
return function(question, on_yes)
  vim.ui.select({ "Yes", "No" }, { prompt = question, kind = "title-lsp.confirm" }, function(choice)
    if choice == "Yes" then
      on_yes()
    end
  end)
end
