---Opens the user's picker on the sessions.
local config = require("title-lsp.config")
local programs = require("title-lsp.programs")
local report = require("title-lsp.report")

local M = {}

---@class title_lsp.PickOptions
---@field scope? title_lsp.Scope
---@field query? string
---@field reword? boolean Also search the fast model's wordings of `query`.
---@field file? string Only the sessions that changed this file.
---@field hidden? boolean The hidden sessions instead.
---@field prompt? string
---@field picker? title_lsp.PickerName
---@field options? table The picker plugin's own, such as its layout.
---@field on_choice? fun(session: title_lsp.SessionRow, query: string?) Default: read it.
---@field on_choices? fun(sessions: title_lsp.SessionRow[]) Gets all marked rows, in place of `on_choice`.

---@param plugin string
---@return any module False if it is not installed.
local function load(plugin)
  local found, module = pcall(require, plugin)
  return found and module
end

---@return string
local function detect()
  -- Many people use snacks for its other features, with another plugin as their picker.
  local snacks = load("snacks")
  return snacks and vim.tbl_get(snacks.config, "picker", "enabled") and "snacks"
    or load("telescope") and "telescope"
    or programs.find("fzf") and load("fzf-lua") and "fzf-lua"
    or snacks and "snacks"
    or "select"
end

---@param options? title_lsp.PickOptions
function M.open(options)
  options = options or {}
  local name = options.picker or config.current.picker or detect()
  vim.validate("picker", name, config.is_picker, config.PICKERS)
  if name ~= "select" and not load(name) then
    return report.error(("%s is not installed."):format(name))
  end
  require("title-lsp.picker." .. name).open(options)
end

return M
