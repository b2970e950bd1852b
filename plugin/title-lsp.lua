if vim.g.loaded_title_lsp then
  return
end
vim.g.loaded_title_lsp = true

if vim.fn.has("nvim-0.11") == 0 then
  vim.notify("title-lsp needs Neovim 0.11 or later.", vim.log.levels.ERROR)
  return
end

for group, link in pairs({
  TitleLspTitle = "NONE",
  TitleLspAuto = "Comment",
  TitleLspUntitled = "Comment",
  TitleLspDetail = "Comment",
  TitleLspFacts = "Comment",
  TitleLspAgent = "Identifier",
  TitleLspProject = "Directory",
  TitleLspMatch = "Search",
  TitleLspActive = "DiagnosticOk",
  TitleLspAttention = "DiagnosticWarn",
  TitleLspNotice = "DiagnosticInfo",
  TitleLspError = "DiagnosticError",
  TitleLspSpeaker = "Special",
}) do
  vim.cmd.highlight({ "default", "link", group, link })
end

vim.api.nvim_create_user_command("TitleLsp", function(command)
  require("title-lsp.command").run(command)
end, {
  desc = "List, search, rename and resume coding-agent sessions",
  nargs = "*",
  bang = true,
  range = true,
  complete = function(_, line, column)
    return require("title-lsp.command").complete(line:sub(1, column))
  end,
})
