---@param question string
---@param on_yes fun()
---@param on_no? fun()
return function(question, on_yes, on_no)
  vim.ui.select({ "Yes", "No" }, { prompt = question, kind = "title-lsp.confirm" }, function(choice)
    -- Clears the built-in menu, or the next message would wait for Enter.
    vim.cmd.redraw()
    if choice == "Yes" then
      on_yes()
    elseif on_no then
      on_no()
    end
  end)
end
