---@param question string
---@param on_yes fun()
return function(question, on_yes)
  vim.ui.select({ "Yes", "No" }, { prompt = question, kind = "title-lsp.confirm" }, function(choice)
    -- Clears the built-in menu, or the next message would wait for Enter.
    vim.cmd.redraw()
    if choice == "Yes" then
      on_yes()
    end
  end)
end
